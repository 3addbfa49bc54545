"""Which back end a process takes, and what it is told when one cannot be had."""

import pytest

from support.process import run_python

REFUSAL = """
    try:
        oro.device()
    except oro.BackendUnavailableError as error:
        print(error)
"""


def output(code, **options):
    result = run_python(code, **options)
    assert result.stderr == ""
    return result.stdout.strip()


def test_importing_loads_no_driver_and_no_numpy_and_starts_no_thread(libcuda):
    code = """
        import os, re, sys
        assert "numpy" not in sys.modules
        assert not re.search("libcuda|libamdhip|libnvrtc|libhiprtc", open("/proc/self/maps").read())
        assert len(os.listdir("/proc/self/task")) == 1
        assert not any(oro.live_handles().values())
        with oro.device().primary_context:
            oro.pointer_info(oro.current_context().handle)
        assert "numpy" not in sys.modules
    """
    run_python(code)


@pytest.mark.parametrize(
    ("word", "name"),
    [
        *((word, "cuda") for word in (None, "", " ", "Auto", "cuda", " NVIDIA\t")),
        *((word, "hip") for word in ("HIP", "rocm", " Amd ")),
        ("CPU\n", "cpu"),
    ],
)
def test_spellings(libcuda, libhip, word, name):
    assert output("print(oro.backend().name)", OROCHI_BACKEND=word) == name


def test_the_variable_is_read_at_first_use_and_only_then(libcuda):
    code = """
        import os
        os.environ["OROCHI_BACKEND"] = "cpu"
        first = oro.backend()
        os.environ["OROCHI_BACKEND"] = "cuda"
        print(first.name, oro.backend().name)
    """
    assert output(code) == "cpu cpu"


def test_an_unknown_word_lists_the_choices():
    message = output(REFUSAL, OROCHI_BACKEND="metal")
    for word in ("'metal'", "OROCHI_BACKEND", "auto", "cuda", "nvidia", "hip", "rocm", "amd", "cpu"):
        assert word in message


@pytest.mark.parametrize("name", ["cuda", "hip"])
def test_a_named_back_end_never_falls_back(tmp_path, name):
    message = output(REFUSAL, OROCHI_BACKEND=name)
    assert f"the {name} back end is unavailable" in message
    assert f"{tmp_path / 'absent.so'}: " in message and f"OROCHI_{name.upper()}_LIBRARY" in message


def test_auto_falls_back_to_the_cpu_with_one_warning_that_gives_both_reasons(libcuda):
    code = """
        import warnings
        from support.isolation import on_threads
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            on_threads(*[oro.device] * 8)
            print(*oro.devices(), oro.zeros(1, "u1").device)
        for warning in caught:
            print(warning.category.__name__, warning.message)
    """
    devices, warning = output(code, CUDA_STANDIN_DEVICES=0).splitlines()
    assert devices == "cpu:0 cpu:0"
    assert warning.startswith("BackendWarning")
    assert "cuda was passed over: the driver found no device" in warning
    assert "hip was passed over" in warning and "absent.so" in warning


def test_the_warning_can_be_made_an_error_and_takes_a_path_that_is_not_text():
    code = """
        import warnings
        warnings.simplefilter("error", oro.BackendWarning)
        try:
            oro.device()
        except oro.BackendWarning as warning:
            print(ascii(str(warning)))
    """
    assert "/caf\\ufffd.so" in output(code, OROCHI_CUDA_LIBRARY="/caf\udce9.so")


@pytest.mark.parametrize(
    ("variables", "labels"),
    [
        ({}, "cuda:0 cuda:0 cuda:1 hip:0 hip:1"),
        ({"CUDA_STANDIN_DEVICES": 0}, "hip:0 hip:0 hip:1"),
        ({"HSA_STANDIN_DEVICES": 0}, "cuda:0 cuda:0 cuda:1"),
        ({"OROCHI_BACKEND": "cuda"}, "cuda:0 cuda:0 cuda:1"),
        ({"OROCHI_BACKEND": "hip"}, "hip:0 hip:0 hip:1"),
        ({"OROCHI_BACKEND": "cpu"}, "cpu:0 cpu:0"),
    ],
)
def test_the_default_device_and_all_devices(libcuda, libhip, variables, labels):
    assert output("print(oro.device(), *oro.devices())", **variables) == labels


@pytest.mark.parametrize(("arch", "lanes"), [("gfx90a", 64), ("gfx942", 64), ("gfx1100", 32)])
def test_an_amd_device_gets_kernels_for_its_own_processor_and_wavefront(libhip, arch, lanes):
    code = f"""
        program = oro.Program("__global__ void k() {{ static_assert(OROCHI_WARP_SIZE == {lanes}); }}")
        assert program.kernel("k").attribute("max_threads_per_block") > 0  # Which loads it.
        print(oro.device().arch, oro.device().warp_size)
    """
    assert output(code, HSA_STANDIN_ARCH=arch) == f"{arch} {lanes}"


