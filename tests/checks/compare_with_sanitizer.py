"""Runs each planted bug and its twin under NVIDIA's compute-sanitizer, and prints which tools report them.

It needs an NVIDIA card, and gives the last column of the table in docs/debugging.md.
"""

import os
import re
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import orochi_py as oro
from support import planted

TOOLS = {
    "memcheck": ["--destroy-on-device-error", "kernel"],
    "racecheck": [],
    "initcheck": [],
}
MARK = "@@"
# A GPU cannot reach a NumPy array.
NAMES = [name for name in planted.BUGS if not name.startswith("numpy")]
NAMES.sort(key=lambda name: planted.BUGS[name].kind == "memory")  # Those that may fault go last.


def run_cases(saved, cases):
    """Under the tool. It ends at a fault, which costs the context."""
    program = oro.Program.load(saved)
    for case in cases:
        name, variant = case.split(":")
        print(MARK, case, flush=True)
        finding = planted.finding_of(program, name, variant == "bug")
        time.sleep(0.1)  # The tool prints from a process of its own.
        if finding:
            print("fault:", finding["text"], flush=True)
            os._exit(0)
    print(MARK, "end", flush=True)


def judge(tool, saved, cases):
    while cases:
        command = [
            "compute-sanitizer",
            "--tool",
            tool,
            *TOOLS[tool],
            "--print-limit",
            "0",
            "--show-backtrace",
            "no",
        ]
        said = subprocess.run(
            [*command, sys.executable, __file__, saved, *cases],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        ).stdout
        parts = re.split(rf"{MARK} (\S+)\n", said)[1:]
        if not parts:
            sys.exit(f"{tool} ran nothing:\n{said}")
        for case, log in zip(parts[::2], parts[1::2], strict=True):
            reports = re.findall(
                r"^=+ (?!COMPUTE|ERROR SUMMARY|RACECHECK SUMMARY|Program hit)(\S.*)", log, re.M
            )
            kernels = sorted(set(re.findall(r"\w+<\(?(?:bool\))?\w+>", log)))
            verdict = reports[0] if reports else "fault" if "fault:" in log else "nothing"
            print(f"{case}\t{tool}\t{verdict}\t{' '.join(kernels)}", flush=True)
        cases = [case for case in cases if case not in parts[::2]]


def main():
    print(oro.device().name, subprocess.getoutput("compute-sanitizer --version").splitlines()[-1], flush=True)
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(15) as pool:
        saved = f"{folder}/bugs.oro"
        planted.build().save(saved)
        shares = [
            [f"{name}:{variant}" for variant in ("twin", "bug") for name in NAMES[i::4]] for i in range(4)
        ]
        for job in [pool.submit(judge, tool, saved, share) for tool in TOOLS for share in shares]:
            job.result()


if __name__ == "__main__":
    run_cases(sys.argv[1], sys.argv[2:]) if sys.argv[1:] else main()
