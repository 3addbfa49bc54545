"""`orochi-py`: demo, info, cache, and the ways in which build can fail."""

import os
import shutil
import sys

import pytest

import orochi_py as oro
from support.process import run_command


def test_the_demo_says_why_it_runs_on_the_cpu_and_checks_its_result(cli):
    result = cli("demo")
    for words in (
        "cpu, because no GPU",
        "hip was passed over",
        "every call: True",
        "device memory",
        "matches",
    ):
        assert words in result.stdout
    assert result.stderr == ""


def test_the_demo_fails_where_the_kernel_did_not_run(cli, libcuda):
    result = cli("demo", check=False)
    assert result.returncode == 1 and "cuda:0" in result.stdout and "DIFFERS FROM" in result.stdout


def test_an_error_is_one_message_and_no_traceback(cli):
    result = cli("demo", check=False, OROCHI_BACKEND="hip")
    assert result.returncode == 1
    assert result.stderr.startswith("orochi-py: BackendUnavailableError") and "Traceback" not in result.stderr


def test_usage_and_version(cli):
    assert cli("--version").stdout.split() == ["orochi_py", oro.__version__]
    for arguments in ((), ("fly",), ("build", "k.cu")):
        result = cli(*arguments, check=False)
        assert result.returncode == 2 and "usage:" in result.stderr


def test_info_lists_both_vendors(cli, info, libcuda, libhip):
    report = info()
    assert (report["version"], report["default"]["name"]) == (oro.__version__, "cuda")
    for name, library in (("cuda", libcuda), ("hip", libhip)):
        driver = report["backends"][name]["driver"]
        assert (driver["loaded"], driver["problem"], driver["duplicates"]) == (str(library), "", {})
        assert [device["label"] for device in driver["devices"]] == [f"{name}:0", f"{name}:1"]
        assert driver["devices"][0]["features"]["separate_contexts"] is (name == "cuda")
    text = cli("info").stdout
    for words in (
        "default back end: cuda",
        "hip:1",
        "lacks: separate_contexts",
        f"from {libcuda}",
        "cache: ",
    ):
        assert words in text


def test_info_gives_a_remedy_for_each_problem(cli):
    text = cli("info", OROCHI_BACKEND="m\udce9tal", OROCHI_CACHE_LIMIT="lots", OROCHI_CXX="/absent").stdout
    assert "default back end: none: unknown back end" in text and "OROCHI_CACHE_LIMIT must be" in text
    assert text.count("unavailable, because") == text.count("to do: ") >= 3


def test_info_survives_a_driver_that_crashes_as_it_loads(cli, libhip, build_library, tmp_path):
    source = "#include <signal.h>\n__attribute__((constructor)) void f(void) { raise(SIGSEGV); }"
    text = cli("info", OROCHI_CUDA_LIBRARY=build_library(source, tmp_path / "libcuda.so.1")).stdout
    assert "crashed (Segmentation fault)" in text and "hip:0" in text


def test_info_reports_a_second_copy_of_a_runtime(cli, libcuda, tmp_path):
    second = shutil.copy(libcuda, tmp_path / "libcuda.so.1")
    text = cli("info", LD_PRELOAD=f"{os.environ.get('LD_PRELOAD', '')} {second}").stdout
    assert "2 copies of libcuda" in text and str(second) in text


def test_info_reports_the_copy_that_another_package_loads(cli, libcuda, tmp_path):
    second = shutil.copy(libcuda, tmp_path / "libcuda-0123abcd.so.1")
    (tmp_path / "framework.py").write_text(f"import ctypes; ctypes.CDLL({str(second)!r})")
    path = os.pathsep.join([str(tmp_path), *sys.path])
    assert "copies of" not in cli("info", PYTHONPATH=path).stdout
    text = cli("info", "--import", "framework", "absent_package", PYTHONPATH=path).stdout
    assert "2 copies of libcuda" in text and str(second) in text
    assert "absent_package could not be imported beside it: ModuleNotFoundError" in text


def test_info_imports_nothing_from_the_working_directory(tmp_path):
    (tmp_path / "work").mkdir()
    (tmp_path / "work/json.py").write_text("raise SystemExit(3)")
    (tmp_path / "script.py").write_text("from orochi_py._cli import main\nmain(['info'])")
    text = run_command(sys.executable, tmp_path / "script.py", cwd=tmp_path / "work").stdout
    assert "cpu:0" in text and "crashed" not in text


def test_cache_counts_and_clears(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("OROCHI_CACHE_DIR", str(tmp_path / "cache"))
    assert f"{tmp_path / 'cache'}: 0 entries" in cli("cache").stdout
    (tmp_path / "k.cu").write_text("__global__ void k() { static_assert(N == 3); }")
    built = cli("build", "k.cu", "--target", "cpu", "-D", "N=3", "-o", "k.orochi", cwd=tmp_path)
    assert "kernels: k" in built.stdout and oro.Program.load(tmp_path / "k.orochi").targets
    assert ": 0 entries" not in cli("cache").stdout
    assert ": 0 entries" in cli("cache", "--clear").stdout


@pytest.mark.parametrize(
    ("source", "target", "output", "words"),
    [
        (None, "cpu", "out", "k.cu"),
        ("__global__ void k() { mistake; }", "cpu", "out", "mistake"),
        ("__global__ void k() {}", "z80", "out", "unknown target 'z80'"),
        ("__global__ void k() {}", "cpu", "absent/out", "absent/out"),
    ],
)
def test_build_names_what_went_wrong_and_writes_nothing(cli, tmp_path, source, target, output, words):
    if source:
        (tmp_path / "k.cu").write_text(source)
    result = cli("build", "k.cu", "--target", target, "-o", output, check=False, cwd=tmp_path)
    assert result.returncode == 1 and words in result.stderr and "Traceback" not in result.stderr
    assert os.listdir(tmp_path) == (["k.cu"] if source else [])
