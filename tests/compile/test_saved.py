"""Saved programs. The files that these tests make follow docs/saved-programs.md, not the product's writer."""

import hashlib
import os
import pathlib
import struct
import subprocess
import sys

import numpy as np
import pytest

import orochi_py as oro

VERSION_1 = pathlib.Path(__file__).parent / "data/axpy-v1.orochi"


def string(data):
    return struct.pack("<Q", len(data)) + data


def record(tag, *parts):
    return struct.pack("<I", tag) + string(b"".join(parts))


def sealed(body, version=1):
    data = b"\x89OROCHI\n" + struct.pack("<IQ", version, 20 + len(body) + 32) + body
    return data + hashlib.sha256(data).digest()


def one_kernel(target=b"sm_90", kind=0, size=4, alignment=4, element_kind=2, lanes=1, extra=b""):
    """With `extra` at the end of every record."""
    layout = struct.pack("<BIIBIIIB", kind, size, alignment, element_kind, 4, lanes, 1, 0)
    kernel = record(3, string(b"k"), string(b"_Z1kf"), record(5, string(b"float"), layout, extra), extra)
    return sealed(record(1, string(target), string(b""), string(b"image"), kernel, extra) + extra)


@pytest.fixture
def load(tmp_path):
    def write_and_load(data):
        (tmp_path / "given.orochi").write_bytes(data)
        return oro.Program.load(tmp_path / "given.orochi")

    return write_and_load


def test_version_1_is_read_with_no_compiler():
    code = """if True:
        import sys
        import orochi_py as oro
        program = oro.Program.load(sys.argv[1])
        for target in ["sm_90", "gfx90a:sramecc+:xnack-", "gfx942"]:
            print(*(p.type for p in program.kernel("axpy", target=target).parameters), sep=", ")"""
    missing = dict.fromkeys(["OROCHI_NVRTC_LIBRARY", "OROCHI_HIPRTC_LIBRARY"], "/no/such/library.so")
    command = [sys.executable, "-c", code, VERSION_1]
    output = subprocess.check_output(command, env=os.environ | missing, text=True)
    assert output.splitlines() == ["float*, const float*, float, int"] * 3


def test_a_saved_program_runs(tmp_path, need):
    text = "template <class T> __global__ void fill(T* p, T v) { p[threadIdx.x] = v; }"
    oro.Program(text, instantiate=["fill<int32_t>"]).save(tmp_path / "é.orochi", targets=[need("cpu")])
    values = np.zeros(4, np.int32)
    with oro.device("cpu:0").primary_context:
        oro.Program.load(tmp_path / "é.orochi").kernel("fill<int32_t>")[1, 4](values, 7)
    assert values.tolist() == [7] * 4


def test_saving_a_loaded_program_gives_the_same_bytes(tmp_path):
    oro.Program.load(VERSION_1).save(tmp_path / "again.orochi", targets=["sm_90", "gfx90a", "gfx942"])
    data = (tmp_path / "again.orochi").read_bytes()
    assert data == VERSION_1.read_bytes() == sealed(data[20:-32])


def test_a_failed_save_leaves_the_old_file(tmp_path, quick):
    file = tmp_path / "k.orochi"
    file.write_text("old")
    with pytest.raises(oro.CompileError):
        oro.Program("not C++").save(file, targets=[quick])
    assert file.read_text() == "old"
    with pytest.raises(FileNotFoundError, match="absent"):
        oro.Program.load(VERSION_1).save(tmp_path / "absent/k.orochi", targets=["sm_90"])


def test_saving_replaces_nothing_but_a_regular_file(tmp_path):
    program = oro.Program("not compiled, as the refusal comes first")
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "link").symlink_to("pipe")
    (tmp_path / "loop").symlink_to("loop")
    for name in ("pipe", "link"):
        with pytest.raises(ValueError, match=f"{name}: it is a pipe"):
            program.save(tmp_path / name, targets=["cpu"])
    with pytest.raises(IsADirectoryError):
        program.save(tmp_path, targets=["cpu"])
    with pytest.raises(OSError, match="symbolic links"):
        program.save(tmp_path / "loop", targets=["cpu"])
    assert sorted(os.listdir(tmp_path)) == ["link", "loop", "pipe"] and (tmp_path / "link").is_fifo()