@pytest.mark.parametrize(
    ("variables", "words"),
    [
        ({"CUDA_STANDIN_DEVICES": 0}, ["found no device", "CUDA_VISIBLE_DEVICES"]),
        ({"CUDA_STANDIN_DRIVER_VERSION": 11080}, ["CUDA 11.8", "12.0 or later"]),
        ({"CUDA_STANDIN_INIT_RESULT": 803}, ["cuInit failed", "does not match the kernel's driver"]),
        ({"CUDA_STANDIN_HIDE": "cuCtxGetId"}, ["lacks cuCtxGetId"]),
    ],
)
def test_a_cuda_driver_that_cannot_be_used_says_why(libcuda, variables, words):
    message = output(REFUSAL, OROCHI_BACKEND="cuda", **variables)
    assert all(word in message for word in [*words, str(libcuda)]), message


def test_hip_with_no_device_says_what_to_check(libhip):
    message = output(REFUSAL, OROCHI_BACKEND="hip", HSA_STANDIN_DEVICES=0)
    assert "found no device" in message and "/dev/kfd" in message


def test_hip_5_is_refused(tmp_path, build_hip_5):
    old = build_hip_5(tmp_path / "old.so")
    assert "HIP 5.2.21153, and 6.0 or later" in output(REFUSAL, OROCHI_BACKEND="hip", OROCHI_HIP_LIBRARY=old)


@pytest.mark.parametrize("name", ["cuda", "hip"])
def test_a_file_that_is_not_the_library_is_named_with_its_flaw(tmp_path, build_library, libcuda, name):
    (tmp_path / "text.so").write_text("no library\n" * 20)
    (tmp_path / "cut.so").write_bytes(libcuda.read_bytes()[:8192])
    for path, flaw in (
        (build_library("int unrelated;", tmp_path / "other.so"), "it is not "),
        (tmp_path / "text.so", "invalid ELF header"),
        (tmp_path / "cut.so", "cut short"),
        (tmp_path, "directory"),
    ):
        message = output(REFUSAL, OROCHI_BACKEND=name, **{f"OROCHI_{name.upper()}_LIBRARY": path})
        assert f"{path} cannot be used" in message and flaw in message


def test_a_failed_open_is_tried_again(libcuda):
    code = (
        REFUSAL
        + f"""
    import os
    os.environ["OROCHI_CUDA_LIBRARY"] = {str(libcuda)!r}
    print(oro.device())
    """
    )
    lines = output(code, OROCHI_BACKEND="cuda", OROCHI_CUDA_LIBRARY="/absent.so").splitlines()
    assert "unavailable" in lines[0] and lines[-1] == "cuda:0"


@pytest.mark.parametrize(
    ("symbol", "feature", "use"),
    [
        ("cuMemPoolCreate", "memory_pools", "oro.MemoryPool()"),
        ("cuMemAddressReserve", "virtual_memory", "oro.VirtualMemory(1)"),
        ("cuCtxSetFlags", "context_flags", "oro.device().primary_context.flags = 'schedule_spin'"),
        ("cuMemAllocManaged", "managed_memory", "oro.empty(1, 'u1', kind='managed')"),
    ],
)
def test_a_missing_optional_symbol_disables_one_feature_which_the_error_names(libcuda, symbol, feature, use):
    code = f"""
        assert not oro.device().supports({feature!r}) and oro.device().supports("graphs")
        assert list(oro.zeros(2, "u1").numpy()) == [0, 0]
        try:
            {use}
        except oro.UnsupportedError as error:
            print(error)
    """
    message = output(code, CUDA_STANDIN_HIDE=symbol)
    assert f"driver 13.0) does not support {feature}: the driver lacks {symbol}" in message


@pytest.mark.parametrize(("driver", "extra"), [("13000", "cuda"), ("12040", "cuda12")])
def test_with_no_compiler_memory_works_and_a_program_says_what_to_install(libcuda, tmp_path, driver, extra):
    code = """
        oro.zeros(1, "u1").numpy()
        try:
            oro.Program("__global__ void k() {}").kernel("k")
        except oro.BackendUnavailableError as error:
            print(error)
    """
    message = output(code, OROCHI_NVRTC_LIBRARY=tmp_path / "absent.so", CUDA_STANDIN_DRIVER_VERSION=driver)
    assert f"orochi_py[{extra}]" in message and "absent.so" in message
