"""Runs a group of the sweep on the current device, and holds its answers to the recorded ones."""

import numpy as np

import orochi_py as oro

from . import inputs, kernel

PAIRS = {"__half2": "__half", "__nv_bfloat162": "__nv_bfloat16"}


def run(group, expressions, operands):
    columns, count = operands.shape
    bits, types = oro.zeros((len(expressions), count), np.uint64), oro.zeros(len(expressions), np.int32)
    program = oro.Program(kernel.source(group, expressions, columns), warp_size=group.warp_size)
    given, cells = oro.to_device(np.ascontiguousarray(operands)), oro.zeros(2 * bits.size, np.uint64)
    program.kernel("sweep")[kernel.grid(expressions, count), kernel.BLOCK](bits, types, given, cells, count)
    return types.numpy(), bits.numpy()


def agree(ctype, got, wanted, ulps, amount):
    """Any NaN equals any other. Two answers near the truth may be twice the error apart."""
    if ctype in PAIRS:
        parts = [
            [bits >> np.uint64(shift) & np.uint64(0xFFFF) for bits in (got, wanted)] for shift in (0, 16)
        ]
        return np.all([agree(PAIRS[ctype], *part, ulps, amount) for part in parts], axis=0)
    if ctype not in inputs.FORMATS:
        return got == wanted
    a, b = inputs.to_values(ctype, got), inputs.to_values(ctype, wanted)
    least, _, gap, _ = inputs.limits(ctype)
    last_place = np.maximum(np.ldexp(gap, np.frexp(np.maximum(abs(a), abs(b)))[1] - 1), least)
    is_near = (a != b) & np.isfinite(a - b) & (abs(a - b) <= 2 * np.maximum(ulps * last_place, amount))
    return (got == wanted) | (np.isnan(a) & np.isnan(b)) | is_near


def show(ctype, bits):
    return f"{inputs.to_values(ctype, bits)[0]:.17g}" if ctype in inputs.FORMATS else hex(bits[0])


def differences(name, group, record):
    """A line for each expression that differs, with its first wrong operands."""
    operands, expressions = record[f"{name}/operands"], [row.expression for row in group.rows]
    recorded = zip(record[f"{name}/types"], record[f"{name}/bits"], strict=True)
    answers = dict(zip(record[f"{name}/expressions"].astype(str), recorded, strict=True))
    assert set(expressions) <= set(answers), "these rows need a new recording: see record.py"
    values = [inputs.to_values(group.ctype, column) for column in operands]
    for row, got_type, got in zip(group.rows, *run(group, expressions, operands), strict=True):
        wanted_type, wanted = answers[row.expression]
        ctype = kernel.TYPES[wanted_type]
        if row.is_question:
            got, wanted = np.minimum(got, 1), np.minimum(wanted, 1)
        elif got_type != wanted_type:
            yield f"{row.expression} is a {kernel.TYPES[got_type]}, not a {ctype}"
            continue
        with np.errstate(all="ignore"):
            ulps, amount, where = (part(*values) if callable(part) else part for part in row[1:4])
            wrong = np.flatnonzero(~agree(ctype, got, wanted, ulps, amount) & where)
        cases = [
            f"({', '.join(show(group.ctype, column[[k]]) for column in operands)}) gives "
            f"{show(ctype, got[[k]])}, not {show(ctype, wanted[[k]])}"
            for k in wrong[:3]
        ]
        if cases:
            yield f"{row.expression} differs {len(wrong)} times: {'; '.join(cases)}"
