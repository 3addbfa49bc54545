"""The expressions of the sweep, in groups that share their operands and a kernel."""

import itertools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from . import inputs

MODES = ("rn", "rz", "ru", "rd")


class Row(NamedTuple):
    expression: str
    #: CUDA's stated error: in last places, and as an amount. Each may be a function of the operands.
    ulps: float | Callable = 0
    amount: float | Callable = 0
    #: The operands for which CUDA promises anything.
    where: bool | Callable = True
    #: NVRTC answers such a question with an int, and C++ with a bool.
    is_question: bool = False


class Group(NamedTuple):
    #: The operands are x, y, z and w, of this type.
    ctype: str
    operands: Callable
    rows: list[Row]
    declarations: str = ""
    warp_size: int | None = None


def exact(expressions, **settings):
    return [Row(expression, **settings) for expression in expressions]


def calls(names, arguments, **settings):
    return exact([f"{name}({arguments})" for name in names.split()], **settings)


def types_of(expressions):
    return exact(f"decltype({expression})()" for expression in expressions)


def in_modes(*names):
    return " ".join(f"__{name}_{mode}" for name in names for mode in MODES)


# The error bounds of the CUDA programming guide's tables, for float and for double.
# fmt: off
UNARY = {
    "sqrt": (0, 0), "rsqrt": (2, 1), "cbrt": (1, 1), "rcbrt": (1, 1), "exp": (2, 1), "exp2": (2, 1),
    "exp10": (2, 1), "expm1": (1, 1), "log": (1, 1), "log2": (1, 1), "log10": (2, 1), "log1p": (1, 1),
    "sin": (2, 2), "cos": (2, 2), "tan": (4, 2), "sinpi": (1, 2), "cospi": (1, 2), "asin": (2, 2),
    "acos": (2, 2), "atan": (2, 2), "sinh": (3, 2), "cosh": (2, 1), "tanh": (2, 1), "asinh": (3, 3),
    "acosh": (4, 3), "atanh": (3, 2), "erf": (2, 2), "erfc": (4, 5), "erfinv": (2, 5), "erfcinv": (4, 6),
    "normcdf": (5, 5), "normcdfinv": (5, 8), "tgamma": (5, 10),
    **dict.fromkeys(["fabs", "floor", "ceil", "trunc", "round", "rint", "nearbyint", "logb"], (0, 0)),
    **dict.fromkeys(["ilogb", "lrint", "lround", "llrint", "llround"], (0, 0)),
}
BINARY = {
    "pow": (4, 2), "atan2": (3, 2), "hypot": (3, 2), "rhypot": (2, 1),
    **dict.fromkeys(["fmod", "remainder", "fmin", "fmax", "fdim", "nextafter"], (0, 0)),
}
NORMS = {"norm3d": (3, 2), "rnorm3d": (2, 1), "norm4d": (3, 2), "rnorm4d": (2, 1)}
# fmt: on


def unary_maths(ctype):
    f, k = ("f", 0) if ctype == "float" else ("", 1)
    rows = [Row(f"{name}{f}(x)", ulps[k]) for name, ulps in UNARY.items()]
    rows += [Row(f"lgamma{f}(x)", (6, 4)[k], where=lambda x: ~((x > (-10.001, -23.0001)[k]) & (x < -2.2637)))]
    rows += [
        Row(f"{name}{f}(x)", (9, 7)[k], lambda x: (abs(x) >= 8) * (2.2e-6, 5e-12)[k])
        for name in ("j0", "j1", "y0", "y1")
    ]
    for name, part in itertools.product(("sincos", "sincospi"), "sc"):
        rows += [Row(f"({name}{f}(x, &s, &c), {part})", 2)]
    rows += [Row("abs(x)"), *calls("isnan isinf isfinite signbit std::isnan", "x", is_question=True)]
    rows += exact([f"frexp{f}(x, &n)", f"(frexp{f}(x, &n), n)", f"modf{f}(x, &s)", f"(modf{f}(x, &s), s)"])
    rows += calls(in_modes(*(f"{ctype}2{to}" for to in ("int", "uint", "ll", "ull"))), "x")
    rows += calls(in_modes(f"{ctype[0]}rcp", f"{ctype[0]}sqrt") + " __half __nv_bfloat16", "x")
    rows += calls("std::abs std::floor std::llrint std::lround lrint llround", "x")
    rows += [Row(f'nan{f}("")'), Row('std::nan("")')]
    rows += calls(f"__{ctype}2half __{ctype}2bfloat16", "x")
    return rows + types_of(f"{name}(x)" for name in [*UNARY, "lgamma", "j0", "j1", "y0", "y1", "std::abs"])


