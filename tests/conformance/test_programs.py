"""Programs in contexts: loading, pickling and saved files."""

import gc
import os
import pickle
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import orochi_py as oro
from support.launches import PROGRAM, SOURCE, recorded_launches
from support.layers import RUNS_KERNELS, STANDINS
from support.process import run_python


def modules():
    gc.collect()
    return oro.live_handles()["module"]


def assert_adds(kernel):
    values = oro.zeros(4, np.int32)
    with recorded_launches() as launches:
        kernel[1, 4](values, 3)
    assert values.numpy().tolist() == [3] * 4 if RUNS_KERNELS else len(launches) == 1


def test_a_module_is_loaded_at_the_first_launch_and_goes_with_its_program():
    before = modules()
    program = oro.Program(SOURCE)
    add = program.kernel("add")
    assert modules() == before
    for _ in range(3):
        assert_adds(program.kernel("add"))
        program.kernel("nothing")[1, 1]()
    del program
    assert modules() == before + 1
    assert_adds(add)
    del add
    assert modules() == before


def test_threads_that_start_together_load_one_module():
    before, program, barrier = modules(), oro.Program(SOURCE), threading.Barrier(4)

    def work(_):
        barrier.wait()
        program.kernel("nothing")[1, 1]()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
    assert modules() == before + 1


@pytest.mark.runs_kernels
def test_a_program_may_be_dropped_with_its_kernels_queued():
    stream, values = oro.Stream(), oro.zeros(4, np.int32)
    launcher = oro.Program(SOURCE).kernel("add")[1, 4, stream]
    for _ in range(200):
        launcher(values, 1)
    del launcher
    assert values.numpy().tolist() == [200] * 4


@pytest.mark.needs("separate_contexts")
def test_a_program_does_not_keep_a_created_context():
    add = PROGRAM.kernel("add")
    assert_adds(add)
    gc.collect()
    before = oro.live_handles()
    for _ in range(2):
        with oro.device().create_context():
            assert_adds(add)
            assert modules() == before["module"] + 1
        assert oro.live_handles() == before
    assert_adds(add)


@pytest.mark.layers(*STANDINS)
def test_one_kernel_serves_every_device_and_back_end():
    add = oro.Program(SOURCE).kernel("add")
    before = modules()
    buffers = [oro.zeros(4, np.int32, context=oro.device(each).primary_context) for each in (0, 1, "cpu:0")]
    with recorded_launches() as launches:
        for values in buffers * 2:
            add[1, 4](values, 3)
            values.context.synchronize()
    assert len(launches) == 4 and buffers[2].numpy().tolist() == [6] * 4
    assert modules() == before + 3


def test_wrong_names_and_sizes():
    with pytest.raises(ValueError, match=r"axpi.*axpy"):
        PROGRAM.kernel("axpi")
    with pytest.raises(ValueError, match=r"sum.*total"):
        PROGRAM.symbol("sum", np.int32)
    with pytest.raises(ValueError, match=r"4 bytes.*float64"):
        PROGRAM.symbol("total", np.float64)


def test_pickles_carry_headers_and_settings(tmp_path):
    (tmp_path / "step.h").write_text("#define STEP(x) ((x) * FACTOR)\n")
    (tmp_path / "main.cu").write_text("""#include "step.h"
static_assert(FLAG == 1, "");
template <class T> __global__ void add(T* values, T amount) { values[threadIdx.x] += STEP(amount); }""")
    defines = {"FACTOR": 1, "FLAG": np.True_}
    program = oro.Program.from_file(tmp_path / "main.cu", defines=defines, instantiate=["add<int>"])
    pickled = pickle.dumps((program, program.kernel("add<int>")))
    for path in tmp_path.iterdir():
        path.unlink()
    program, kernel = pickle.loads(pickled)
    assert kernel.program is program and program.targets == []
    assert_adds(kernel)


def test_a_saved_program_and_its_pickle_run_with_no_compiler(tmp_path):
    saved, pickled, missing = tmp_path / "saved.orochi", tmp_path / "pickled", tmp_path / "missing"
    PROGRAM.save(saved, targets=[oro.device().arch])
    pickled.write_bytes(pickle.dumps(oro.Program.load(saved).kernel("add")))
    result = run_python(
        f"""
        import pathlib, pickle
        import numpy as np
        values = oro.zeros(4, np.int32)
        oro.Program.load({str(saved)!r}).kernel("add")[1, 4](values, 1)
        pickle.loads(pathlib.Path({str(pickled)!r}).read_bytes())[1, 4](values, 2)
        print(values.numpy()[0])
        try:
            oro.Program("__global__ void k() {{}}").compile()
        except oro.BackendUnavailableError:
            print("no compiler")
        """,
        OROCHI_CACHE_LIMIT=0,
        OROCHI_CXX=missing,
        OROCHI_NVRTC_LIBRARY=missing,
        OROCHI_HIPRTC_LIBRARY=missing,
    )
    assert result.stdout.splitlines() == ["3" if RUNS_KERNELS else "0", "no compiler"]


@pytest.mark.layers(*STANDINS)
def test_a_saved_program_names_its_targets_when_it_has_none_for_the_device(tmp_path):
    PROGRAM.save(tmp_path / "saved", targets=["cpu"])
    with pytest.raises(oro.UnsupportedError, match=f"no binary for {oro.device().arch}.*built for cpu"):
        oro.Program.load(tmp_path / "saved").kernel("nothing")[1, 1]()


@pytest.mark.layers(*STANDINS)
def test_a_saved_kernel_need_not_exist_for_every_target(tmp_path):
    program = oro.Program(f"#if !OROCHI_CPU\n{SOURCE}\n#endif\n__global__ void everywhere() {{}}")
    program.save(tmp_path / "saved", targets=["cpu", oro.device().arch])
    add = oro.Program.load(tmp_path / "saved").kernel("add")
    assert_adds(add)
    assert pickle.loads(pickle.dumps(add)).parameters == add.parameters


def test_a_launch_does_not_wait_for_its_program_to_compile_for_another_target(tmp_path):
    other = "gfx90a" if oro.device().arch == "cpu" else "cpu"
    try:
        oro.Program("").compile(other)
    except oro.BackendUnavailableError as error:
        pytest.skip(str(error))
    gate = tmp_path / "gate.h"
    os.mkfifo(gate)
    condition = "OROCHI_CPU" if other == "cpu" else "OROCHI_HIP"
    program = oro.Program(f'#if {condition}\n#include "{gate}"\n#endif\n{SOURCE}')
    with oro.device().create_context(), ThreadPoolExecutor(1) as pool:
        kernel = program.kernel("add")
        compiled = pool.submit(program.compile, other)
        with gate.open("w"):  # The compiler has the other end, and reads until this one closes.
            gate.unlink()
            gate.write_text("\n")
            assert_adds(kernel)
            assert not compiled.done()
        compiled.result()
