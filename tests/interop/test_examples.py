"""The torch op and the file reader in examples/."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import orochi_py as oro
from support.examples import load
from support.layers import LAYER

DEVICES = ["cpu", "cuda"] if LAYER == "gpu" else ["cpu"]
DATA = bytes(range(251)) * 4


@pytest.fixture(scope="module")
def torch_op(torch):
    return load("torch_op")


@pytest.fixture
def read_on_a_bare_thread(tmp_path):
    path = tmp_path / "data.bin"
    path.write_bytes(DATA)

    def work(pointer, capacity):
        before = oro.current_context()
        count = load("file_reader").read_into(path, pointer, capacity, chunk_bytes=100)
        assert oro.current_context() is before
        return count

    with ThreadPoolExecutor(1) as worker:
        yield lambda pointer, capacity: worker.submit(work, pointer, capacity).result()


@pytest.mark.runs_kernels
def test_the_torch_op_passes_gradcheck_and_compiles(torch_op, capsys):
    torch_op.main()
    assert f"gradcheck passed on {DEVICES[-1]}\nthe compiled op" in capsys.readouterr().out


@pytest.mark.runs_kernels
@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(
    ("shape", "dtype"), [((33, 20), "float32"), ((0, 4), "float32"), ((2, 5, 6), "bfloat16")]
)
def test_the_torch_op_matches_torch(torch, torch_op, device, shape, dtype):
    gate = torch.randn(shape, device=device, dtype=getattr(torch, dtype)).mT
    value = torch.randn_like(gate)[..., :1].expand_as(gate)
    torch.testing.assert_close(torch_op.swiglu(gate, value), torch.nn.functional.silu(gate) * value)
    with pytest.raises(ValueError, match="one shape"):
        torch_op.swiglu(gate, value[:1])


def test_the_file_reader_runs(capsys):
    load("file_reader").main()
    assert "read 3500000 bytes" in capsys.readouterr().out


@pytest.mark.parametrize("capacity", [250, 2000])
def test_the_file_reader_finds_the_pointers_context(read_on_a_bare_thread, capacity):
    memory = oro.zeros(2001, np.uint8, context=oro.backend().devices[-1].create_context(), pooled=False)
    memory.synchronize()
    expected = DATA[:capacity]
    assert read_on_a_bare_thread(memory.ptr + 1, capacity) == len(expected)
    assert memory.numpy().tobytes() == (b"\0" + expected).ljust(2001, b"\0")


def test_the_file_reader_refuses_ordinary_host_memory(read_on_a_bare_thread):
    host = np.zeros(8, np.uint8)
    with pytest.raises(oro.InvalidPointerError):
        read_on_a_bare_thread(host.ctypes.data, 8)


@pytest.mark.layers("gpu")
def test_the_file_reader_fills_a_tensor(torch, read_on_a_bare_thread):
    tensor = torch.zeros(len(DATA), dtype=torch.uint8, device="cuda")
    assert read_on_a_bare_thread(tensor.data_ptr(), len(DATA)) == len(DATA)
    assert bytes(tensor.tolist()) == DATA
