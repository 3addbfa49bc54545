"""Binaries that other tools made, PTX targets, and targets with a suffix."""

import pickle
import struct

import numpy as np
import pytest

import orochi_py as oro
from support.layers import RUNS_KERNELS
from support.process import TESTS

DATA = TESTS / "compile" / "data"
on_gpus = pytest.mark.layers("cuda-standin", "hip-standin", "gpu")
on_nvidia = pytest.mark.layers("cuda-standin", "gpu")
PTX = b"""
.version 7.0
.target sm_75
.address_size 64
// .entry commented(.param .u64 a)
.visible .entry put(.param .u64 out, .param .u32 value) {
  .reg .u64 %a; .reg .u32 %v;
  ld.param.u64 %a, [out]; ld.param.u32 %v, [value]; st.global.u32 [%a], %v;
  ret;
}
"""


@pytest.fixture(scope="module")
def elf(tmp_path_factory):
    """The compiler's own output, cut out of a saved program."""
    file = tmp_path_factory.mktemp("foreign") / "saved"
    oro.Program.from_file(DATA / "foreign.cu").save(file)
    saved = file.read_bytes()
    start = saved.index(b"\x7fELF")
    return saved[start : start + struct.unpack_from("<Q", saved, start - 8)[0]]


def use(program):
    x = oro.to_device(np.arange(4, dtype=np.float32))
    program.kernel("scale")[1, 4](x, 3)
    program.kernel("shift")[1, 4](x, np.float32(0.5), np.int64(2))
    assert not RUNS_KERNELS or x.numpy().tolist() == [0.5, 3.5, 6, 9]
    assert not RUNS_KERNELS or program.symbol("calls", np.int32).item() == 4


@on_gpus
def test_a_binary_runs_from_bytes_a_file_a_pickle_and_a_save(elf, tmp_path):
    (tmp_path / "image").write_bytes(elf)
    program = oro.Program.from_binary(tmp_path / "image")
    program.save(tmp_path / "saved")
    copies = pickle.loads(pickle.dumps(program)), oro.Program.load(tmp_path / "saved")
    for each in (program, oro.Program.from_binary(elf), *copies):
        use(each)


@on_gpus
def test_launches_are_checked_by_name_by_signature_or_by_size(elf):
    plain, x = oro.Program.from_binary(elf), oro.zeros(4, np.float32)
    signed = oro.Program.from_binary(elf, signatures={"shift": "float* x, float, long long"})
    signed.kernel("shift")[1, 4](x, 1, 2)
    for kernel, arguments, named in [
        (plain.kernel("scale"), (x.view(np.int32), 1), "int32"),
        (signed.kernel("shift"), (x.view(np.int32), 1, 2), "int32"),
        (plain.kernel("shift"), (x, np.float32(1)), "3"),
        (plain.kernel("shift"), (x, np.float64(1), 2), "4 bytes"),
    ]:
        with pytest.raises(TypeError, match=named):
            kernel[1, 4](*arguments)
    for signatures, named in [({"shift": "float*, double, long"}, "8, 4, 8"), ({"absent": "int"}, "absent")]:
        with pytest.raises(ValueError, match=named):
            oro.Program.from_binary(elf, signatures=signatures)


@on_gpus
def test_a_cut_binary_is_refused(elf):
    for size in (0, 3, 20, 64, len(elf) // 2):
        with pytest.raises(oro.ProgramFileError):
            oro.Program.from_binary(elf[:size])


def test_a_fatbin_is_read_with_no_gpu():
    program = oro.Program.from_binary(DATA / "foreign.fatbin")
    assert sorted(program.kernel_names(target="sm_90")) == ["scale", "shift"]


@on_nvidia
def test_a_fatbin_runs():
    use(oro.Program.from_binary(DATA / "foreign.fatbin"))


@on_nvidia
@pytest.mark.parametrize(
    "text", [PTX, b"\xef\xbb\xbf" + PTX.replace(b"\n", b"\r\n")], ids=["clean", "windows"]
)
def test_ptx_runs(text):
    program, out = oro.Program.from_binary(text), oro.zeros(1, np.int32)
    assert program.kernel_names() == ["put"]
    program.kernel("put")[1, 1](out, 7)
    assert not RUNS_KERNELS or out.item() == 7


@on_nvidia
def test_saved_ptx_runs_on_a_later_gpu(tmp_path):
    oro.Program.from_file(DATA / "foreign.cu").save(tmp_path / "saved", targets=["compute_80"])
    assert b".entry shift" in (tmp_path / "saved").read_bytes()
    use(oro.Program.load(tmp_path / "saved"))


@on_nvidia
def test_a_suffixed_target_has_its_instructions(tmp_path):
    if oro.device().arch != "sm_90":
        pytest.skip("the instruction is sm_90's")
    text = '__global__ void k(int* out) { asm volatile("wgmma.fence.sync.aligned;"); *out = 1; }'
    oro.Program(text).save(tmp_path / "saved", targets=["sm_90a"])
    for program in (oro.Program.load(tmp_path / "saved"), oro.Program(text, options=["-arch=sm_90a"])):
        out = oro.zeros(1, np.int32)
        program.kernel("k")[1, 128](out)
        assert not RUNS_KERNELS or out.item() == 1
