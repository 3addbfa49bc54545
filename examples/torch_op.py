"""A fused PyTorch op, SwiGLU, whose forward and backward passes are one kernel each.

The same source runs on NVIDIA and AMD GPUs and on the CPU. The op takes any strides and any float,
and works with autograd, torch.compile and torch's CUDA graphs.
"""

import contextlib
from typing import Any

import torch
from torch import Tensor

import orochi_py as oro

SOURCE = """
using orochi::view;
template <class T> __device__ T widen(T x) { return x; }
__device__ float widen(__half x) { return x; }
__device__ float widen(__nv_bfloat16 x) { return x; }
template <class T> __device__ T sigmoid(T x) { return T(1) / (T(1) + exp(-x)); }

// Element `i`, counted in C order, of a tensor with any strides.
template <class T, int N> __device__ T& at(const view<T, N>& v, long long i) {
    T* element = v.data();
    for (int axis = N; axis-- > 0; i /= v.shape(axis)) element += i % v.shape(axis) * v.stride(axis);
    return *element;
}
__device__ long long thread() { return (long long)blockIdx.x * blockDim.x + threadIdx.x; }

template <class T, int N>
__global__ void forward(T* out, view<const T, N> gate, view<const T, N> value) {
    long long i = thread();
    if (i >= gate.size()) return;
    auto g = widen(at(gate, i));
    out[i] = T(g * sigmoid(g) * widen(at(value, i)));
}

template <class T, int N>
__global__ void backward(T* d_gate, T* d_value, view<const T, N> d_out, view<const T, N> gate,
                         view<const T, N> value) {
    long long i = thread();
    if (i >= gate.size()) return;
    auto g = widen(at(gate, i)), s = sigmoid(g), d = widen(at(d_out, i));
    d_gate[i] = T(d * widen(at(value, i)) * s * (1 + g * (1 - s)));
    d_value[i] = T(d * g * s);
}
"""
PROGRAM = oro.Program(SOURCE)


def launch(name: str, outputs: list[Tensor], inputs: list[Tensor]) -> None:
    """Runs a kernel with one thread for each element."""
    first = inputs[0]
    if not first.is_floating_point():
        raise TypeError(f"swiglu takes floats, not {first.dtype}")
    if any(tensor.shape != first.shape for tensor in inputs):
        raise ValueError(f"swiglu takes tensors of one shape, not {[tuple(t.shape) for t in inputs]}")
    # A GPU tensor brings its own device and stream. Host memory names no back end, so we do.
    with oro.device("cpu:0").primary_context if first.is_cpu else contextlib.nullcontext():
        PROGRAM.kernel(name, first.dtype, first.dim()).over(first.numel())(*outputs, *inputs)


@torch.library.custom_op("orochi_example::swiglu", mutates_args=())
def swiglu(gate: Tensor, value: Tensor) -> Tensor:
    """silu(gate) * value."""
    out = gate.new_empty(gate.shape)
    launch("forward", [out], [gate, value])
    return out


@torch.library.custom_op("orochi_example::swiglu_backward", mutates_args=())
def swiglu_backward(d_out: Tensor, gate: Tensor, value: Tensor) -> tuple[Tensor, Tensor]:
    d_gate, d_value = gate.new_empty(gate.shape), gate.new_empty(gate.shape)
    launch("backward", [d_gate, d_value], [d_out, gate, value])
    return d_gate, d_value


# torch.compile traces with tensors that have no data, and needs only the shapes of the results.
@swiglu.register_fake
def describe_forward(gate: Tensor, value: Tensor) -> Tensor:
    return gate.new_empty(gate.shape)


@swiglu_backward.register_fake
def describe_backward(d_out: Tensor, gate: Tensor, value: Tensor) -> tuple[Tensor, Tensor]:
    return gate.new_empty(gate.shape), gate.new_empty(gate.shape)


def save_inputs(ctx: Any, inputs: tuple[Tensor, Tensor], output: Tensor) -> None:
    ctx.save_for_backward(*inputs)


def differentiate(ctx: Any, d_out: Tensor) -> Any:
    return swiglu_backward(d_out, *ctx.saved_tensors)


swiglu.register_autograd(differentiate, setup_context=save_inputs)


def main() -> None:
    device = "cuda" if torch.cuda.is_available() else "cpu"  # torch calls AMD's GPUs "cuda" too.
    gate, value = (torch.randn(3, 7, dtype=torch.float64, device=device, requires_grad=True) for _ in "gv")
    torch.autograd.gradcheck(swiglu, (gate, value))
    print(f"gradcheck passed on {device}")

    # On the CPU, inductor would spend far longer in the C++ compiler than all the rest takes.
    @torch.compile(fullgraph=True, backend="aot_eager" if device == "cpu" else "inductor")
    def loss(gate: Tensor, value: Tensor) -> Tensor:
        result: Tensor = swiglu(2 * gate, value)
        return result.sum()

    expected = (torch.nn.functional.silu(2 * gate) * value).sum()
    actual = loss(gate, value)
    torch.testing.assert_close(actual, expected)
    torch.testing.assert_close(
        torch.autograd.grad(actual, (gate, value)), torch.autograd.grad(expected, (gate, value))
    )
    print("the compiled op and its gradients match torch's own")


if __name__ == "__main__":
    main()
