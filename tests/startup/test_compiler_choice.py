"""Which compiler serves a device, and which binary, where the two are not of one age."""

import os
import shutil
from pathlib import Path

import pytest

from support.process import TESTS, run_python

LAUNCH = """
    import numpy as np
    text = "__device__ int table[3]; __global__ void k(char c, double* p) { *p = c + table[c]; }"
    try:
        program = oro.Program(text)
        program.kernel("k")[1, 1](1, oro.zeros(1, np.float64))
        print("launched", program.targets, program.symbol("table", np.int32).shape)
    except oro.OrochiError as error:
        print(error)
"""

# It is enough of an NVRTC to be chosen, and says so by the one architecture that it knows.
NVRTC_12 = """
int nvrtcVersion(int* major, int* minor) { *major = 12, *minor = 4; return 0; }
int nvrtcGetNumSupportedArchs(int* count) { *count = 1; return 0; }
int nvrtcGetSupportedArchs(int* list) { *list = 99; return 0; }
""" + "".join(
    f"int nvrtc{name}(void) {{ return 1; }}\n"
    for name in """GetErrorString CreateProgram DestroyProgram AddNameExpression CompileProgram GetLoweredName
        GetProgramLogSize GetProgramLog GetCUBINSize GetCUBIN GetPTXSize GetPTX GetLTOIR""".split()  # noqa: SIM905
)


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("OROCHI_CACHE_DIR", str(tmp_path / "cache"))


@pytest.mark.parametrize("capability", [107, 130], ids=["a cubin of its family", "PTX"])
def test_a_gpu_newer_than_nvrtc_runs_kernels(libcuda, capability):
    said = run_python(LAUNCH, CUDA_STANDIN_CAPABILITY=capability).stdout
    assert said == f"launched ['sm_{capability}'] (3,)\n"


def test_a_gpu_older_than_nvrtc_names_the_extra(libcuda):
    assert "orochi_py[cuda12]" in run_python(LAUNCH, CUDA_STANDIN_CAPABILITY=70).stdout


@pytest.mark.parametrize(
    ("capability", "driver", "release"), [(70, 13000, "12.4"), (90, 12040, "12.4"), (90, 13000, None)]
)
def test_nvrtc_12_is_taken_where_13_will_not_do(
    libcuda, build_library, tmp_path, capability, driver, release
):
    build_library(NVRTC_12, tmp_path / "nvidia/cuda_nvrtc/lib/libnvrtc.so.12")
    code = '    oro._core._diagnose_compiler("cuda")  # This loads NVRTC 13.' + LAUNCH
    settings = {"CUDA_STANDIN_CAPABILITY": capability, "CUDA_STANDIN_DRIVER_VERSION": driver}
    said = run_python(code, PYTHONPATH=f"{tmp_path}:{TESTS}", **settings).stdout
    assert said.startswith(f"NVRTC {release} cannot compile" if release else "launched")


@pytest.mark.parametrize("driver", [12040, 13000])
def test_a_driver_too_old_for_the_binary_is_named(libcuda, driver):
    code = f"""
    import ctypes
    ctypes.CDLL({str(libcuda)!r}).cuda_standin_fail_call(b"cuModuleLoadData", ctypes.c_uint64(1), 200)"""
    said = run_python(code + LAUNCH, CUDA_STANDIN_DRIVER_VERSION=driver).stdout
    assert "CUDA_ERROR_INVALID_IMAGE" in said
    assert [word in said for word in ("NVRTC 13.", "CUDA 12.4", "orochi_py[cuda12]")] == [driver == 12040] * 3


def test_the_saved_binary_is_the_one_for_the_devices_modes(libhip, tmp_path):
    code = f"""
        import numpy as np
        targets = [f"gfx942:sramecc{{ecc}}:xnack{{replay}}" for ecc, replay in ("+-", "--")]
        oro.Program("__global__ void k(int* p) {{ *p = 7; }}").save({str(tmp_path / "k")!r}, targets=targets)
        out = oro.zeros(1, np.int32)
        oro.Program.load({str(tmp_path / "k")!r}).kernel("k")[1, 1](out)
        print(out.numpy())"""
    assert run_python(code, OROCHI_TEST_AMD_ARCH="gfx942").stdout == "[7]\n"


@pytest.mark.parametrize("has_comgr", [True, False])
def test_hiprtc_laid_out_as_in_torchs_wheel(libhip, tmp_path, build_library, has_comgr):
    """The wheel's files have no version in their names, and the working directory is not searched."""
    folder = tmp_path / "site/torch/lib"
    folder.mkdir(parents=True)
    for file in libhip.parent.iterdir():
        if not file.name.startswith(("libamd_comgr", "libhiprtc.", "libamdhip64")):
            (folder / file.name).symlink_to(file)
    shutil.copy(os.environ["OROCHI_HIPRTC_LIBRARY"], folder / "libhiprtc.so")
    if has_comgr:
        (folder / "libamd_comgr.so").symlink_to(next(libhip.parent.glob("libamd_comgr.so.?")))
    for major in (2, 3):
        aborts = "#include <stdlib.h>\n__attribute__((constructor)) void f(void) { abort(); }"
        build_library(aborts, Path(tmp_path, f"libamd_comgr.so.{major}"))
    code = """
        try:
            print(oro.Program("__global__ void k() {}").kernel_names(target="gfx90a"))
        except oro.BackendUnavailableError as error:
            print(error)"""
    said = run_python(code, cwd=tmp_path, PYTHONPATH=tmp_path / "site", OROCHI_HIPRTC_LIBRARY=None).stdout
    assert ("['k']\n" if has_comgr else "libamd_comgr is missing") in said
