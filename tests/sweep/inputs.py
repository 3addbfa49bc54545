"""The operands of the sweep: edge values first, then seeded random ones. All are kept as their bits."""

import itertools

import numpy as np

INF, NAN = float("inf"), float("nan")

#: For each C type, the NumPy type of its values and that of its bits. A bfloat16 is a float's upper half.
FORMATS = {
    "float": (np.float32, np.uint32),
    "double": (np.float64, np.uint64),
    "__half": (np.float16, np.uint16),
    "__nv_bfloat16": (np.float32, np.uint32),
}


def to_bits(ctype, values):
    real, word = FORMATS[ctype]
    with np.errstate(all="ignore"):
        bits = np.asarray(values, np.float64).astype(real).view(word).astype(np.uint64)
    return bits >> np.uint64(16) if ctype == "__nv_bfloat16" else bits


def to_values(ctype, bits):
    if ctype not in FORMATS:
        return bits.view(np.int64)
    real, word = FORMATS[ctype]
    with np.errstate(invalid="ignore"):
        return (bits.astype(word) << (16 if ctype == "__nv_bfloat16" else 0)).view(real).astype(np.float64)


def limits(ctype):
    """The least number, the least normal one, the gap above 1, and the greatest."""
    if ctype == "__nv_bfloat16":
        return 2.0**-133, 2.0**-126, 2.0**-7, 255 * 2.0**120
    info = np.finfo(FORMATS[ctype][0])
    return tuple(map(float, (info.smallest_subnormal, info.tiny, info.eps, info.max)))


def few_edges(ctype):
    least, normal, gap, greatest = limits(ctype)
    both_signs = [0.0, least, 0.5, 1, 2, 3, greatest, INF]
    return to_bits(ctype, [*both_signs, *np.negative(both_signs), NAN, normal, 1 + gap, gap / 2, 1.5, -9.73])


def many_edges(ctype):
    least, normal, gap, greatest = limits(ctype)
    edges = [0.0, least, normal - least, normal, gap, 0.5 - gap / 4, 1 - gap / 2, 1 + gap, 2 - gap, greatest]
    edges += [INF, 0.25, 0.5, 1, 1.5, 2, 2.1, 2.5, 3, 3.5, 9.73, np.pi / 2, np.pi, 88.5, 100, 709.5, 740, 3e9]
    edges += [0.5 / gap + 0.5, 1 / gap + 1, 1e20, 2**31 - 0.5, 2**32 - 0.5, 32767.5, 65504, 65519.9, 65520]
    edges += [2.0**power * scale for power in (15, 31, 32, 63, 64) for scale in (1 - gap / 2, 1)]
    # Ties of the narrower formats, and numbers so near them that rounding twice goes wrong.
    ties = [1 + 2.0**-8, 1 + 3 * 2.0**-8, 1 + 2.0**-11, 1 + 3 * 2.0**-11, 1 + 2.0**-24, 2.0**-25, 2.0**-134]
    edges += [tie * scale for tie in ties for scale in (1 - gap, 1, 1 + gap)]
    return np.unique(to_bits(ctype, [*edges, *np.negative(edges), NAN]))


def random_reals(ctype, count, rng):
    """A quarter each: within 1, within 10, of any everyday size, and of any size."""
    least, _, _, greatest = limits(ctype)
    kinds = [
        rng.uniform(0, 1, count),
        rng.uniform(0, 10, count),
        2 ** rng.uniform(-12, 12, count),
        2 ** rng.uniform(np.log2(least), np.log2(greatest), count),
    ]
    return to_bits(ctype, np.choose(rng.integers(4, size=count), kinds) * rng.choice([1, 1, -1], count))


def one_real(ctype, count, rng):
    return [np.concatenate([many_edges(ctype), random_reals(ctype, count, rng)])]


def crossed(edges, draw, rng):
    """Four columns: every pair of edges in the first two, and then what `draw` gives."""
    pairs = np.array(list(itertools.product(edges, repeat=2)), np.uint64).T
    return [np.concatenate([start, draw()]) for start in (*pairs, *rng.choice(edges, pairs.shape))]


def four_reals(ctype, count, rng):
    columns = crossed(few_edges(ctype), lambda: random_reals(ctype, count, rng), rng)
    # A product that is a tie, which only a fused sum with the least number breaks; one that overflows alone.
    least, _, gap, greatest = limits(ctype)
    fused = [(1.5, 1 + n * gap, c, 1) for n in (1, 3) for c in (least, -least)] + [
        (greatest, 2, -greatest, 1)
    ]
    return list(np.concatenate([columns, to_bits(ctype, fused).T], axis=1))


def four_integers(_, count, rng):
    edges = [0, 1, 2, 31, 32, 33, 2**23, 2**24 + 1, 2**24 + 2**16 + 1, 2**31 - 1, 2**31, 2**32 - 1, 65520]
    edges += [2**32, 2**53 + 1, 2**62 + 2**54 + 1, 2**63 - 1, 2**63, -1, -2, -2049, -(2**31) + 1]

    def draw():
        bits = rng.integers(-(2**63), 2**63, count) >> rng.choice([0, 0, 20, 33, 47, 56], count)
        return bits.view(np.uint64)

    return crossed(np.array([edge % 2**64 for edge in edges], np.uint64), draw, rng)


def packed_integers(_, count, rng):
    """Words made of the bytes at which a signed or an unsigned part overflows, then any words."""
    edges = rng.choice(np.uint8([0, 0, 1, 2, 0x7F, 0x80, 0x81, 0xFE, 0xFF, 0xFF]), (4, 4 * 256)).view(
        np.uint32
    )
    ends = np.uint32([0, 0x00018000, 0x7FFF7FFF, 0x80008000, 0xFFFFFFFF])
    return np.concatenate(
        [crossed(ends, lambda: rng.integers(2**32, size=count, dtype=np.uint64), rng), edges], 1
    )


def whole_warps(*arguments):
    """Integers that fill whole blocks of 64. The first warps hold one value each."""
    columns = [np.concatenate([np.repeat(np.uint64([0, 7]), 32), c]) for c in four_integers(*arguments)]
    return [column[: len(column) // 64 * 64] for column in columns]


def nothing(*_):
    return [np.zeros(1, np.uint64)]
