"""A fused JAX op, SwiGLU, whose forward and backward passes are one kernel each.

The same source runs on NVIDIA and AMD GPUs and on the CPU, under jit, vmap and grad.
"""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

import orochi_py as oro
from orochi_py.jax import Output, launch

SOURCE = """
template <class T> __device__ T sigmoid(T x) { return T(1) / (T(1) + exp(-x)); }
__device__ long long thread() { return (long long)blockIdx.x * blockDim.x + threadIdx.x; }

template <class T> __global__ void forward(T* out, const T* gate, const T* value, long long n) {
    long long i = thread();
    if (i < n) out[i] = gate[i] * sigmoid(gate[i]) * value[i];
}

template <class T>
__global__ void backward(T* d_gate, T* d_value, const T* d_out, const T* gate, const T* value, long long n) {
    long long i = thread();
    if (i >= n) return;
    T g = gate[i], s = sigmoid(g);
    d_gate[i] = d_out[i] * value[i] * s * (1 + g * (1 - s));
    d_value[i] = d_out[i] * g * s;
}
"""
PROGRAM = oro.Program(SOURCE)


def elementwise(name: str, outputs: int, *inputs: Array) -> Any:
    """Runs a kernel with one thread for each element."""
    first = inputs[0]
    if any(array.shape != first.shape for array in inputs):
        raise ValueError(f"swiglu takes arrays of one shape, not {[array.shape for array in inputs]}")
    launcher = PROGRAM.kernel(name, first.dtype).over(first.size)
    return launch(launcher, *[Output(first.shape, first.dtype)] * outputs, *inputs, first.size)


@jax.custom_vjp
def swiglu(gate: Array, value: Array) -> Any:
    """silu(gate) * value."""
    return elementwise("forward", 1, gate, value)


def forward(gate: Array, value: Array) -> tuple[Array, tuple[Array, Array]]:
    return swiglu(gate, value), (gate, value)


def backward(saved: tuple[Array, Array], d_out: Array) -> Any:
    return elementwise("backward", 2, d_out, *saved)


swiglu.defvjp(forward, backward)


def main() -> None:
    gate, value = jax.random.normal(jax.random.key(0), (2, 3, 50))

    def loss_and_gradients(op: Any) -> Any:
        def loss(gate: Array, value: Array) -> Array:
            return jnp.sum(jax.vmap(op)(2 * gate, value) ** 2)

        return jax.jit(jax.value_and_grad(loss, argnums=(0, 1)))(gate, value)

    actual, expected = loss_and_gradients(swiglu), loss_and_gradients(lambda g, v: jax.nn.silu(g) * v)
    jax.tree.map(lambda a, b: np.testing.assert_allclose(a, b, rtol=1e-4, atol=1e-5), actual, expected)
    print(f"the op and its gradients match JAX's own on {jax.default_backend()}")


if __name__ == "__main__":
    main()
