"""Runs the test layers, each with the environment that it needs, and counts the results of all of them.

    python tests/run.py                   everything that needs no GPU, after `make setup`
    python tests/run.py --quick           the part of that which `make test` runs; --slow is the rest
    python tests/run.py LAYER...          some of: lint, tidy, asan, tsan, cpu, checked, cuda-standin,
                                          hip-standin, free-threaded, gpu
    python tests/run.py LAYER ARGUMENT... the arguments go to pytest, or to ctest for asan and tsan
    python tests/run.py LAYER --exec COMMAND...   any command, in that layer's environment

OROCHI_TEST_AMD_ARCH gives hip-standin its architecture: gfx942, the default, or gfx1100. With no LAYER both
are run. The gpu layer needs only the installed package, pytest and hypothesis.
"""

import itertools
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

ROOT = Path(__file__).resolve().parents[1]
BUILD = ROOT / "build"

SANITIZERS = ("asan", "tsan")
LINTERS = ("lint", "tidy")
DEFAULT_LAYERS = (*LINTERS, "cpu", "checked", "cuda-standin", "hip-standin", "free-threaded", *SANITIZERS)
AMD_ARCHITECTURES = ("gfx942", "gfx1100")
# The cpu layer runs every folder of tests/ but the linters' and the interpreter's.
FOLDERS = {
    **{linter: [linter] for linter in LINTERS},
    "checked": ["conformance", "examples"],
    "cuda-standin": ["conformance", "interop"],
    "hip-standin": ["conformance", "interop", "examples", "docs", "interpreter"],
    "gpu": ["conformance", "interop", "examples", "docs"],
}
# What the free-threaded layer runs, on the cpu back end and on the stand-in libcuda.
THREADED = [
    *(
        f"tests/conformance/test_{name}.py"
        for name in ("shared_objects", "random_walk", "graphs_threads", "await")
    ),
    *(f"tests/conformance/test_lifetime_{name}.py" for name in ("threads", "process")),
    *(f"tests/conformance/test_{name}.py" for name in ("callbacks", "objects", "graph_updates")),
    *("tests/interop/test_owners.py", "-k", "not a_tensor"),  # It has no torch.
]
# A job with one of these in its title is left to `make test-all`.
SLOW = {"tidy", "install", "checked", "gfx1100", "free-threaded", *SANITIZERS}
# Started first, so that no core is left idle at the end.
SLOWEST = ("tidy", "install", "conformance", "compile")

# Where `make setup` puts each part. A variable that is already set is left as it is.
PARTS = {
    "OROCHI_TEST_CUDA_INCLUDE": "nvidia/cu13/include",
    "OROCHI_TEST_CUDA_STANDIN": "standins/libcuda.so.1",
    "OROCHI_TEST_HIP_INCLUDE": "hip-headers/triton/backends/amd/include",
    "OROCHI_TEST_HIP_PREFIX": "hip",
    "OROCHI_TEST_HSA_LIBRARY": "standins/libhsa-runtime64.so.1",
    "OROCHI_TEST_DIST": "dist",
}

# Without -P the checkout's orochi_py would hide the installed one.
PYTHON = [sys.executable, *(["-P"] if sys.version_info >= (3, 11) else [])]
NO_TESTS_SELECTED = 5


class MissingLayerError(Exception):
    pass


class Job(NamedTuple):
    layer: str
    folder: str  # Empty if the caller chose the tests.
    command: list[str]  # Lacks only its last argument, the file for the JUnit report.
    environment: dict[str, str]

    @property
    def title(self):
        architecture = self.layer == "hip-standin" and self.environment["OROCHI_TEST_AMD_ARCH"]
        return " ".join(dict.fromkeys(filter(None, [self.layer, architecture, self.folder])))


def hip_library(prefix, name):
    for library in Path(prefix, "lib").glob(f"{name}.so.[0-9]"):
        return str(library)
    raise MissingLayerError(f"there is no {name} in {prefix}/lib")


def own_python(environment):
    """The one that tests/standins/fetch_hip7.sh has made, if that HIP is to be used."""
    python = Path(environment.get("OROCHI_TEST_HIP_PREFIX", BUILD / "hip"), "bin", "python")
    return python if python.exists() else None


