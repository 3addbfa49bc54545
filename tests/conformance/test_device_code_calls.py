"""What a kernel calls: functions of its own, through pointers too, and printf, assert and malloc."""

import numpy as np
import pytest

import orochi_py as oro
from support.process import run_python

pytestmark = pytest.mark.runs_kernels

PROGRAM = oro.Program("""
__device__ __noinline__ int twice(int x) { return 2 * x; }
__device__ __noinline__ int square(int x) { return x * x; }
__device__ __noinline__ int shifted(int x) { return x + threadIdx.x + blockIdx.x; }
__device__ int (*functions[])(int) = {twice, square, shifted};
__global__ void dispatch(int* data) {
    int& mine = data[blockIdx.x * blockDim.x + threadIdx.x];
    mine = functions[mine % 3](mine);
}

__device__ __noinline__ int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
__global__ void recurse(int* data) { data[threadIdx.x] = fibonacci(data[threadIdx.x]); }

__device__ int primes[] = {2, 3, 5, 7};
__device__ int* third_prime = primes + 2;
__device__ __noinline__ void add_to(int* anywhere, int amount) { *anywhere += amount; }
__global__ void generic_pointers(int* out) {
    __shared__ int common[96];
    int t = threadIdx.x, own = 100;
    common[t] = 200, out[t] = 300;
    add_to(t % 3 == 0 ? &own : t % 3 == 1 ? common + t : out + t, t % 3 * 1000 + *third_prime);
    out[t] += own + common[t];
}

struct Node { Node* next; int value; };
__global__ void build_lists(unsigned long long* heads) {
    Node* head = nullptr;
    for (int value = 1; value <= threadIdx.x % 4; ++value) {
        Node* node = static_cast<Node*>(malloc(sizeof(Node)));
        *node = {head, value * int(threadIdx.x)};
        head = node;
    }
    heads[threadIdx.x] = reinterpret_cast<unsigned long long>(head);
}
__global__ void free_lists(int* sums, const unsigned long long* heads) {
    for (Node *node = reinterpret_cast<Node*>(heads[threadIdx.x]), *next; node; node = next) {
        sums[threadIdx.x] += node->value, next = node->next;
        free(node);
    }
}
""")

# LLVM 19 leaves out the register by which such a function finds the array.
DYNAMIC_SHARED_IN_A_CALL = """
extern __shared__ int staged[];
__device__ __noinline__ int sum_up_to(int i) { return %s; }
__global__ void prefix(int* data) {
    __shared__ volatile int before[3];
    int& mine = data[blockIdx.x * blockDim.x + threadIdx.x];
    before[threadIdx.x %% 3] = 0, staged[threadIdx.x] = mine;
    __syncthreads();
    mine = sum_up_to(threadIdx.x) + before[2];
}
"""
SUMS = {
    "loop": "[=] { int sum = 0; for (int j = 0; j <= i; ++j) sum += staged[j]; return sum; }()",
    "recursion": "i < 0 ? 0 : max(sum_up_to(i - 1), -1) + staged[i]",
}


def test_calls_through_a_table_of_pointers():
    values = np.random.default_rng(0).integers(0, 1000, (2, 96), np.int32)
    data = oro.to_device(values)
    PROGRAM.kernel("dispatch")[2, 96](data)
    choices = 2 * values, values * values, values + np.indices(values.shape).sum(axis=0)
    np.testing.assert_array_equal(data.numpy(), np.choose(values % 3, choices))


def test_recursion():
    data = oro.to_device(np.arange(11, dtype=np.int32))
    PROGRAM.kernel("recurse")[1, 11](data)
    assert data.numpy().tolist() == [0, 1, 1, 2, 3, 5, 8, 13, 21, 34, 55]


def test_one_pointer_reaches_local_shared_and_global_memory():
    out = oro.zeros(96, np.int32)
    PROGRAM.kernel("generic_pointers")[1, 96](out)
    assert out.numpy().tolist() == [605, 1605, 2605] * 32


@pytest.mark.parametrize("manner", SUMS)
def test_a_function_that_is_not_inlined_finds_dynamic_shared_memory(manner):
    values = np.arange(1, 41, dtype=np.int32).reshape(5, 8)
    data = oro.to_device(values)
    oro.Program(DYNAMIC_SHARED_IN_A_CALL % SUMS[manner]).kernel("prefix")[5, 8, None, 32](data)
    np.testing.assert_array_equal(data.numpy(), values.cumsum(axis=1))


def test_memory_from_malloc_lasts_until_a_later_kernel_frees_it():
    heads, sums = oro.zeros(70, np.uint64), oro.zeros(70, np.int32)
    PROGRAM.kernel("build_lists")[1, 70](heads)
    PROGRAM.kernel("free_lists")[1, 70](sums, heads)
    assert sums.numpy().tolist() == [t * sum(range(t % 4 + 1)) for t in range(70)]


def test_printf_and_a_failed_assert():
    result = run_python(
        r'''
        import ctypes
        program = oro.Program(r"""
        __global__ void speak(double x) {
            if (threadIdx.x % 40 == 1) printf("%s %d.%u %.2f\n", "thread", blockIdx.x, threadIdx.x, x);
        }
        __global__ void insist(int n) { assert(threadIdx.x != n); }
        """)
        program.kernel("speak")[2, 64](0.25)
        program.kernel("insist")[1, 64](64)
        oro.device().primary_context.synchronize()
        ctypes.CDLL(None).fflush(None)
        program.kernel("insist")[1, 64](37)
        oro.device().primary_context.synchronize()
        ''',
        check=False,
    )
    printed = [line for line in result.stdout.splitlines() if line.startswith("thread")]
    assert sorted(printed) == [f"thread {block}.{thread} 0.25" for block in (0, 1) for thread in (1, 41)]
    assert "threadIdx.x != n" in result.stdout + result.stderr
    # HIP 6 ends the process when a kernel traps.
    assert result.returncode != 0
    assert "DriverError" in result.stderr or oro.backend().name == "hip"
