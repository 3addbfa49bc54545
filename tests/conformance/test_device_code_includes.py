"""What published kernel files include and declare, beside the toolkit's headers."""

import numpy as np
import pytest

import orochi_py as oro
from support.layers import RUNS_KERNELS


def run(source, array, **options):
    out = oro.to_device(array)
    program = oro.Program(source, **options)
    assert program.compile() == ""
    program.kernel("k")[1, 1](out)
    return out.numpy().tolist()


@pytest.mark.parametrize(
    ("top", "value"),
    [
        ("#include <stdbool.h>\n#include <inttypes.h>", "int64_t(true) + 6"),
        ("#include <functional>", "std::plus<int>()(3, 4)"),
        ("#include <algorithm>", "std::clamp(std::max(1, 9), 0, 7)"),
        ("#include <tuple>", "std::get<1>(std::make_tuple(1.5, 7))"),
        ("#include <array>", "std::array<int, 2>{1, 7}[1]"),
        ("#include <cuda_fp16.h>\n#include <cuda_runtime.h>\n#include <cuda/std/limits>\n"
         "cudaError_t launch(cudaStream_t stream, cudaEvent_t done = 0);", "7"),
        ("typedef long cudaError_t; typedef struct Own* cudaStream_t; typedef float half;", "half(7)"),
    ],
)  # fmt: skip
def test_it_compiles_and_runs(top, value):
    found = run(f"{top}\n__global__ void k(int* out) {{ *out = {value}; }}", np.zeros(1, np.int32))
    assert not RUNS_KERNELS or found == [7]


def test_cupys_complex():
    source = "#include <cupy/complex.cuh>\n__global__ void k(complex<float>* z) { *z = conj(*z) * abs(*z); }"
    found = run(source, np.array([3 + 4j], np.complex64))
    assert not RUNS_KERNELS or found == [15 - 20j]


def test_a_real_copy_of_it_is_preferred(tmp_path):
    (tmp_path / "cupy").mkdir()
    (tmp_path / "cupy" / "complex.cuh").write_text("constexpr int complex = 7;")
    source = "#include <cupy/complex.cuh>\n__global__ void k(int* out) { *out = complex; }"
    found = run(source, np.zeros(1, np.int32), include_dirs=[tmp_path])
    assert not RUNS_KERNELS or found == [7]