def add_hip(environment, layer):
    prefix = environment["OROCHI_TEST_HIP_PREFIX"] = os.path.abspath(environment["OROCHI_TEST_HIP_PREFIX"])
    environment["OROCHI_HIPRTC_LIBRARY"] = hip_library(prefix, "libhiprtc")
    preloaded = []
    if python := own_python(environment):
        environment["PATH"] = os.pathsep.join([str(python.parent), environment["PATH"]])
        packages = [folder for folder in sys.path if Path(folder).name == "site-packages"]
        environment["PYTHONPATH"] = os.pathsep.join(filter(None, [environment.get("PYTHONPATH"), *packages]))
    elif layer in ("cpu", "hip-standin"):
        # conda-forge's HIP needs a newer C++ library than the system's, which would be loaded first.
        preloaded.append(f"{prefix}/lib/libstdc++.so.6")
    if layer == "hip-standin":
        environment["OROCHI_HIP_LIBRARY"] = hip_library(prefix, "libamdhip64")
        preloaded.append(environment["OROCHI_TEST_HSA_LIBRARY"])
    if preloaded:
        environment["LD_PRELOAD"] = " ".join(preloaded)


def environment_of(layer, **settings):
    if layer == "checked":
        return environment_of("cpu", OROCHI_CPU_CHECK="all", **settings)
    environment = dict(os.environ, OROCHI_TEST_LAYER=layer, **settings)
    environment["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")])
    if layer == "gpu":
        return environment
    for variable, part in PARTS.items():
        if (BUILD / part).exists():
            environment.setdefault(variable, str(BUILD / part))

    def need(variable, remedy="run `make setup`"):
        if variable not in environment:
            raise MissingLayerError(f"there is no build/{PARTS[variable]}: {remedy}")
        return environment[variable]

    if layer == "hip-standin":
        need("OROCHI_TEST_HIP_PREFIX", "install micromamba, then run `make setup`")
        need("OROCHI_TEST_HSA_LIBRARY")
        architecture = environment.get("OROCHI_TEST_AMD_ARCH") or AMD_ARCHITECTURES[0]
        if architecture not in AMD_ARCHITECTURES:
            sys.exit(
                f"OROCHI_TEST_AMD_ARCH is {architecture!r}, but must be {' or '.join(AMD_ARCHITECTURES)}"
            )
        environment["OROCHI_TEST_AMD_ARCH"] = architecture
    if "OROCHI_TEST_HIP_PREFIX" in environment:
        add_hip(environment, layer)
    if layer in ("cpu", "cuda-standin", "hip-standin"):
        environment["OROCHI_BACKEND"] = layer.removesuffix("-standin")
    if layer.endswith("-standin"):
        environment["OROCHI_CUDA_LIBRARY"] = need("OROCHI_TEST_CUDA_STANDIN")
    return environment


def require_gpu():
    """Without one the package would take the cpu back end, and the layer would pass for the wrong reason."""
    code = "import orochi_py as o; d = o.device(); print(d, d.name)"
    found = subprocess.run(
        [*PYTHON, "-c", code], cwd=ROOT, stdout=subprocess.PIPE, text=True, check=False
    ).stdout
    print(found, end="", flush=True)
    if not re.search("^(cuda|hip):", found, re.MULTILINE):
        sys.exit("the gpu layer found no GPU: see `orochi-py info`")
    if re.search("^hip:", found, re.MULTILINE):
        os.environ["OROCHI_BACKEND"] = "hip"  # The tests read the vendor from this, and else assume NVIDIA.


def free_threaded_jobs(arguments):
    python = BUILD / "free-threaded" / "bin" / "python"
    if not python.exists():
        raise MissingLayerError("there is no build/free-threaded: install micromamba, then run `make setup`")
    files = [] if any(argument.startswith("tests/") for argument in arguments) else THREADED
    command = [
        str(python),
        "-P",
        "-m",
        "pytest",
        "-q",
        "-p",
        "no:cacheprovider",
        *files,
        *arguments,
        "--junit-xml",
    ]
    return [
        Job("free-threaded", layer, command, environment_of(layer, OROCHI_TEST_FREE_THREADED="1"))
        for layer in ("cpu", "cuda-standin")
    ]