def within_pi(x):
    return ~np.isfinite(x) | (abs(x) <= np.pi)


def near_one(amount):
    return lambda x: ((x >= 0.5) & (x <= 2)) * amount


FLOAT_INTRINSICS = [
    Row("__expf(x)", lambda x: 2 + np.minimum(abs(1.173 * x), 128)),
    Row("__exp10f(x)", lambda x: 2 + np.minimum(abs(2.97 * x), 128)),
    Row("__logf(x)", 3, near_one(2**-21.41)),
    Row("__log2f(x)", 2, near_one(2**-22)),
    Row("__log10f(x)", 3, near_one(2**-24)),
    *exact(["__sinf(x)", "(__sincosf(x, &s, &c), s)"], amount=2**-21.41, where=within_pi),
    *exact(["__cosf(x)", "(__sincosf(x, &s, &c), c)"], amount=2**-21.19, where=within_pi),
    Row("__tanf(x)", amount=2**-19, where=lambda x: ~np.isfinite(x) | (abs(x) <= 1)),
    Row("__tanhf(x)", 2**13),
    *calls("__saturatef __frsqrt_rn __float_as_int __float_as_uint", "x"),
    *calls(in_modes("float2half", "float2bfloat16") + " __float2half2_rn __float2bfloat162_rn", "x"),
    *exact([f"({name}(x, &s, &c), s)" for name in ("sincos", "sincospi")], ulps=2),
]
DOUBLE_INTRINSICS = [
    *calls(in_modes("double2float") + " __double_as_longlong __double2hiint __double2loint", "x"),
]


def binary_maths(ctype):
    f, k, p = ("f", 0, "f") if ctype == "float" else ("", 1, "d")
    # Within its stated error, NVIDIA's hypot takes the greatest double for an infinity.
    is_short = lambda x, y, *_: np.maximum(abs(x), abs(y)) != np.finfo(np.float64).max  # noqa: E731
    rows = [
        Row(f"{name}{f}(x, y)", ulps[k], where=name != "hypot" or is_short) for name, ulps in BINARY.items()
    ]
    # With an int, NVIDIA multiplies repeatedly and then inverts. No error is stated for that.
    rows += [Row("pow(x, n)", (32, 1024)[k], np.finfo((np.float32, np.float64)[k]).smallest_normal)]
    rows += [Row(f"{name}{f}(x, y, z{', w' * ('4' in name)})", ulps[k]) for name, ulps in NORMS.items()]
    rows += [Row(f"copysign{f}(x, y)"), Row(f"remquo{f}(x, y, &n)")]
    # Only the quotient's sign and last three bits are defined, and only where there is a remainder.
    has_remainder = lambda x, y, *_: np.isfinite(x) & ~np.isnan(y) & (y != 0)  # noqa: E731
    rows += [Row(f"(remquo{f}(x, y, &n), n % 8)", where=has_remainder)]
    rows += calls(f"ldexp{f} scalbn{f}", "x, n") + calls(f"ldexp{f}", "x, n * 2000000")
    rows += calls(f"scalbln{f}", "x, long(n)") + calls(f"scalbln{f}", "x, n * 4294967296L")
    rows += calls(f"fma{f} " + in_modes(f"fma{f}"), "x, y, z") + calls("std::scalbln", "x, long(n)")
    rows += calls("min max " + in_modes(f"{p}add", f"{p}sub", f"{p}mul", f"{p}div"), "x, y")
    # The sum cancels all but the product's rounding error.
    rows += calls(in_modes(f"fma{f}"), f"x, y, -__{p}mul_rn(x, y)")
    rows += exact([f"__{p}mul_rn(x, z) + y", f"__{p}add_rn(y * z, x)", f"__{p}sub_rn(x, y * w)"])
    rows += exact([f"__{p}add_rn(__{p}mul_rn(x, w), z)", "min(x, double(y))", "max(float(x), y)"])
    overloaded = [name for name in [*BINARY, "copysign"] if name != "rhypot"]
    return rows + types_of([*(f"{name}(x, y)" for name in overloaded), "fma(x, y, z)", "ldexp(x, n)"])


