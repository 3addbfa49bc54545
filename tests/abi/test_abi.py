"""Our declarations of the vendors' interfaces, against the vendors' own headers.

The C++ files beside this one walk the tables in backends/, so a new row is checked without being listed
again. Nothing is linked or run, and no GPU is needed.
"""

import importlib.util
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from support.headers import nvtx_headers, xla_headers
from support.layers import missing_layer

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
BACKENDS = ROOT / "backends"
INCLUDE = ROOT / "cpp" / "include"
HEADER_VARIABLES = {
    "cuda": "OROCHI_TEST_CUDA_INCLUDE",
    "nvrtc": "OROCHI_TEST_CUDA_INCLUDE",
    "hip": "OROCHI_TEST_HIP_INCLUDE",
}


def folder_of_headers(api):
    if api == "dlpack":
        torch = importlib.util.find_spec("torch") or missing_layer("torch is not installed")
        return Path(torch.origin).with_name("include")
    if api == "xla":
        return xla_headers()
    if api == "ranges":
        return folder_of_headers("hip")
    variable = HEADER_VARIABLES[api]
    return os.environ.get(variable) or missing_layer(f"{variable} does not name the vendor's headers")


def compile_errors(api, *, backends=BACKENDS, extra=""):
    """What the compiler says against `api`.cpp with `extra` after it; empty if it compiles."""
    command = [*shlex.split(os.environ.get("CXX", "c++")), "-std=c++17", "-fsyntax-only", "-w"]
    command += [f"-I{HERE}", f"-I{backends}", f"-I{ROOT}/cpp", f"-I{INCLUDE}"]
    command += ["-isystem", nvtx_headers()] if api == "ranges" else []
    command += ["-isystem", folder_of_headers(api), "-xc++", "-"]
    source = f'#include "{api}.cpp"\n{extra}'
    result = subprocess.run(command, input=source, capture_output=True, text=True, check=False)
    return "" if result.returncode == 0 else result.stderr or "the compiler failed"


@pytest.mark.parametrize("api", [*HEADER_VARIABLES, "dlpack", "xla", "ranges"])
def test_tables_agree_with_the_headers(api):
    assert compile_errors(api) == ""


# The neutral values that reach a vendor as they are: our scope, then the prefix of CUDA's and HIP's names.
PASSED_THROUGH = {
    "PointerAttribute": ("CU_POINTER_ATTRIBUTE_", "HIP_POINTER_ATTRIBUTE_"),
    "RangeAttribute": ("CU_MEM_RANGE_ATTRIBUTE_", "hipMemRangeAttribute"),
    "Advice": ("CU_MEM_ADVISE_", "hipMemAdvise"),
    "Limit": ("CU_LIMIT_", "hipLimit"),
    "CacheConfig": ("CU_FUNC_CACHE_", "hipFuncCache"),
    "ContextFlags": ("CU_CTX_", "hipDevice"),
    "KernelAttribute": ("CU_FUNC_ATTRIBUTE_", "HIP_FUNC_ATTRIBUTE_"),
    "Attach": ("CU_MEM_ATTACH_", "hipMemAttach"),
    "Access": ("CU_MEM_ACCESS_FLAGS_PROT_", "hipMemAccessFlagsProt"),
    "AddressMode": ("CU_TR_ADDRESS_MODE_", "HIP_TR_ADDRESS_MODE_"),
    "FilterMode": ("CU_TR_FILTER_MODE_", "HIP_TR_FILTER_MODE_"),
    "PoolAttribute": ("CU_MEMPOOL_ATTR_", "hipMemPoolAttr"),
    "code": ("CUDA_ERROR_", "hipError"),
}

# Where the rest of the vendors' names is not ours: one spelling for both, or a pair. None: it has no such.
SPELLINGS = {
    "is_legacy_ipc_capable": ("is_legacy_cuda_ipc_capable", "is_legacy_hip_ipc_capable"),
    "schedule_auto": ("sched_auto", "schedule_auto"),
    "schedule_spin": ("sched_spin", "schedule_spin"),
    "schedule_yield": ("sched_yield", "schedule_yield"),
    "schedule_blocking_sync": ("sched_blocking_sync", "schedule_blocking_sync"),
    "keep_local_memory": "lmem_resize_to_max",
    "static_shared_bytes": "shared_size_bytes",
    "constant_bytes": "const_size_bytes",
    "local_bytes": "local_size_bytes",
    "registers": "num_regs",
    "max_dynamic_shared_bytes": "max_dynamic_shared_size_bytes",
    "preferred_shared_carveout": "preferred_shared_memory_carveout",
    "read_write": ("readwrite", "read_write"),
    "reserved": "reserved_mem_current",
    "reserved_peak": "reserved_mem_high",
    "used": "used_mem_current",
    "used_peak": "used_mem_high",
    "already_registered": "host_memory_already_registered",
    "capture_unsupported": "stream_capture_unsupported",
    "capture_invalidated": "stream_capture_invalidated",
    "capture_unjoined": "stream_capture_unjoined",
    "launch_failed": ("launch_failed", "launch_failure"),
    "missing_symbol": None,
    "reuse_follows_events": None,
    "success": None,
}
CUDA_ONLY = {
    *("mapping_size", "mapping_base_addr", "memory_block_id", "is_hw_decompress_capable"),
    *("dev_runtime_sync_depth", "dev_runtime_pending_launch_count"),
    *("max_l2_fetch_granularity", "persisting_l2_cache_size"),
}

