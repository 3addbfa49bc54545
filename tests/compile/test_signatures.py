"""Which kernels a program has, how they are named, and what the compiler says of their parameters."""

import pytest

import orochi_py as oro

# The declaration, then the type as reported, its size and its alignment.
PARAMETERS = [
    ("bool", "bool", 1, 1),
    ("char", "char", 1, 1),
    ("int8_t", "signed char", 1, 1),
    ("uint16_t", "unsigned short", 2, 2),
    ("const INDEX", "int", 4, 4),
    ("size_t", "unsigned long", 8, 8),
    ("long long", "long long", 8, 8),
    ("Small", "Small", 2, 2),
    ("half", "__half", 2, 2),
    ("nv_bfloat16", "__nv_bfloat16", 2, 2),
    ("real", "float", 4, 4),
    ("double", "double", 8, 8),
    ("float4", "float4", 16, 16),
    ("uchar3", "uchar3", 3, 1),
    ("half2", "__half2", 4, 4),
    ("Pair<int, double>", "Pair<int, double>", 16, 8),
    ("const real* __restrict__", "const float*", 8, 8),
    ("const double2*", "const double2*", 8, 8),
    ("void*", "void*", 8, 8),
    ("Incomplete*", "Incomplete*", 8, 8),
    ("volatile int*", "volatile int*", 8, 8),
    ("const float**", "const float**", 8, 8),
    ("float* const*", "float* const*", 8, 8),
    ("const float (*)[4]", "const float (*) [4]", 8, 8),
]

SOURCE = f"""
#define INDEX int
#define KERNEL(name) __global__ void name##_kernel
typedef float real;
enum class Small : short {{ one }};
template <class A, class B> struct Pair {{ A a; B b; }};
struct Incomplete;

__global__ void every({", ".join(row[0] for row in PARAMETERS)}) {{}}
__global__ void many({", ".join(["float*", "Pair<char, short>", "int"] * 40)}) {{}}
__global__ void sampler(cudaTextureObject_t) {{}}
KERNEL(pasted)() {{}}
extern "C" __global__ void plain_c(short) {{}}
static __global__ void internal(int) {{}}
namespace {{ struct Hidden {{ int x; }}; __global__ void anonymous(Hidden) {{}} }}
namespace outer {{ namespace inner {{ __global__ void deep(char) {{}} }} }}
namespace outer {{ extern "C" __global__ void namespaced_c(double) {{}} }}
namespace left {{ __global__ void twin(int) {{}} }}
namespace right {{ __global__ void twin(float) {{}} }}
__global__ void over(const float*) {{}}
__global__ void over(int*, float4) {{}}
template <class T, int N = 1> __global__ void fill(T*, T) {{}}
template __global__ void fill<char, 3>(char*, char);
template <class T> __global__ void unused(T) {{}}
#if 0
__global__ void disabled() {{}}
#endif
__device__ void helper() {{}}
"""


@pytest.fixture(scope="module")
def program():
    return oro.Program(SOURCE, instantiate=["fill<double>", "fill<int32_t>", "fill<int, 1>", "fill<float2>"])


def types_of(program, name, target):
    return [parameter.type for parameter in program.kernel(name, target=target).parameters]


def test_every_kind_of_parameter(program, target):
    parameters = program.kernel("every", target=target).parameters
    assert [(p.type, p.size, p.alignment) for p in parameters] == [row[1:] for row in PARAMETERS]
    assert [p.type for p in parameters if p.is_const] == [
        "const float*",
        "const double2*",
        "float* const*",
        "const float (*) [4]",
    ]


def test_a_long_signature(program, target):
    assert types_of(program, "many", target) == ["float*", "Pair<char, short>", "int"] * 40


def test_a_texture_object(program, target):
    assert [p.size for p in program.kernel("sampler", target=target).parameters] == [8]


@pytest.mark.parametrize(
    ("name", "types"),
    [
        ("pasted_kernel", []),
        ("plain_c", ["short"]),
        ("internal", ["int"]),
        ("anonymous", ["Hidden"]),
        ("deep", ["char"]),
        ("inner::deep", ["char"]),
        ("::outer::inner::deep", ["char"]),
        ("_ZN5outer5inner4deepEc", ["char"]),
        ("namespaced_c", ["double"]),
        ("outer::namespaced_c", ["double"]),
        ("right::twin", ["float"]),
        ("twin(int)", ["int"]),
        ("over(float const *)", ["const float*"]),
        ("over(int*,float4)", ["int*", "float4"]),
        ("fill< double >", ["double*", "double"]),
        ("fill<double,1>", ["double*", "double"]),
        ("fill<int32_t>", ["int*", "int"]),
        ("fill<float2, 1>", ["float2*", "float2"]),
        ("fill<char, 3>", ["char*", "char"]),
    ],
)
def test_a_kernel_is_found_by_name(program, target, name, types):
    assert types_of(program, name, target) == types


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("twin", r"ambiguous.*left::twin\(int\); right::twin\(float\)"),
        ("over", r"ambiguous.*over\(const float\*\)"),
        ("fill", "ambiguous"),
        ("absent<int>", r'instantiate=\["absent<int>"\]'),
        ("disabled", "no kernel 'disabled'.*plain_c"),
        ("helper", "no kernel 'helper'"),
        ("eep", "no kernel 'eep'"),
        ("orochi_signature", "no kernel"),
    ],
)
def test_a_name_that_picks_no_one_kernel_lists_the_choices(program, target, name, message):
    with pytest.raises(ValueError, match=message):
        program.kernel(name, target=target)


@pytest.mark.parametrize("name", ["absent<int>", "helper"])
def test_only_a_kernel_can_be_instantiated(target, name):
    with pytest.raises(oro.CompileError, match=name.split("<")[0]):
        oro.Program("__device__ void helper() {}", instantiate=[name]).compile(target)


def test_an_odd_kernel_does_not_break_the_others(target):
    text = """
        #define OPEN(name) namespace name {
        OPEN(hidden) extern "C" __global__ void unreachable(int) {} }
        __global__ void reference(const int&) {}
        __global__ void fine(float) {}"""
    program = oro.Program(text)
    assert types_of(program, "fine", target) == ["float"]
    with pytest.raises(ValueError, match="left out the kernel unreachable"):
        program.kernel("unreachable", target=target)


def test_variables_that_no_kernel_uses_are_in_the_binary(tmp_path, target):
    text = "__constant__ float table[4]; namespace ns { __device__ int count; } __global__ void k() {}"
    oro.Program(text).save(tmp_path / "k.orochi", targets=[target])
    saved = (tmp_path / "k.orochi").read_bytes()
    assert b"table" + (16).to_bytes(8, "little") in saved
    assert b"ns::count" in saved