def power_error(x, y, *_):
    """The guide derives it from exp2f(y * __log2f(x))."""
    return 4 + np.nan_to_num(np.minimum(4 * abs(y) * (1 + abs(np.log2(abs(x)))), 2**20))


BINARY_FLOAT_INTRINSICS = [
    Row("__fdividef(x, y)", 2),
    Row("fdividef(x, y)"),
    *calls(in_modes("fmaf_ieee"), "x, y, z"),
    Row("__powf(x, y)", power_error, where=lambda x, *_: x != np.finfo(np.float32).max),
    *calls("__floats2half2_rn __floats2bfloat162_rn", "x, y"),
    *calls("__float22half2_rn __float22bfloat162_rn", "make_float2(x, y)"),
]

INTEGER_DECLARATIONS = "int i = x, j = y; unsigned u = x, v = y, k = z; long long l = x, m = y;"
MIXED = [
    *itertools.product(("int", "unsigned"), repeat=2),
    *itertools.product(("long", "unsigned long"), repeat=2),
    *itertools.product(("long long", "unsigned long long"), repeat=2),
    *((small, small) for small in ("signed char", "unsigned char", "short", "unsigned short", "bool")),
    ("short", "int"),
    ("int", "unsigned char"),
    ("unsigned short", "unsigned"),
    ("unsigned", "short"),
]
SOURCES = {"int": "i", "uint": "u", "ll": "l", "ull": "x"}
SHORT_SOURCES = {"short": "short(x)", "ushort": "(unsigned short)x"}
INTEGERS = [
    *calls("__popc __clz __ffs __brev __int_as_float __uint_as_float __int2double_rn __uint2double_rn", "u"),
    *calls("__popcll __clzll __ffsll __brevll __longlong_as_double llabs labs", "l"),
    *calls("__clz __ffs __popc __ffsll __popcll", "i"),
    *calls("__ffsll __clzll __popcll", "(unsigned long)x"),
    *calls("__mulhi __mul24 __hadd __rhadd __hiloint2double", "i, j"),
    *calls("__umulhi __umul24 __uhadd __urhadd umin umax", "u, v"),
    *calls("__mul64hi llmin llmax", "l, m"),
    *calls("__umul64hi ullmin ullmax", "x, y"),
    *calls("__sad", "i, j, k"),
    *calls("__usad __funnelshift_l __funnelshift_lc __funnelshift_r __funnelshift_rc __byte_perm", "u, v, k"),
    *calls("__funnelshift_l __funnelshift_lc __funnelshift_r __funnelshift_rc", "k, u, v"),
    *exact(f"abs(({ctype})x)" for ctype in ("signed char", "short", "int", "long", "long long")),
    *exact(f"{name}(({a})x, ({b})y)" for name in ("min", "max") for a, b in MIXED),
    *types_of(["min(threadIdx.x, i)", "max(i, blockIdx.x)", "min(threadIdx.x, blockDim.x)"]),
    *types_of(["max(warpSize, u)", "min(gridDim.x, 4u)", "pow(2.0, j)"]),
    *(row for name, a in SOURCES.items() for row in calls(in_modes(f"{name}2float"), a)),
    *(row for name in ("ll", "ull") for row in calls(in_modes(f"{name}2double"), SOURCES[name])),
    *(
        row
        for name, a in (SOURCES | SHORT_SOURCES).items()
        for row in calls(in_modes(f"{name}2half", f"{name}2bfloat16") + " __half __nv_bfloat16", a)
    ),
    *calls("__short_as_half __short_as_bfloat16", "short(x)"),
    *calls("__ushort_as_half __ushort_as_bfloat16", "(unsigned short)x"),
]


