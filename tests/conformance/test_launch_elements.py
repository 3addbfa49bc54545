"""Classes that hold 8-bit floats and complex numbers are element types, each told from the others."""

import numpy as np
import pytest

import orochi_py as oro

# Only their names and sizes matter to a launch.
PROGRAM = oro.Program("""
struct __nv_fp8_e4m3 { unsigned char bits; };
struct __nv_fp8_e5m2 { unsigned char bits; };
struct alignas(4) __nv_fp8x4_e4m3 { unsigned bits; };
namespace thrust { template <class T> struct alignas(2 * sizeof(T)) complex { T real, imag; }; }
__global__ void eight(__nv_fp8_e4m3* out, __nv_fp8_e4m3 value) { *out = value; }
__global__ void other(orochi::view<__nv_fp8_e5m2, 1>) {}
__global__ void packed(__nv_fp8x4_e4m3*) {}
__global__ void both(thrust::complex<double>* out, thrust::complex<double> value) { *out = value; }
""")


@pytest.mark.runs_kernels
def test_values_arrive():
    eight, both = oro.zeros(1, "float8_e4m3fn"), oro.zeros(1, np.complex128)
    PROGRAM.kernel("eight")[1, 1](eight, -0.44)
    PROGRAM.kernel("both")[1, 1](both, 1 - 2j)
    assert (eight.item(), both.item()) == (-0.4375, 1 - 2j)


@pytest.mark.parametrize(
    ("kernel", "rest", "taken", "refused"),
    [
        ("eight", [b"1"], ["float8_e4m3fn", "uint8"], ["float8_e5m2", "float8_e4m3fnuz", "float16"]),
        ("other", [], ["float8_e5m2"], ["float8_e4m3fn", "float8_e5m2fnuz"]),
        ("packed", [], ["float8_e4m3fn", "uint32"], ["float8_e5m2", "float32"]),
        ("both", [bytes(16)], ["complex128", "f8,f8"], ["complex64", "float32"]),
    ],
)
def test_one_is_not_taken_for_another(kernel, rest, taken, refused):
    launch = PROGRAM.kernel(kernel)[1, 1]
    for dtype in taken:
        launch(oro.zeros(4, dtype), *rest)
    for dtype in refused:
        with pytest.raises(TypeError, match=f"argument 1: .*got an array of {dtype}"):
            launch(oro.zeros(4, dtype), *rest)