@pytest.mark.parametrize("exists", [False, True])
def test_saving_follows_a_link_and_keeps_the_permissions(tmp_path, exists):
    file, link = tmp_path / "k.orochi", tmp_path / "current"
    link.symlink_to(file.name)
    if exists:
        file.touch(0o600)
    oro.Program.load(VERSION_1).save(link, targets=["sm_90", "gfx90a", "gfx942"])
    assert link.is_symlink() and file.read_bytes() == VERSION_1.read_bytes()
    assert not exists or file.stat().st_mode & 0o777 == 0o600


def test_amd_code_is_of_the_version_that_every_rocm_6_loads(tmp_path, need):
    oro.Program("__global__ void k() {}").save(tmp_path / "k.orochi", targets=[need("gfx90a")])
    data = (tmp_path / "k.orochi").read_bytes()
    assert data[data.index(b"\x7fELF") + 8] == 3  # The ELF ABI version of code object 5.


def test_records_of_a_later_release_are_skipped(load):
    kernel = load(one_kernel(extra=record(99, b"new"))).kernel("k", target="sm_90")
    assert [parameter.type for parameter in kernel.parameters] == ["float"]


GOOD = one_kernel()
REFUSED = {
    "empty": (b"", "is not a saved program"),
    "source": (b"__global__ void k() {}", "is not a saved program"),
    "half a header": (GOOD[:10], "is truncated"),
    "truncated": (GOOD[:-1], "is truncated"),
    "trailing": (GOOD + b"\0", "has trailing bytes"),
    "altered": (GOOD.replace(b"image", b"imagf"), "checksum is wrong"),
    "oversized": (GOOD[:12] + struct.pack("<Q", 2**40) + GOOD[20:], "is too large"),
    "newer": (sealed(b"", version=2), "needs a newer orochi_py.*version 2"),
    "essential record": (one_kernel(extra=record(2**31 + 99)), "needs a newer orochi_py"),
    "no binary": (sealed(b""), "holds no binary"),
    "overlong record": (sealed(struct.pack("<IQ", 1, 2**63)), "runs past the end"),
    "not UTF-8": (one_kernel(target=b"sm_\xff"), "not UTF-8"),
    "kind": (one_kernel(kind=9), "impossible"),
    "element kind": (one_kernel(element_kind=9), "impossible"),
    "alignment": (one_kernel(alignment=3), "impossible"),
    "scalar size": (one_kernel(size=8), "impossible"),
    "vector size": (one_kernel(kind=1, lanes=2), "impossible"),
    "pointer size": (one_kernel(kind=3), "impossible"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_a_bad_file_is_refused_by_name_and_cause(load, case):
    data, cause = REFUSED[case]
    with pytest.raises(oro.ProgramFileError, match=rf"given\.orochi.*{cause}"):
        load(data)


@pytest.mark.parametrize(
    ("saved", "runs_on", "not_on"),
    [
        ("sm_86", "sm_89", "sm_80"),
        ("sm_80", "sm_86", "sm_90"),
        ("sm_80", "sm_89", "sm_87"),
        ("sm_87", "sm_87", "sm_89"),
        ("sm_72", "sm_72", "sm_75"),
        ("sm_100a", "sm_100", "sm_103"),
        ("gfx90a", "gfx90a:sramecc+:xnack-", "gfx908"),
        ("gfx90a:xnack+", "gfx90a:sramecc-:xnack+", "gfx90a:sramecc+:xnack-"),
    ],
)
def test_a_binary_serves_the_devices_that_can_run_it(load, saved, runs_on, not_on):
    program = load(one_kernel(target=saved.encode()))
    assert program.kernel("k", target=runs_on).name == "k"
    with pytest.raises(oro.OrochiError) as caught:
        program.kernel("k", target=not_on)
    assert saved in str(caught.value)