PACKED_BINARY = """absdiffs absdiffu add addss addus avgs avgu cmpeq cmpges cmpgeu cmpgts cmpgtu cmples cmpleu
    cmplts cmpltu cmpne haddu maxs maxu mins minu sads sadu seteq setges setgeu setgts setgtu setles setleu
    setlts setltu setne sub subss subus"""
PACKED = [
    *exact(f"__v{name}{n}(u)" for name in ("abs", "absss", "neg", "negss") for n in (2, 4)),
    *exact(f"__v{name}{n}(u, v)" for name in PACKED_BINARY.split() for n in (2, 4)),
    *calls("__dp4a __dp2a_lo __dp2a_hi", "i, j, int(k)"),
    *calls("__dp4a __dp2a_lo __dp2a_hi", "u, v, k"),
    *calls("__dp4a", "make_char4(x, y, z, w), make_char4(w, x, x, y), i"),
    *calls("__dp4a", "make_uchar4(x, y, z, w), make_uchar4(w, x, x, y), u"),
    *calls("__dp2a_lo __dp2a_hi", "make_short2(x, y), make_char4(w, x, z, y), i"),
    *calls("__dp2a_lo __dp2a_hi", "make_ushort2(x, y), make_uchar4(w, x, z, y), u"),
]


def unary_16(name):
    rows = calls(f"__{name}2float float __{name}_as_short __{name}_as_ushort __{name}2{name}2 - +", "x")
    rows += calls("__hneg __habs __hisnan __hisinf bool", "x") + calls(
        "__hneg2 __habs2 __hisnan2 - +", "pair"
    )
    rows += calls(in_modes(*(f"{name}2{to}" for to in ("short", "ushort", "int", "uint", "ll", "ull"))), "x")
    rows += calls(f"__{name}2char_rz __{name}2uchar_rz", "x")
    rows += calls("int (unsigned) short", "x", where=lambda x: (x > -1) & (x < 2**15))
    rows += exact(["(s = x, ++s)", "(s = x, --s)", "(s = x, s++)", "(s = x, s--, s)"])
    rows += exact(["++pair", "--pair", "pair++", "(pair--, pair)"])
    rounded = "sqrt rsqrt rcp exp exp2 exp10 log log2 log10 sin cos tanh"
    for names, ulps in [("ceil floor rint trunc", 0), (rounded, 1), ("tanh_approx", 4)]:
        rows += [Row(text, ulps) for f in names.split() for text in (f"h{f}(x)", f"h2{f}(pair)")]
    return rows


def binary_16(name):
    relations = [first + second for first in ("eq", "ne", "lt", "le", "gt", "ge") for second in ("", "u")]
    forms = ("__h{}(x, y)", "__h{}2(a, b)", "__hb{}2(a, b)", "__h{}2_mask(a, b)")
    rows = exact(form.format(relation) for form in forms for relation in relations)
    rows += exact(text for s in ("==", "!=", "<", "<=", ">", ">=") for text in (f"x {s} y", f"a {s} b"))
    rows += exact(text for s in "+-*/" for text in (f"x {s} y", f"a {s} b", f"(x {s}= y)", f"(a {s}= b)"))
    for names, endings, one, two in [
        ("add sub mul", ("", "_rn", "_sat"), "x, y", "a, b"),
        ("max min", ("", "_nan"), "x, y", "a, b"),
        ("fma", ("", "_sat", "_relu"), "x, y, z", "a, b, c"),
    ]:
        for stem, ending in itertools.product(names.split(), endings):
            rows += exact([f"__h{stem}{ending}({one})", f"__h{stem}2{ending}({two})"])
    rows += exact(["__hadd(__hmul_rn(x, y), z)", "__hadd2_rn(__hmul2(a, b), c)", "__hcmadd(a, b, c)"])
    rows += calls(f"__hdiv __halves2{name}2 make_{name}2", "x, y")
    rows += calls(f"__h2div __lows2{name}2 __highs2{name}2", "a, b") + exact([f"__{name}22float2(a).y"])
    rows += calls(f"__low2{name} __high2{name} __low2{name}2 __high2{name}2 __lowhigh2highlow", "a")
    return rows + calls("__low2float __high2float", "a")