def jobs_of(layer, arguments, **settings):
    if layer == "free-threaded":
        return free_threaded_jobs(arguments)
    environment = environment_of(layer, **settings)
    if layer in SANITIZERS:
        ctest = shutil.which("ctest", path=environment["PATH"])
        if not ctest or not (BUILD / layer).exists():
            raise MissingLayerError(f"there is no build/{layer}: run `make setup`")
        options = ["--test-dir", str(BUILD / layer), "--output-on-failure", "--no-tests=error"]
        return [Job(layer, "core", [ctest, *options, *arguments, "--output-junit"], environment)]

    python = (layer != "gpu" and own_python(environment)) or PYTHON[0]
    pytest = [str(python), *PYTHON[1:], "-m", "pytest", "-q", "-p", "no:cacheprovider"]
    if layer in LINTERS:
        pytest.append("--noconftest")  # The linters need no built package.
    if any(argument.startswith(("tests/", str(ROOT))) for argument in arguments):
        return [Job(layer, "", [*pytest, *arguments, "--junit-xml"], environment)]
    every_folder = {file.parent.name for file in ROOT.glob("tests/*/test_*.py")} - {*LINTERS, "interpreter"}
    return [
        Job(layer, folder, [*pytest, f"tests/{folder}", *arguments, "--junit-xml"], environment)
        for folder in FOLDERS.get(layer, sorted(every_folder))
    ]


def count(report, status):
    counts = Counter()
    for case in ElementTree.parse(report).iter("testcase") if report.exists() else ():
        tags = {child.tag for child in case}
        counts["failed" if tags & {"failure", "error"} else "skipped" if "skipped" in tags else "passed"] += 1
    if status not in (0, NO_TESTS_SELECTED) and not counts["failed"]:
        counts["failed"] = 1  # It crashed, or never started.
    return counts


def run(job, scratch, *, is_alone):
    """Jobs that run side by side keep their output until they end."""
    title = job.title
    report = Path(scratch, f"{title}.xml".replace("/", " "))
    if is_alone:
        print(f"==== {title}", flush=True)
    started = time.monotonic()
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        status = subprocess.run(
            [*job.command, str(report)],
            cwd=ROOT,
            env={"OROCHI_CACHE_DIR": f"{scratch}/cache", **job.environment},
            stdout=None if is_alone else log,
            stderr=subprocess.STDOUT,
            check=False,
        ).returncode
        log.seek(0)
        if not is_alone:
            print(f"==== {title}\n{log.read()}", flush=True)
    return f"{title} ({time.monotonic() - started:.0f} s, status {status})", count(report, status)


def tally(counts):
    return ", ".join(f"{counts[outcome]} {outcome}" for outcome in ("passed", "failed", "skipped"))


def execute(layer, command):
    """Becomes `command`, so that its status and its signals are the caller's."""
    try:
        os.execvpe(command[0], command, environment_of(layer))
    except MissingLayerError as error:
        sys.exit(f"the {layer} layer cannot run, as {error}")
    except OSError as error:
        sys.exit(f"cannot run {command[0]}: {error.strerror}")


def main(words):
    part = words.pop() if words in (["--quick"], ["--slow"]) else None
    layers = list(itertools.takewhile(lambda word: word in (*DEFAULT_LAYERS, "gpu"), words))
    if words and not layers:
        sys.exit(__doc__)
    if "gpu" in layers:
        require_gpu()
    arguments = words[len(layers) :]
    if arguments[:1] == ["--exec"]:
        if len(layers) != 1 or len(arguments) < 2:
            sys.exit("--exec takes one layer before it, and a command after it")
        execute(layers[0], arguments[1:])
    jobs, results = [], []
    for layer in layers or DEFAULT_LAYERS:
        try:
            if layer == "hip-standin" and not layers:
                jobs += [
                    job for each in AMD_ARCHITECTURES for job in jobs_of(layer, [], OROCHI_TEST_AMD_ARCH=each)
                ]
            elif layer not in SLOW or part != "--quick":
                jobs += jobs_of(layer, arguments)
        except MissingLayerError as error:
            outcome = "failed" if os.environ.get("CI") or layers else "skipped"
            results.append((f"the {layer} layer did not run, as {error}", Counter([outcome])))
    if part:
        jobs = [job for job in jobs if SLOW.isdisjoint(job.title.split()) == (part == "--quick")]
    jobs.sort(key=lambda job: SLOWEST.index(job.folder) if job.folder in SLOWEST else len(SLOWEST))

    # One at a time on a GPU, where each would see the others' memory.
    workers = 1 if "gpu" in layers or len(jobs) < 2 else len(os.sched_getaffinity(0))
    with tempfile.TemporaryDirectory(prefix="orochi-tests-") as scratch, ThreadPoolExecutor(workers) as pool:
        running = [pool.submit(run, job, scratch, is_alone=workers == 1) for job in jobs]
        try:
            results += [done.result() for done in as_completed(running)]
        finally:
            pool.shutdown(cancel_futures=True)

    print("==== summary")
    for title, counts in results:
        print(f"{title}: {tally(counts)}")
    total = sum((counts for _, counts in results), Counter())
    print(tally(total))
    return 0 if total["passed"] and not total["failed"] else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
