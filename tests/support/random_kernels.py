"""Seeded random kernels, each with a model in NumPy that says what it must give.

A piece of a kernel is its text and its meaning. The meaning takes all threads' variables, an array each.
Floats are kept finite and no product meets a sum, so every result is exact whatever a compiler contracts.
"""

import random
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

BLOCK = 96
TYPES = {
    "u": ("unsigned", np.uint32),
    "l": ("unsigned long long", np.uint64),
    "f": ("float", np.float32),
    "d": ("double", np.float64),
}
COUNT = 3  # Variables of each type.
LARGEST = 1e6

HELPERS = f"""
__device__ inline float limited(float x) {{ return fminf(fmaxf(x, -{LARGEST}f), {LARGEST}f); }}
__device__ inline double limited(double x) {{ return fmin(fmax(x, -{LARGEST}), {LARGEST}); }}
"""


class Piece(NamedTuple):
    text: str
    meaning: Callable


def limited(x):
    return np.clip(x, -LARGEST, LARGEST).astype(x.dtype)


def bit_count(x):
    return np.array([int(value).bit_count() for value in x], np.uint32)


def integer_operations(kind, name, signed):
    last, two = np.iinfo(signed).bits - 1, kind * 2
    return [
        (kind, two, "{} + {}", np.add),
        (kind, two, "{} - {}", np.subtract),
        (kind, two, "{} * {}", np.multiply),
        (kind, two, "{} & {}", np.bitwise_and),
        (kind, two, "{} | ~{}", lambda a, b: a | ~b),
        (kind, two, "{} ^ {}", np.bitwise_xor),
        (kind, two, "min({}, {})", np.minimum),
        (kind, two, "{} / ({} >> 20 | 1)", lambda a, b: a // (b >> 20 | 1)),
        (kind, two, "{} % ({} >> 9 | 1)", lambda a, b: a % (b >> 9 | 1)),
        (kind, kind, "{} / 1000003", lambda a: a // 1000003),
        (kind, two, f"{{}} << ({{}} & {last})", lambda a, b: a << (b & last)),
        (kind, two, f"{{}} >> ({{}} & {last})", lambda a, b: a >> (b & last)),
        (kind, kind, f"({name}){{}} >> 7", lambda a: a.astype(signed) >> 7),
        (kind, kind, f"({name}){{}} % 77", lambda a: np.fmod(a.astype(signed), 77)),
        ("b", two, "{} < {}", np.less),
        ("b", two, f"({name}){{}} >= ({name}){{}}", lambda a, b: a.astype(signed) >= b.astype(signed)),
    ]


def float_operations(kind, suffix):
    two = kind * 2
    return [
        (kind, two, "limited({} + {})", lambda a, b: limited(a + b)),
        (kind, two, "limited({} - {})", lambda a, b: limited(a - b)),
        (kind, two, "limited({} * {})", lambda a, b: limited(a * b)),
        (kind, two, f"{{}} / (fabs{suffix}({{}}) + 3)", lambda a, b: a / (abs(b) + 3)),
        (kind, kind, f"sqrt{suffix}(fabs{suffix}({{}}))", lambda a: np.sqrt(abs(a))),
        (kind, kind, f"floor{suffix}(-{{}})", lambda a: np.floor(-a)),
        (kind, kind, f"rint{suffix}({{}})", np.rint),
        (kind, "u", "(short){}", lambda a: a.astype(np.int16)),
        ("u", kind, "(int){}", lambda a: a.astype(np.int32)),
        ("b", two, "{} > {}", np.greater),
    ]


# The type of the result, those of the operands, the text and the meaning. "b" is a condition.
OPERATIONS = [
    *integer_operations("u", "int", np.int32),
    *integer_operations("l", "long long", np.int64),
    *float_operations("f", "f"),
    *float_operations("d", ""),
    *((kind, "b" + kind * 2, "{} ? {} : {}", np.where) for kind in TYPES),
    ("u", "u", "__popc({})", bit_count),
    ("u", "u", "(signed char){}", lambda a: a.astype(np.int8)),
    ("u", "uu", "(unsigned short)({} * {})", lambda a, b: (a * b).astype(np.uint16)),
    ("u", "l", "{} >> 17", lambda a: a >> 17),
    ("l", "uu", "(unsigned long long){} * {}", lambda a, b: a.astype(np.uint64) * b),
    ("f", "d", "{}", lambda a: a),
    ("d", "f", "{}", lambda a: a),
    ("b", "u", "{} % 3 == 0", lambda a: a % 3 == 0),
    ("b", "bb", "{} && !{}", lambda a, b: a & ~b),
]


def in_order(pieces):
    def run(variables, active):
        for piece in pieces:
            piece.meaning(variables, active)

    return Piece("\n".join(piece.text for piece in pieces), run)


class Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)

    def name(self, kind):
        return f"{kind}{self.random.randrange(COUNT)}"

    def expression(self, kind, depth=2):
        if kind != "b" and depth <= 0:
            name = self.name(kind)
            return Piece(name, lambda variables: variables[name])
        _, kinds, text, meaning = self.random.choice([row for row in OPERATIONS if row[0] == kind])
        operands = [self.expression(each, depth - self.random.randint(1, 2)) for each in kinds]
        spelling, dtype = TYPES.get(kind, ("bool", np.bool_))
        return Piece(
            f"(({spelling})({text.format(*(operand.text for operand in operands))}))",
            lambda variables: meaning(*(operand.meaning(variables) for operand in operands)).astype(dtype),
        )

    def assignment(self):
        kind = self.random.choice(list(TYPES))
        name, value = self.name(kind), self.expression(kind)
        # Adding keeps what went before in the result.
        update = (lambda x: x) if kind in "ul" else limited

        def run(variables, active):
            changed = update(variables[name] + value.meaning(variables))
            variables[name] = np.where(active, changed, variables[name])

        return Piece(f"{name} = {'' if kind in 'ul' else 'limited'}({name} + {value.text});", run)

    def branch(self, depth):
        condition, first, second = self.expression("b"), self.block(depth - 1), self.block(depth - 1)

        def run(variables, active):
            holds = condition.meaning(variables)
            first.meaning(variables, active & holds)
            second.meaning(variables, active & ~holds)

        return Piece(f"if ({condition.text}) {{\n{first.text}\n}} else {{\n{second.text}\n}}", run)

    def loop(self, depth):
        count, body, leaves = self.expression("u", 1), self.block(depth - 1), self.expression("b", 1)

        def run(variables, active):
            rounds = count.meaning(variables) % 6
            for done in range(6):
                active = active & (done < rounds)
                body.meaning(variables, active)
                active = active & ~leaves.meaning(variables)

        head = f"for (unsigned left = {count.text} % 6; left; --left)"
        return Piece(f"{head} {{\n{body.text}\nif ({leaves.text}) break;\n}}", run)

    def block(self, depth):
        def statement():
            nested = depth > 0 and self.random.choice([None, self.branch, self.loop])
            return nested(depth) if nested else self.assignment()

        return in_order([statement() for _ in range(2)])

    def exchange(self):
        """Each thread takes a variable of another's, through shared memory."""
        kind = self.random.choice(list(TYPES))
        name, other = self.name(kind), self.expression("u", 1)

        def run(variables, active):
            starts = np.arange(active.size) // BLOCK * BLOCK
            variables[name] = variables[name][starts + other.meaning(variables) % BLOCK]

        put, take = (
            f"{kind}_shared[threadIdx.x] = {name};",
            f"{name} = {kind}_shared[{other.text} % {BLOCK}];",
        )
        return Piece(f"{put} __syncthreads(); {take} __syncthreads();", run)

    def tally(self):
        """Atomic sums in shared memory, of which each thread then takes its own."""
        name, place, amount = self.name("u"), self.expression("u", 1), self.expression("u", 1)

        def run(variables, active):
            sums, starts = variables[name].copy(), np.arange(active.size) // BLOCK * BLOCK
            np.add.at(sums, starts + place.meaning(variables) % BLOCK, amount.meaning(variables))
            variables[name] = sums

        add = f"atomicAdd(&u_shared[{place.text} % {BLOCK}], {amount.text});"
        steps = f"u_shared[threadIdx.x] = {name};", add, f"{name} = u_shared[threadIdx.x];", ""
        return Piece(" __syncthreads(); ".join(steps), run)


def random_kernel(seed):
    """`random_<seed>` changes an array of each of TYPES, with COUNT rows and a column for each thread."""
    writer = Writer(seed)
    body = in_order(
        [
            writer.block(2),
            writer.exchange(),
            writer.block(1),
            writer.tally(),
            writer.exchange(),
            writer.block(2),
        ]
    )
    places = {f"{kind}{row}": (kind, row) for kind in TYPES for row in range(COUNT)}
    lines = [
        f"__global__ void random_{seed}({', '.join(f'{TYPES[kind][0]}* {kind}' for kind in TYPES)}) {{",
        "unsigned n = gridDim.x * blockDim.x, i = blockIdx.x * blockDim.x + threadIdx.x;",
        *(f"__shared__ {TYPES[kind][0]} {kind}_shared[{BLOCK}];" for kind in TYPES),
        *(f"{TYPES[kind][0]} {name} = {kind}[{row} * n + i];" for name, (kind, row) in places.items()),
        body.text,
        *(f"{kind}[{row} * n + i] = {name};" for name, (kind, row) in places.items()),
        "}\n",
    ]

    def model(arrays):
        given = dict(zip(TYPES, arrays, strict=True))
        variables = {name: given[kind][row] for name, (kind, row) in places.items()}
        body.meaning(variables, np.ones(arrays[0].shape[1], bool))
        return [np.stack([variables[f"{kind}{row}"] for row in range(COUNT)]) for kind in TYPES]

    return Piece("\n".join(lines), model)


def random_arguments(seed, threads):
    generator, shape = np.random.default_rng(seed), (COUNT, threads)
    integers = [generator.integers(0, np.iinfo(dtype).max, shape, dtype) for dtype in (np.uint32, np.uint64)]
    return integers + [generator.normal(0, 30, shape).astype(dtype) for dtype in (np.float32, np.float64)]
