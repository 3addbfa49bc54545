"""The disk cache: what it is keyed on, and what it survives."""

import os
import resource
import stat
import subprocess
import sys

import pytest

import orochi_py as oro

TEXT = "__global__ void k(int* p) { *p = 1; }"

CHILD = """
import sys
import orochi_py as oro
oro.Program(sys.argv[1]).kernel("k", target=sys.argv[2])
maps = open("/proc/self/maps").read()
print(oro.cache_info().compilations, "libnvrtc" in maps or "libamd_comgr" in maps)
"""


def start_child(target, **settings):
    command = [sys.executable, "-c", CHILD, TEXT, target]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **settings)


def finish(child):
    """How many times it compiled, and whether it loaded a GPU compiler."""
    output = child.communicate(timeout=120)[0].split()
    assert child.returncode == 0
    return int(output[0]), output[1] == "True"


@pytest.fixture
def compiles(cache, quick):
    """Builds a new Program, and tells whether the compiler had to run."""

    def build(text=TEXT, target=quick, **settings):
        before = oro.cache_info().compilations
        oro.Program(text, **settings).kernel("k", target=target)
        return oro.cache_info().compilations > before

    return build


@pytest.fixture
def entry(cache, compiles):
    assert compiles()
    (file,) = cache.iterdir()
    return file


def test_a_second_process_compiles_nothing_and_loads_no_compiler(cache, target):
    assert finish(start_child(target))[0] == 1
    assert finish(start_child(target)) == (0, False)


def test_info_counts_entries_and_hits(cache, compiles, entry):
    hits = oro.cache_info().hits
    assert not compiles()
    info = oro.cache_info()
    assert (str(info.directory), info.entries, info.bytes) == (str(cache), 1, entry.stat().st_size)
    assert (info.hits, info.limit) == (hits + 1, 2**30)


@pytest.mark.parametrize(
    "change",
    [
        {"text": TEXT + " "},
        {"options": ["-O1"]},
        {"defines": {"A": "1"}},
        {"headers": {"a.h": ""}},
        {"instantiate": ["k"]},
    ],
    ids=lambda change: next(iter(change)),
)
def test_each_input_is_in_the_key(compiles, entry, change):
    assert compiles(**change)
    assert not compiles(**change)
    assert not compiles()


def test_the_target_is_in_the_key(compiles, need):
    assert compiles(target=need("sm_90"))
    assert compiles(target="sm_80")


def test_a_header_of_a_header_is_in_the_key(tmp_path, compiles):
    (tmp_path / "outer.h").write_text('#include "inner.h"')
    settings = {"text": '#include "outer.h"\n' + TEXT, "include_dirs": [tmp_path]}
    for value, is_new in [(1, True), (2, True), (1, False)]:
        (tmp_path / "inner.h").write_text(f"enum {{ value = {value} }};")
        os.utime(tmp_path / "inner.h", (0, 0))
        assert compiles(**settings) == is_new


def test_the_compiler_is_in_the_key(tmp_path, cache, need):
    oro.Program(TEXT + "// loads the library").compile(need("sm_90"))
    with open("/proc/self/maps") as maps:
        library = next(line.split()[-1] for line in maps if "/libnvrtc.so" in line)
    (tmp_path / "libnvrtc.so").symlink_to(library)
    assert finish(start_child("sm_90"))[0] == 1
    environment = {**os.environ, "OROCHI_NVRTC_LIBRARY": str(tmp_path / "libnvrtc.so")}
    assert finish(start_child("sm_90", env=environment))[0] == 1


@pytest.mark.parametrize("variable", ["CPATH", "CPLUS_INCLUDE_PATH"])
def test_where_the_host_compiler_finds_headers_is_in_the_key(tmp_path, cache, variable):
    assert finish(start_child("cpu"))[0] == 1
    assert finish(start_child("cpu", env={**os.environ, variable: str(tmp_path)}))[0] == 1


def test_a_binary_for_this_processor_alone_is_not_cached(compiles):
    assert compiles(target="cpu", options=["-march=native"])
    assert oro.cache_info().entries == 0


@pytest.mark.parametrize(
    "damage",
    [
        lambda _: b"",
        lambda data: data[:-1],
        lambda data: data + b"x",
        lambda data: data[:999] + data[:998:-1],
    ],
    ids=["empty", "truncated", "longer", "altered"],
)
def test_a_damaged_entry_is_replaced(compiles, entry, damage):
    entry.write_bytes(damage(entry.read_bytes()))
    assert compiles()
    assert not compiles()


def test_an_entry_under_another_key_is_not_used(cache, compiles, entry):
    assert compiles(TEXT + " ")
    (other,) = set(cache.iterdir()) - {entry}
    other.replace(entry)
    assert compiles()


