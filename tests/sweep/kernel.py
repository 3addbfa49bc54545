"""The kernel that evaluates a group of the sweep: a row of blocks for each expression."""

#: A result's type is recorded as its place here.
TYPES = (
    *("bool", "char", "signed char", "unsigned char", "short", "unsigned short", "int", "unsigned"),
    *("long", "unsigned long", "long long", "unsigned long long", "float", "double"),
    *("__half", "__half2", "__nv_bfloat16", "__nv_bfloat162"),
)
BLOCK = 64

SOURCE = """
#include <cuda_fp16.h>
#include <cuda_bf16.h>
typedef unsigned long long word;
template <class T> struct Place;
%(places)s

struct Result { word bits; int type; };
template <class T> __device__ Result result_of(T value) {
    Result result = {0, Place<T>::value};
    memcpy(&result.bits, &value, sizeof value);
    return result;
}
template <class T> __device__ const T* given(const word* bits) { return reinterpret_cast<const T*>(bits); }
template <class T, class U> __device__ T* holding(word* place, U value) {
    return &(*reinterpret_cast<T*>(place) = T(value));
}

extern "C" __global__ void sweep(word* out, int* types, const word* in, word* cells, int count) {
    const int t = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y;
    if (t >= count) return;
    __shared__ word shared_cells[%(block)d];
    word *shared = shared_cells + threadIdx.x, *global = cells + 2 * (row * count + t);
    %(operands)s
    %(declarations)s
    Result result = {0, -1};
    switch (row) {
%(cases)s
    }
    out[row * count + t] = result.bits;
    if (t == 0) types[row] = result.type;
}"""


def source(group, expressions, columns):
    return SOURCE % {
        "places": "\n".join(
            f"template <> struct Place<{name}> {{ enum {{ value = {k} }}; }};" for k, name in enumerate(TYPES)
        ),
        "block": BLOCK,
        "operands": " ".join(
            f"{group.ctype} {name} = *given<{group.ctype}>(in + {k} * count + t);"
            for k, name in enumerate("xyzw"[:columns])
        ),
        "declarations": group.declarations,
        "cases": "\n".join(f"case {k}: result = result_of({e}); break;" for k, e in enumerate(expressions)),
    }


def grid(expressions, count):
    return -(-count // BLOCK), len(expressions)
