"""Runs random scripts of accesses and barriers, and compares each verdict with a look at every pair."""

import itertools
import random

import numpy as np

import orochi_py as oro

READ, WRITE, ATOMIC = 1, 2, 3
NOTHING, WARPS, BLOCK = 0, 1, 2
BLOCKS, THREADS, STEPS = 3, 96, 6

SOURCE = """
struct Access { int how, is_shared, offset, size, value; };
template <class T> __device__ int perform(T* at, const Access& access) {
  if (access.how == 2) *at = T(access.value * 0x0101010101010101ull);
  return access.how == 1 ? int(*at) : 0;
}
__global__ void follow(const Access* script, const int* barriers, int steps, char* global, int* out) {
  __shared__ __align__(8) char shared[16];
  if (threadIdx.x < 16) shared[threadIdx.x] = 0;
  __syncthreads();
  int index = blockIdx.x * blockDim.x + threadIdx.x, sum = 0;
  for (int step = 0; step < steps; ++step) {
    const Access& access = script[index * steps + step];
    char* at = (access.is_shared ? shared : global) + access.offset;
    if (access.how == 3) atomicAdd((int*)at, 0);
    else if (access.size == 1) sum += perform(at, access);
    else if (access.size == 4) sum += perform((int*)at, access);
    else if (access.size == 8) sum += perform((long long*)at, access);
    if (barriers[step] == 1) __syncwarp();
    if (barriers[step] == 2) __syncthreads();
  }
  out[index] = sum;
}
"""


def are_racing(a, b, barriers):
    (block, thread, step), (how, is_shared, offset, size, _) = a
    (block2, thread2, step2), (how2, is_shared2, offset2, size2, _) = b
    if is_shared != is_shared2 or offset >= offset2 + size2 or offset2 >= offset + size:
        return False
    if how == how2 != WRITE or (block, thread) == (block2, thread2):
        return False
    if block != block2:
        return not is_shared
    between = barriers[min(step, step2) : max(step, step2)]
    return BLOCK not in between and not (WARPS in between and thread // 32 == thread2 // 32)


def script_of(rng):
    """Many reads and few writes, so that the one that matters has to be remembered among the others."""
    other, accesses = rng.choice([READ, READ, ATOMIC]), {}
    is_shared, blocks = rng.random() < 0.6, rng.choice([1, 1, BLOCKS])
    threads = rng.choice([range(THREADS), range(32), [0, 1, 2, 33, 34, 95]])
    steps = rng.sample(range(STEPS), rng.randint(1, 3))
    hows = [other] * rng.choice([1, 3, 30]) + [WRITE if other == READ else READ] * rng.randint(1, 2)
    for value, how in enumerate(hows, 1):
        size = 4 if how == ATOMIC else rng.choice([1, 4, 4, 4, 8])
        step = rng.choice(steps) if how == other else rng.randrange(STEPS)
        place = rng.randrange(blocks), rng.choice(threads), step
        accesses[place] = how, is_shared, rng.randrange(8 // size) * size, size, value
    return accesses, [rng.choice([NOTHING, WARPS, BLOCK, BLOCK]) for _ in range(STEPS)]


def main():
    follow = oro.Program(SOURCE, warp_size=32).kernel("follow")[BLOCKS, THREADS]
    verdicts = []
    for seed in range(1500):
        accesses, barriers = script_of(random.Random(seed))
        script = np.zeros((BLOCKS, THREADS, STEPS, 5), np.int32)
        for place, access in accesses.items():
            script[place] = access
        out = oro.empty(BLOCKS * THREADS, np.int32)
        follow(script, np.array(barriers, np.int32), STEPS, oro.zeros(16, np.int8), out)
        try:
            out.numpy()
            finding = None
        except oro.KernelCheckError as error:
            finding = error
        expected = any(are_racing(a, b, barriers) for a, b in itertools.combinations(accesses.items(), 2))
        assert (finding is not None) == expected, (seed, finding, accesses, barriers)
        verdicts.append(expected)
    print(sum(verdicts), len(verdicts) - sum(verdicts))


if __name__ == "__main__":
    main()
