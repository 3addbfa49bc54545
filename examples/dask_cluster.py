"""Counts primes on a dask.distributed cluster with one worker for each device, of whichever vendor.

The program is pickled as source, so each worker compiles it for its own device.
"""

# Much of distributed has no annotations.
# mypy: allow-untyped-calls

import argparse
from collections import Counter

import dask
import numpy as np
from distributed import Client, LocalCluster, get_worker, progress

import orochi_py as oro

PROGRAM = oro.Program("""
__global__ void count_primes(unsigned* count, unsigned start, unsigned stop) {
    size_t i = size_t(start) + blockIdx.x * blockDim.x + threadIdx.x;
    if (i < 2 || i >= stop) return;
    for (unsigned n = i, divisor = 2; divisor <= n / divisor; ++divisor)
        if (n % divisor == 0) return;
    atomicAdd(count, 1u);
}
""")
PART = 50_000


def count_part(start: int, stop: int, program: oro.Program) -> tuple[str, int]:
    """Runs on a worker. The workers of a machine are numbered from 0, and each takes that device."""
    devices, number = oro.devices(), int(get_worker().name)
    device = devices[number % len(devices)]
    with device.primary_context:
        count = oro.zeros(1, np.uint32)
        program.kernel("count_primes")[(stop - start + 255) // 256, 256](count, start, stop)
        return f"worker {number} ({device.name}, {device.arch})", int(count.numpy()[0])


def count_primes(client: Client, below: int) -> Counter[str]:
    """How many primes each worker found."""
    # Sent once to each worker, so that its tasks share one loaded module.
    program = client.scatter(PROGRAM, broadcast=True)
    starts = range(0, below, PART)
    parts = client.map(count_part, starts, [min(start + PART, below) for start in starts], program=program)
    progress(parts)
    found: Counter[str] = Counter()
    for worker, count in client.gather(parts):
        found[worker] += count
    return found


def sieve(below: int) -> int:
    is_prime = np.arange(below) >= 2
    for divisor in range(2, int(below**0.5) + 1):
        is_prime[divisor * divisor :: divisor] = False
    return int(is_prime.sum())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--below", type=int, default=2_000_000)
    parser.add_argument("--workers", type=int, help="by default, one for each device")
    arguments = parser.parse_args()

    # A GPU driver does not survive a fork.
    dask.config.set({"distributed.worker.multiprocessing-method": "spawn"})
    cluster = LocalCluster(
        n_workers=arguments.workers or len(oro.devices()),
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},  # Where its health checks are served.
    )
    with cluster, Client(cluster) as client:
        found = count_primes(client, arguments.below)
    print()
    for worker, count in sorted(found.items()):
        print(f"{worker} found {count}")
    assert found.total() == sieve(arguments.below)
    print(f"{found.total()} primes below {arguments.below}, as a sieve finds")


if __name__ == "__main__":
    main()
