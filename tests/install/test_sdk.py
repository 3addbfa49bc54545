"""C++ programs and extensions, built against the installed package."""

import os
import re
import shlex
import shutil
import sys
import sysconfig
import textwrap
from pathlib import Path

import pytest

import orochi_py as oro
from support.packages import run_outside
from support.process import ROOT

pytestmark = pytest.mark.timeout(900)

PACKAGE = Path(oro._core.__file__).parent
WARNINGS = "-Wall -Wextra -Werror"
CXX = [*shlex.split(os.environ.get("CXX", "c++")), "-std=c++17", *WARNINGS.split()]
PYTHON_HEADERS = f"-isystem{sysconfig.get_path('include')}"

# An extension with no binder.
PLAIN_EXTENSION = """
#include <orochi_py/python_bridge.hpp>
PyMODINIT_FUNC PyInit_plain() {
  static PyModuleDef definition{PyModuleDef_HEAD_INIT, "plain", "", -1, {}, {}, {}, {}, {}};
  return oro::python::import_bridge() ? PyModule_Create(&definition) : nullptr;
}
"""


def build_example(name, folder, *options):
    shutil.copytree(ROOT / "examples" / name, folder / "source")
    run_outside(folder, "cmake", "-S", "source", "-B", ".", *options)
    run_outside(folder, "cmake", "--build", ".")


def run_script(folder, code, **options):
    return run_outside(folder, sys.executable, "-c", textwrap.dedent(code), **options)


@pytest.fixture(scope="module")
def scaling(tmp_path_factory):
    """The folder of the built nanobind example."""
    folder = tmp_path_factory.mktemp("nanobind")
    build_example("nanobind", folder, f"-DPython_EXECUTABLE={sys.executable}")
    return folder


def test_every_header_compiles_alone(tmp_path):
    headers = sorted(PACKAGE.glob("include/orochi_py/*.hpp"))
    assert len(headers) > 20
    units = [tmp_path / f"{header.stem}.cpp" for header in headers]
    for unit in units:
        unit.write_text(f"#include <orochi_py/{unit.stem}.hpp>\n")
    run_outside(tmp_path, *CXX, "-fsyntax-only", f"-I{PACKAGE}/include", PYTHON_HEADERS, *units)


def test_the_cpp_example(tmp_path):
    cmake_dir = run_outside(tmp_path, sys.executable, "-m", "orochi_py", "--cmake-dir").stdout.strip()
    build_example("cpp", tmp_path, f"-Dorochi_py_DIR={cmake_dir}", f"-DCMAKE_CXX_FLAGS={WARNINGS}")
    assert run_outside(tmp_path, "./axpy").stdout == "axpy on cpu:0 is right\n"
    refused = run_outside(tmp_path, "env", "OROCHI_BACKEND=abacus", "./axpy", check=False)
    assert refused.returncode == 1
    assert "abacus" in refused.stderr


@pytest.mark.parametrize("imports", ["scaling, orochi_py as oro", "orochi_py as oro, scaling"])
def test_an_extension_shares_the_registry_in_either_import_order(scaling, imports):
    result = run_script(
        scaling,
        f"""
        import {imports}
        assert scaling.current_context() is None
        for context in oro.device().primary_context, oro.device().create_context():
            with context:
                assert scaling.current_context() is oro.current_context() is context
            assert scaling.new_stream(context).context is context
        """,
    )
    assert result.stderr == ""


def test_streams_and_buffers_cross_both_ways_and_are_freed(scaling):
    run_script(
        scaling,
        """
        import numpy as np, orochi_py as oro, scaling
        values = np.arange(600, dtype=np.float32).reshape(20, 30)
        for stream in None, oro.Stream(), scaling.new_stream():
            result = scaling.scaled(oro.to_device(values), 3, stream)
            assert type(result) is oro.Buffer
            np.testing.assert_array_equal(result.numpy(), 3 * values)
        assert type(stream) is oro.Stream

        # The stream itself arrives: its capture takes the launch.
        source = oro.to_device(values)
        with stream.capture() as graph:
            result = scaling.scaled(source, 2, stream)
        source.fill(5)
        graph.launch(stream)
        assert (result.numpy() == 10).all()

        del source, result, stream, graph
        oro.device().primary_context.synchronize()
        assert oro.live_handles()["buffer"] == oro.live_handles()["stream"] == 0
        """,
    )


def test_the_cores_exceptions_arrive_as_the_packages_own(scaling):
    run_script(
        scaling,
        """
        import orochi_py as oro, pytest, scaling
        context = oro.device().create_context()
        context.close()
        with pytest.raises(oro.ClosedError, match="closed"):
            scaling.new_stream(context)
        with pytest.raises(TypeError, match="expected float32, got int32"):
            scaling.scaled(oro.zeros(4, "int32"), 2)
        with pytest.raises(ValueError, match="contiguous"):
            scaling.scaled(oro.zeros(4, "float32")[::2], 2)
        with pytest.raises(TypeError, match="str"):
            scaling.scaled("text", 2)
        with pytest.raises(TypeError, match="Context"):
            scaling.new_stream(42)
        """,
    )


def import_plain_extension(folder, sdk):
    (folder / "plain.cpp").write_text(PLAIN_EXTENSION)
    (library,) = sdk.glob("lib/*.so")
    options = ["-shared", "-fPIC", f"-I{sdk}/include", PYTHON_HEADERS, f"-Wl,-rpath,{library.parent}"]
    run_outside(folder, *CXX, *options, "plain.cpp", library, "-o", "plain.so")
    return run_script(folder, "import plain", check=False)


@pytest.fixture
def sdk_copy(tmp_path):
    for part in ("include", "lib"):
        shutil.copytree(PACKAGE / part, tmp_path / "sdk" / part)
    return tmp_path / "sdk"


def replace_bytes(file, old, new):
    content = file.read_bytes()
    assert old.encode() in content
    file.write_bytes(content.replace(old.encode(), new.encode()))


def test_an_extension_needs_no_binder(tmp_path):
    result = import_plain_extension(tmp_path, PACKAGE)
    assert (result.returncode, result.stderr) == (0, "")


def test_headers_of_another_release_are_an_import_error(tmp_path, sdk_copy):
    replace_bytes(sdk_copy / "include/orochi_py/version.hpp", oro.__version__, "99.0.0")
    said = import_plain_extension(tmp_path, sdk_copy).stderr
    assert "ImportError: this extension was built against orochi_py 99.0.0" in said
    assert f"{oro.__version__} is installed" in said


def test_a_library_of_another_release_is_an_import_error(tmp_path, sdk_copy):
    other = re.sub(r"\d", "9", oro.__version__)
    replace_bytes(sdk_copy / "lib/liborochi_py.so", f"{oro.__version__}\0", f"{other}\0")
    said = import_plain_extension(tmp_path, sdk_copy).stderr
    assert f"ImportError: orochi_py {oro.__version__} found liborochi_py {other}" in said


def test_a_second_copy_of_the_library_is_an_import_error(tmp_path, sdk_copy):
    # Under its own name the loader would take the copy for the original.
    library = (sdk_copy / "lib/liborochi_py.so").rename(sdk_copy / "lib/liborochi_xx.so")
    replace_bytes(library, "liborochi_py.so", library.name)
    said = import_plain_extension(tmp_path, sdk_copy).stderr
    assert "ImportError: this extension uses another copy of liborochi_py" in said