def atomic(name, ctype, operands, **settings):
    """What the call gives, and what it leaves in global and in shared memory."""
    call = f"{name}(holding<{ctype}>({{}}, x), {operands})"
    rows = [Row(call.format("global"), **settings)]
    places = ["global"] if name.endswith("_system") else ["global", "shared"]
    return rows + [Row(f"({call.format(place)}, *({ctype}*){place})", **settings) for place in places]


SCOPES = ("", "_block", "_system")
WORDS = ("int", "unsigned", "unsigned long long")
ATOMIC_TYPES = {
    **dict.fromkeys(("Add", "Exch", "CAS"), WORDS),
    **dict.fromkeys(("Min", "Max", "And", "Or", "Xor"), (*WORDS, "long long")),
    "Sub": ("int", "unsigned"),
    "Inc": ("unsigned",),
    "Dec": ("unsigned",),
}
LOADS, STORES = ("ldg", "ldca", "ldcg", "ldcs", "ldlu", "ldcv"), ("stwb", "stcg", "stcs", "stwt")


def cache_hints(ctype):
    rows = exact(f"__{name}(given<{ctype}>(&in[t]))" for name in LOADS)
    return rows + exact(f"(__{name}(({ctype}*)global, ({ctype})y), *({ctype}*)global)" for name in STORES)


MEMORY = [
    *(
        row
        for (name, ctypes), scope in itertools.product(ATOMIC_TYPES.items(), SCOPES)
        for ctype in ctypes
        for row in atomic(f"atomic{name}{scope}", ctype, f"({ctype})y" + f", ({ctype})z" * (name == "CAS"))
    ),
    *atomic("atomicCAS", "unsigned short", "(unsigned short)y, (unsigned short)z"),
    *(row for ctype in ("char", "unsigned short", "int", "long long") for row in cache_hints(ctype)),
    *exact(f"__{name}(given<int2>(&in[t])).y" for name in LOADS),
    *exact(f"__{name}(given<uint4>(&in[t & ~1])).z" for name in LOADS),
    *exact(f"(__{name}((uint4*)global, make_uint4(x, y, z, w)), global[1])" for name in STORES),
]


def real_memory(ctype):
    def is_normal(x, y, *_):
        """NVIDIA's atomic sum of floats flushes subnormal numbers in global memory, but not in shared."""
        return ctype != "float" or ~np.any([(v != 0) & (abs(v) < 2.0**-126) for v in (x, y, x + y)], axis=0)

    rows = cache_hints(ctype)
    for scope in SCOPES if ctype in ("float", "double") else [""]:
        rows += atomic(f"atomicAdd{scope}", ctype, "y", where=is_normal)
        rows += atomic(f"atomicExch{scope}", ctype, "y") if ctype == "float" else []
    if ctype not in ("float", "double"):
        rows += [Row(f"(atomicAdd(holding<{ctype}2>(global, a), b), *({ctype}2*)global)")]
        rows += exact(f"__{name}(given<{ctype}2>(&in[t]))" for name in LOADS)
        rows += exact(f"(__{name}(({ctype}2*)global, a), *({ctype}2*)global)" for name in STORES)
    return rows


WARPS = [
    *exact(
        f"__shfl{way}_sync(~0u, t, {lane}{width})"
        for way, lane in [("", "j"), ("_up", "v"), ("_down", "v"), ("_xor", "j")]
        for width in ("", ", 1", ", 8", ", 32")
    ),
    *exact(
        f"__shfl_xor_sync(~0u, {value}, 5)"
        for value in ("y", "m", "v", "float(j)", "double(m)", "__half(j % 99)", "__nv_bfloat16(j % 99)")
    ),
    *exact(["__shfl_down_sync(~0u, __floats2half2_rn(j % 99, t), 3)", "+__shfl_sync(~0u, short(j), 3)"]),
    *calls("__ballot_sync __any_sync __all_sync __uni_sync", "~0u, j"),
    *calls("__ballot_sync __any_sync __all_sync __uni_sync", "~0u, i"),
    *exact(f"__match_any_sync(~0u, {value})" for value in ("j", "y", "j * 0.0f", "double(m)")),
    *exact(["__match_all_sync(~0u, x, &n)", "(__match_all_sync(~0u, i, &n), n)", "__activemask()"]),
    *calls("__reduce_add_sync __reduce_min_sync __reduce_max_sync", "~0u, j"),
    *calls(" ".join(f"__reduce_{op}_sync" for op in ("add", "min", "max", "and", "or", "xor")), "~0u, v"),
    *exact(["__reduce_or_sync(~0u, i)", "__reduce_add_sync(__match_any_sync(~0u, k % 3), j)"]),
    *calls("__syncthreads_count __syncthreads_and __syncthreads_or", "i"),
]

