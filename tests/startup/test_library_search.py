"""Where a vendor's library is looked for, in which order, and where never."""

import json
import os
import shutil

import pytest

from support.process import TESTS, run_python


def search(backend, before="", **options):
    code = f"import ctypes, json\n{before}\nprint(json.dumps(oro._core._diagnose_driver({backend!r})))"
    return json.loads(run_python(code, **{f"OROCHI_{backend.upper()}_LIBRARY": None, **options}).stdout)


def place(library, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    return str(shutil.copy(library, path))


def test_the_order(tmp_path, build_hip_5):
    """Each file is refused, so the search goes on, and its record shows the whole order."""
    order = [
        "elsewhere/libamdhip64.so.6",
        "site/torch/lib/libamdhip64.so",
        "site/_rocm_sdk_core/lib/libamdhip64.so.7",
        "site/_rocm_sdk_core/lib/libamdhip64.so.6.4.60400",
        "conda/lib/libamdhip64.so.6",
        "rocm/lib/libamdhip64-1a2b3c4d.so.6",
        "loader/libamdhip64.so.7",
    ]
    paths = [str(build_hip_5(tmp_path / name)) for name in order]
    build_hip_5(tmp_path / "conda/lib/libamdhip64.so.6.bak")
    found = search(
        "hip",
        f"ctypes.CDLL({paths[0]!r})",
        PYTHONPATH=tmp_path / "site",
        CONDA_PREFIX=tmp_path / "conda",
        ROCM_PATH=tmp_path / "rocm",
        LD_LIBRARY_PATH=tmp_path / "loader",
    )
    assert [each["path"] for each in found["tried"] if each["path"].startswith(str(tmp_path))] == paths


def test_a_named_file_is_the_only_one_tried(tmp_path, libcuda):
    found = search(
        "cuda",
        f"ctypes.CDLL({str(libcuda)!r})",
        OROCHI_CUDA_LIBRARY=tmp_path / "absent.so",
        LD_LIBRARY_PATH=libcuda.parent,
    )
    assert [each["path"] for each in found["tried"]] == [str(tmp_path / "absent.so")]
    assert found["problem"] and not found["loaded"]


def test_a_stub_and_a_broken_file_do_not_hide_the_real_library(tmp_path, libcuda):
    stub, cut, real = (place(libcuda, tmp_path / each / "libcuda.so.1") for each in ("stubs", "cut", "real"))
    os.truncate(cut, 8192)
    found = search("cuda", LD_LIBRARY_PATH=":".join(map(os.path.dirname, (stub, cut, real))))
    assert (found["loaded"], found["problem"]) == (real, "")


@pytest.mark.parametrize("backend", ["cuda", "hip"])
@pytest.mark.parametrize("loader_path", [None, ":/absent", ".", "lib"])
def test_never_the_working_directory(tmp_path, build_library, backend, loader_path):
    announces_itself = '#include <stdio.h>\n__attribute__((constructor)) void f(void) { puts("loaded"); }'
    for folder in (".", "lib", "torch/lib", "_rocm_sdk_core/lib"):
        for name in ("libcuda.so.1", "libamdhip64.so", "libamdhip64.so.6", "libamdhip64.so.7"):
            build_library(announces_itself, tmp_path / folder / name)
    # Had one been loaded, its line would have spoilt the JSON.
    found = search(
        backend,
        cwd=tmp_path,
        PYTHONPATH=tmp_path,
        CONDA_PREFIX=".",
        ROCM_PATH=".",
        LD_LIBRARY_PATH=loader_path,
    )
    assert not found["loaded"].startswith(str(tmp_path))


@pytest.mark.parametrize("torch_first", [True, False])
def test_one_runtime_in_either_order_of_imports(tmp_path, libhip, torch_first):
    """As PyTorch's wheel for ROCm does, this package brings a runtime of its own and loads it by path."""
    bundled = place(libhip, tmp_path / "torch/lib/libamdhip64.so")
    (tmp_path / "torch/__init__.py").write_text(f"import ctypes\nruntime = ctypes.CDLL({bundled!r})\n")
    code = f"""
        {"import torch" if torch_first else ""}
        oro.device(1).primary_context.make_current()
        import ctypes, torch
        from orochi_py._probe import duplicate_runtimes
        ordinal = ctypes.c_int()
        torch.runtime.hipGetDevice(ctypes.byref(ordinal))
        print(ordinal.value, duplicate_runtimes())
    """
    result = run_python(
        code,
        OROCHI_BACKEND="hip",
        OROCHI_HIP_LIBRARY=None,
        PYTHONPATH=f"{tmp_path}:{TESTS}",
        ROCM_PATH=libhip.parents[1],
        LD_LIBRARY_PATH=libhip.parent,
    )
    assert result.stdout == "1 {}\n"


def test_a_runtime_that_needs_a_newer_libstdcxx_loads_or_names_the_remedy(libhip):
    found = search("hip", OROCHI_HIP_LIBRARY=libhip, LD_PRELOAD=None)
    assert found["loaded"] or f"LD_PRELOAD={libhip.parent / 'libstdc++.so.6'}" in found["remedy"]
