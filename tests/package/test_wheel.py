"""What the sdist, and the wheel that `make setup` builds from it, hold."""

import json
import re
import sys
import tarfile
import zipfile

import pytest

from support.packages import distribution
from support.process import ROOT, run_command

SYSTEM_LIBRARIES = r"(libc|libm|libdl|librt|libpthread|libgcc_s|libstdc\+\+|ld-linux.*)\.so\.\d"


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    with zipfile.ZipFile(distribution("*.whl")) as wheel:
        wheel.extractall(folder)
    return folder


@pytest.fixture(scope="module")
def core(unpacked):
    return unpacked / "orochi_py/lib/liborochi_py.so"


@pytest.fixture(scope="module")
def module(unpacked):
    (found,) = unpacked.glob("orochi_py/_core.*.so")
    return found


def dynamic_entries(library, tag):
    return re.findall(
        rf"\({tag}\).*\[(.*)\]", run_command("readelf", "--dynamic", library, LC_ALL="C").stdout
    )


def exported_symbols(library):
    return run_command("nm", "--dynamic", "--defined-only", "--format=posix", library).stdout.splitlines()


def files_under(folder):
    return {str(file.relative_to(folder)) for file in folder.rglob("*") if file.is_file()}


def test_the_wheel_holds_the_package_and_the_sdk_and_nothing_else(unpacked, module):
    expected = {name for name in files_under(ROOT / "orochi_py") if not name.endswith(".pyc")}
    expected |= {f"include/{name}" for name in files_under(ROOT / "cpp/include")}
    expected |= {f"lib/cmake/orochi_py/orochi_pyConfig{end}.cmake" for end in ("", "-release", "Version")}
    expected |= {"lib/liborochi_py.so", "lib/orochi-compiler", module.name, "py.typed", "_core.pyi"}
    assert files_under(unpacked / "orochi_py") == expected
    assert [top.name for top in unpacked.iterdir() if top.suffix != ".dist-info"] == ["orochi_py"]


def test_no_vendor_library_is_linked(core, module):
    def others(library):
        return [
            name for name in dynamic_entries(library, "NEEDED") if not re.fullmatch(SYSTEM_LIBRARIES, name)
        ]

    assert others(core) == []
    assert others(module) == ["liborochi_py.so"]


def test_no_library_looks_outside_the_wheel(core, module):
    assert dynamic_entries(core, "R(?:UN)?PATH") == []
    assert dynamic_entries(module, "R(?:UN)?PATH") == ["$ORIGIN/lib"]


def test_only_our_own_symbols_are_exported(core, module):
    assert [line.split()[0] for line in exported_symbols(module)] == ["PyInit__core"]
    symbols = exported_symbols(core)
    assert symbols
    assert [line for line in symbols if not re.match(r"_Z(T[ISV])?NK?3oro", line)] == []
    assert [line for line in symbols if re.match(r"\w*3oro(8backends|7compile)", line)] == []


def test_the_libraries_know_nothing_of_the_stand_ins(core, module):
    assert b"standin" not in core.read_bytes() + module.read_bytes()


def test_auditwheel_finds_it_fit_for_manylinux():
    shown = run_command(sys.executable, "-m", "auditwheel", "show", "--json", distribution("*.whl"))
    report = json.loads(shown.stdout)
    assert report["overall_tag"].startswith("manylinux_")
    # A repair copies in and renames only what is listed here.
    assert not report["external_libs"]


def test_the_sdist_holds_sources_only():
    with tarfile.open(distribution("*.tar.gz")) as sdist:
        names = [name.partition("/")[2] for name in sdist.getnames()]
    assert {"PKG-INFO", "Makefile", "CMakeLists.txt", "tests/run.py"} <= set(names)
    assert [name for name in names if re.search(r"^build/|\.(so|o|a|pyc|whl)$", name)] == []