def test_the_folder_and_its_entries_are_private(cache, entry):
    assert stat.S_IMODE(cache.stat().st_mode) == 0o700
    assert stat.S_IMODE(entry.stat().st_mode) == 0o600


@pytest.mark.parametrize("mode", [0o770, 0o1777])
def test_a_folder_that_others_can_write_is_not_used(cache, compiles, entry, mode):
    cache.chmod(mode)
    assert compiles()
    assert compiles(TEXT + " ")
    assert list(cache.iterdir()) == [entry]


def test_an_entry_that_others_can_write_is_replaced(compiles, entry):
    entry.chmod(0o666)
    assert compiles()
    assert not compiles()


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
@pytest.mark.parametrize("whole_folder", [False, True])
def test_what_another_user_owns_is_not_used(cache, compiles, entry, whole_folder):
    os.chown(cache if whole_folder else entry, 12345, -1)
    assert compiles()


def test_a_link_is_neither_followed_nor_written_through(tmp_path, compiles, entry):
    elsewhere = entry.replace(tmp_path / "elsewhere")
    entry.symlink_to(elsewhere)
    assert compiles()
    assert not entry.is_symlink()


def test_the_least_recently_used_entries_go_and_nothing_else(cache, compiles, entry, monkeypatch):
    (cache / "notes.txt").write_bytes(bytes(10**6))
    monkeypatch.setenv("OROCHI_CACHE_LIMIT", str(entry.stat().st_size * 5 // 2))
    assert compiles(TEXT + " ")
    for file in cache.iterdir():
        os.utime(file, (0, 1000 if file == entry else 2000))
    assert not compiles()
    assert compiles(TEXT + "  ")
    assert oro.cache_info().entries == 2
    assert not compiles()
    assert compiles(TEXT + " ")
    assert (cache / "notes.txt").exists()


def test_what_a_killed_writer_left_is_swept_in_time(compiles, entry):
    old, fresh = (entry.with_name(f"{entry.name}.part-{number}") for number in (1, 2))
    old.touch()
    fresh.touch()
    os.utime(old, (0, 0))
    assert compiles(TEXT + " ")
    assert (old.exists(), fresh.exists()) == (False, True)


def test_clearing_removes_only_entries(cache, compiles, entry):
    strangers = {cache / "notes.txt", cache / "mine.orochi-cache", cache / ("0" * 64)}
    for file in strangers:
        file.touch()
    oro.clear_cache()
    assert set(cache.iterdir()) == strangers
    assert compiles()


def test_a_limit_of_zero_turns_it_off(cache, compiles, monkeypatch):
    monkeypatch.setenv("OROCHI_CACHE_LIMIT", "0")
    assert compiles()
    assert compiles()
    assert not cache.exists()


def test_a_bad_limit_is_named(compiles, monkeypatch):
    monkeypatch.setenv("OROCHI_CACHE_LIMIT", "1GB")
    with pytest.raises(ValueError, match="OROCHI_CACHE_LIMIT"):
        compiles()


def test_the_default_folder(tmp_path, monkeypatch):
    monkeypatch.delenv("OROCHI_CACHE_DIR", raising=False)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("XDG_CACHE_HOME", "relative, so ignored")
    assert str(oro.cache_info().directory) == str(tmp_path / ".cache/orochi_py")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "xdg"))
    assert str(oro.cache_info().directory) == str(tmp_path / "xdg/orochi_py")


def test_a_folder_that_cannot_be_made_costs_only_the_caching(cache, compiles):
    cache.write_text("a file is in the way")
    assert compiles()
    assert compiles()


def test_a_read_only_folder_is_still_read(cache, compiles, entry):
    cache.chmod(0o500)
    assert not compiles()
    assert compiles(TEXT + " ")


def test_a_write_that_fails_costs_only_the_caching(cache, need):
    def fill_the_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    environment = {**os.environ, "PYTHONDONTWRITEBYTECODE": "1"}
    need("sm_90")
    oro.clear_cache()
    assert finish(start_child("sm_90", preexec_fn=fill_the_disk, env=environment))[0] == 1
    assert list(cache.iterdir()) == []


def test_many_processes_start_cold_together(cache, quick, compiles):
    for child in [start_child(quick) for _ in range(6)]:
        finish(child)
    assert len(list(cache.iterdir())) == 1
    assert not compiles()


@pytest.mark.parametrize("is_asked_for", [False, True])
def test_an_entry_larger_than_the_cache_costs_only_itself(cache, compiles, entry, monkeypatch, is_asked_for):
    assert compiles(TEXT + " ")
    (other,) = set(cache.iterdir()) - {entry}
    monkeypatch.setenv("OROCHI_CACHE_LIMIT", str(1 << 20))
    os.truncate(other, 1 << 29)
    assert compiles(TEXT + (" " if is_asked_for else "  "))
    assert not compiles()
    assert oro.cache_info().bytes < 1 << 20