# A compiler folds these, by rules that may not be the instruction's.
CONSTANTS = [
    *exact(
        f"__{source}2{to}_{mode}({value})"
        for source, to in itertools.product(("float", "double"), ("int", "uint", "ll", "ull"))
        for mode, value in zip(
            MODES * 2, ("3e9f", "-3e9f", "1e30f", "-INFINITY", "-2.5f", "NAN"), strict=False
        )
    ),
    *exact(f"{name}({value})" for name in ("lrintf", "llround") for value in ("1e30f", "-INFINITY", "2.5f")),
    *exact(f"__half2{to}_rn(__float2half({v}))" for to in ("int", "uint", "ll") for v in ("1e9f", "-9.73f")),
    *exact(["__saturatef(NAN)", "__float2int_rn(NAN)", "min(-1, 0u)", "max(-1ll, 0ull)", "min(NAN, 1.0f)"]),
    *exact(["__hadd(INT_MAX, INT_MAX)", "__sad(INT_MIN, INT_MAX, 1)", "__umul24(~0u, ~0u)", "__clz(0)"]),
    *exact(["__ffsll(0)", "__funnelshift_lc(1, 2, 32)", "__mul24(1 << 23, 3)", "ilogbf(0.0f)"]),
    *exact(["__fadd_ru(1.0f, 1e-30f)", "__dmul_rd(0.1, 0.1)", "__fsqrt_rz(2.0f)", "__int2float_rz(INT_MAX)"]),
    *exact(["__double2half(1.00048828125000022)", "__half(1.00048828125000022)"]),
    *exact(["__fmul_rn(1.1f, 1.1f) - 1.21f", "ldexpf(1.0f, -149)", "__hisinf(__float2half(-INFINITY))"]),
]


def real_groups(ctype, unary, binary):
    exponent = "int n = t * 37 % 41 - 20; n *= t % 3 ? 1 : sizeof(x) * sizeof(x) - 9;"
    return {
        f"one {ctype}": Group(ctype, inputs.one_real, unary_maths(ctype) + unary, f"{ctype} s, c; int n;"),
        f"{ctype}s": Group(
            ctype, inputs.four_reals, binary_maths(ctype) + binary + real_memory(ctype), exponent
        ),
    }


def groups_16(ctype, name):
    pairs = f"{ctype}2 a(x, z), b(y, w), c(z, x);"
    return {
        f"one {name}": Group(ctype, inputs.one_real, unary_16(name), f"{ctype} s; {ctype}2 pair(x, -x);"),
        f"{name}s": Group(ctype, inputs.four_reals, binary_16(name) + real_memory(ctype), pairs),
    }


WORD = "unsigned long long"
GROUPS = {
    **real_groups("float", FLOAT_INTRINSICS, BINARY_FLOAT_INTRINSICS),
    **real_groups("double", DOUBLE_INTRINSICS, []),
    **groups_16("__half", "half"),
    **groups_16("__nv_bfloat16", "bfloat16"),
    "integers": Group(WORD, inputs.four_integers, INTEGERS, INTEGER_DECLARATIONS),
    "packed": Group(WORD, inputs.packed_integers, PACKED, INTEGER_DECLARATIONS),
    "memory": Group(WORD, inputs.four_integers, MEMORY),
    "warps": Group(WORD, inputs.whole_warps, WARPS, INTEGER_DECLARATIONS + " int n;", warp_size=32),
    "constants": Group(WORD, inputs.nothing, CONSTANTS),
}
