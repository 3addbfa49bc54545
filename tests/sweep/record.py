"""Records what an NVIDIA GPU answers. From tests/, with CuPy installed:

    python -m sweep.record /usr/local/cuda

Only the toolkit's NVRTC and headers take part, and nothing of this package. The file holds the operands too,
and says which card and compiler made it.
"""

import argparse
import ctypes
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from . import ANSWERS, kernel
from .functions import GROUPS

#: What the rows use of C's headers, which NVRTC lacks.
PREFACE = """
#define INFINITY __INFINITY__
#define NAN __NAN__
#define INT_MAX 2147483647
#define INT_MIN (-INT_MAX - 1)
"""


def compile_cubin(nvrtc, text, options):
    program, size = ctypes.c_void_p(), ctypes.c_size_t()
    nvrtc.nvrtcCreateProgram(
        ctypes.byref(program), text.replace("std::", "").encode(), b"sweep.cu", 0, None, None
    )
    words = (ctypes.c_char_p * len(options))(*map(str.encode, options))
    part = "ProgramLog" if nvrtc.nvrtcCompileProgram(program, len(words), words) else "CUBIN"
    nvrtc[f"nvrtcGet{part}Size"](program, ctypes.byref(size))
    result = ctypes.create_string_buffer(size.value)
    nvrtc[f"nvrtcGet{part}"](program, result)
    if part != "CUBIN":
        raise SystemExit(result.value.decode())
    return result.raw


def main():
    import cupy

    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("toolkit", type=Path, help="the folder that has include/ and lib64/ or lib/")
    parser.add_argument("--random", type=int, default=48, help="how many random operands follow the edges")
    parser.add_argument("--output", type=Path, default=ANSWERS)
    arguments = parser.parse_args()
    library = min(arguments.toolkit.glob("lib*/libnvrtc.so.*")).resolve()
    nvrtc = ctypes.CDLL(str(library))
    options = [f"-arch=sm_{cupy.cuda.Device().compute_capability}", f"-I{arguments.toolkit}/include"]

    def record(name):
        group = GROUPS[name]
        operands = np.array(
            group.operands(group.ctype, arguments.random, np.random.default_rng(0)), np.uint64
        )
        expressions, (columns, count) = [row.expression for row in group.rows], operands.shape
        bits, types = cupy.zeros((len(expressions), count), np.uint64), cupy.zeros(len(expressions), np.int32)
        with tempfile.NamedTemporaryFile(suffix=".cubin", buffering=0) as file:
            file.write(compile_cubin(nvrtc, PREFACE + kernel.source(group, expressions, columns), options))
            sweep = cupy.RawModule(path=file.name).get_function("sweep")
        given, cells = cupy.asarray(operands, order="C"), cupy.zeros(2 * bits.size, np.uint64)
        sweep(kernel.grid(expressions, count), (kernel.BLOCK,), (bits, types, given, cells, np.int32(count)))
        parts = {
            "operands": operands,
            "expressions": np.array(expressions, bytes),
            "types": types.get(),
            "bits": bits.get(),
        }
        return {f"{name}/{part}": value for part, value in parts.items()}

    with ThreadPoolExecutor() as pool:
        arrays = {key: value for parts in pool.map(record, GROUPS) for key, value in parts.items()}
    origin = f"{cupy.cuda.runtime.getDeviceProperties(0)['name'].decode()}, {library.name}"
    np.savez_compressed(arguments.output, origin=origin, **arrays)
    print(f"recorded on {origin}")


if __name__ == "__main__":
    main()
