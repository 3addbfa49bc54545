"""A compiler runs in a process of its own: it can be interrupted, and it can crash."""

import os
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import orochi_py as oro
from support.process import run_python

EMPTY = "__global__ void k() {}"


def children():
    """Those that have not ended."""
    found = []
    for file in Path("/proc").glob("[0-9]*/stat"):
        try:
            state, parent = file.read_text().rpartition(")")[2].split()[:2]
        except OSError:
            continue
        if int(parent) == os.getpid() and state != "Z":
            found.append(int(file.parent.name))
    return found


def kill_workers():
    for child in children():
        if Path(f"/proc/{child}/comm").read_text() == "orochi-compiler\n":
            os.kill(child, signal.SIGKILL)


# Takes a compiler for ever, and little memory.
ENDLESS = "".join(f"#define M{i + 1} M{i} M{i}\n" for i in range(60)) + "#define M0\nM60\n"


@pytest.fixture
def alarm():
    """Calls a function as a signal's handler, half a second from now and then again."""
    before = signal.getsignal(signal.SIGUSR1)
    done = threading.Event()

    def ring():
        while not done.wait(0.5):
            os.kill(os.getpid(), signal.SIGUSR1)

    ringer = threading.Thread(target=ring)

    def start(handler):
        signal.signal(signal.SIGUSR1, lambda *_: handler(done))
        ringer.start()

    yield start
    done.set()
    ringer.join()
    signal.signal(signal.SIGUSR1, before)


def interrupt(done):
    done.set()
    raise KeyboardInterrupt


def test_an_interruption_ends_the_compiler_and_leaves_the_program_usable(cache, target, alarm, tmp_path):
    header = tmp_path / "late.h"
    header.write_text(ENDLESS)
    # Through a macro, so that each compilation reads the file.
    program = oro.Program(f'#define LATE "{header}"\n#include LATE\n{EMPTY}')
    kill_workers()
    before = oro.cache_info().compilations
    alarm(interrupt)
    with pytest.raises(KeyboardInterrupt):
        program.compile(target)
    assert oro.cache_info().compilations - before <= 1
    assert (children(), program.targets) == ([], [])
    header.write_text("\n")
    assert program.kernel_names(target=target) == ["k"]


def test_a_compiler_that_dies_is_a_compile_error(cache, need, alarm):
    program = oro.Program(ENDLESS)
    need("sm_90")
    alarm(lambda _: kill_workers())
    with pytest.raises(oro.CompileError, match=r"NVRTC crashed.*signal 9"):
        program.compile("sm_90")


def test_an_idle_process_that_has_ended_is_replaced(cache, need):
    oro.Program(EMPTY).compile(need("sm_90"))
    kill_workers()
    assert oro.Program(EMPTY + " ").kernel_names(target="sm_90") == ["k"]


def test_one_process_serves_one_compilation_after_another(cache, need):
    need("sm_90")
    kill_workers()
    oro.Program(EMPTY).compile("sm_90")
    first = children()
    oro.Program(EMPTY + " ").compile("sm_90")
    assert len(first) == 1 and children() == first


def test_ctrl_c_with_a_handler_that_returns_does_not_disturb_a_compilation(cache, target):
    code = f"""
        import os, signal, threading, time
        os.setsid()
        signal.signal(signal.SIGINT, lambda *_: None)
        def press():
            while True:
                os.killpg(0, signal.SIGINT)
                time.sleep(0.02)
        threading.Thread(target=press, daemon=True).start()
        print(oro.Program({EMPTY!r}).kernel_names(target={target!r}), flush=True)
        os._exit(0)"""
    assert run_python(code).stdout == "['k']\n"


def test_a_compilation_waits_for_no_other(cache, need):
    need("sm_90")
    kill_workers()
    with ThreadPoolExecutor(1) as pool:
        endless = pool.submit(oro.Program(ENDLESS).compile, "sm_90")
        try:
            while not children():
                time.sleep(0.01)
            assert oro.Program(EMPTY).kernel_names(target="sm_90") == ["k"]
            assert not endless.done()
        finally:
            while not endless.done():
                kill_workers()
                time.sleep(0.01)


def test_the_compiler_has_the_working_directory_of_the_moment(cache, need, tmp_path, monkeypatch):
    oro.Program(EMPTY).compile(need("gfx90a"))
    (tmp_path / "first.h").write_text("#define FIRST 1\n")
    monkeypatch.chdir(tmp_path)
    assert oro.Program("static_assert(FIRST);", options=["-include", "./first.h"]).compile("gfx90a") == ""


def test_a_long_expression_does_not_need_the_callers_stack(cache, need):
    text = "__global__ void k(float* out, float x) { *out = " + " + ".join(["x"] * 2000) + "; }"
    code = f"""
        import threading
        threading.stack_size(1 << 17)
        threading.Thread(target=lambda: print(oro.Program({text!r}).kernel_names(target={need("sm_90")!r}))).start()"""  # noqa: E501
    assert run_python(code).stdout == "['k']\n"


def test_an_instance_of_a_broken_template_gives_the_mistake(target):
    program = oro.Program("template <int N> __global__ void k(missing_t* p) {}", instantiate=["k<4>"])
    with pytest.raises(oro.CompileError, match="missing_t"):
        program.compile(target)