# And those that follow no pattern: ours, CUDA's, HIP's.
SINGLES = [
    ("code::success", "CUDA_SUCCESS", "hipSuccess"),
    (
        "PoolAttribute::reuse_follows_events",
        "CU_MEMPOOL_ATTR_REUSE_FOLLOW_EVENT_DEPENDENCIES",
        "hipMemPoolReuseFollowEventDependencies",
    ),
    ("host_ordinal", "CU_DEVICE_CPU", "hipCpuDeviceId"),
    ("no_ordinal", "CU_DEVICE_INVALID", "hipInvalidDeviceId"),
    ("MemoryKind::pinned", "CU_MEMORYTYPE_HOST", "hipMemoryTypeHost"),
    ("MemoryKind::device", "CU_MEMORYTYPE_DEVICE", "hipMemoryTypeDevice"),
    ("Driver::relaxed_capture_mode", "CU_STREAM_CAPTURE_MODE_RELAXED", "hipStreamCaptureModeRelaxed"),
]


def members(scope):
    """The names that one of our enums, or a namespace of constants, declares."""
    text = (INCLUDE / "orochi_py" / "vocabulary.hpp").read_text() + (BACKENDS / "driver.hpp").read_text()
    body = re.search(rf"(?:enum class|namespace) {scope}\b[^{{]*{{([^}}]*)}}", text)[1]
    if table := re.match(r"\s*(OROCHI_\w+)\(", body):
        rows = re.search(rf"#define {table[1]}\(X\)(?:.*\\\n)*.*", text)[0]
        return re.findall(r"\bX\((\w+)", rows)
    return re.findall(r"(\w+)\s*(?:=[^,;]*)?(?:[,;]|$)", re.sub(r"//.*", "", body).strip())


def vendor_name(prefix, name, column):
    spelling = SPELLINGS.get(name, name)
    if spelling is None or (column == 1 and name in CUDA_ONLY):
        return None
    if isinstance(spelling, tuple):
        spelling = spelling[column]
    return prefix + (spelling.upper() if prefix.isupper() else spelling.title().replace("_", ""))


@pytest.mark.parametrize(("column", "api"), [(0, "cuda"), (1, "hip")])
def test_values_that_are_passed_through_agree_with_the_headers(column, api):
    pairs = [(ours, theirs[column]) for ours, *theirs in SINGLES]
    for scope, prefixes in PASSED_THROUGH.items():
        names = members(scope)
        assert len(names) > 1, f"the members of {scope} were not found"
        pairs += [(f"{scope}::{name}", vendor_name(prefixes[column], name, column)) for name in names]
    checks = "\n".join(f"CHECK_CONSTANT({ours}, {theirs})" for ours, theirs in pairs if theirs)
    assert compile_errors(api, extra=f"namespace oro::backends {{\n{checks}\n}}") == ""


@pytest.mark.parametrize(
    ("api", "file", "right", "wrong", "complaint"),
    [
        ("cuda", "cuda/abi.hpp", "X(warp_size, 10,", "X(warp_size, 11,", "value: CU_DEVICE_ATTRIBUTE_WARP"),
        ("cuda", "cuda/abi.hpp", "src_reserved, 1", "src_reserved, 2", "offset: srcPitch"),
        ("cuda", "cuda/symbols.hpp", "cuMemAdvise, 8000", "cuMemAdvise, 12020", "signature: cuMemAdvise"),
        ("cuda", "cuda/symbols.hpp", "cuMemGetInfo, 3020", "cuMemGetInfo, 2000", "signature: cuMemGetInfo"),
        ("cuda", "cuda/symbols.hpp", "cuCtxCreate, 3020", "cuCtxCreate, 12050", "signature: cuCtxCreate"),
        ("hip", "common/gpu_abi.hpp", "rest, 21", "rest, 20", "size: HIP_TEXTURE_DESC"),
        ("hip", "common/gpu_api.hpp", "int(float*,", "int(int*,", "signature: hipEventElapsedTime"),
        ("hip", "hip/symbols.hpp", "X(init, hipInit)", "", "function in OROCHI_HIP_SHARED_SYMBOLS"),
        ("nvrtc", "common/rtc_api.hpp", "int(int*, int*)", "int(int*)", "signature: nvrtcVersion"),
    ],
)
def test_a_wrong_declaration_is_caught(tmp_path, api, file, right, wrong, complaint):
    backends = shutil.copytree(BACKENDS, tmp_path / "backends")
    text = (backends / file).read_text()
    assert right in text
    (backends / file).write_text(text.replace(right, wrong))
    errors = compile_errors(api, backends=backends)
    assert re.search(rf"error: static.assert.*{complaint}", errors), errors
