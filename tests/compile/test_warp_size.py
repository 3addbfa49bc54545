"""What `warp_size=` tells each compiler, what keeps it, and the warning for source that needs it."""

import pickle
import struct
import warnings

import pytest

import orochi_py as oro
from orochi_py._cli import main

EMPTY = "__global__ void k() {}"
VOTES = "__global__ void k(int* p) {\n  *p = __any_sync(0xffffffff, *p);\n}"


def warnings_of(program, *targets):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for target in targets:
            program.compile(target)
    return caught


@pytest.mark.parametrize(
    ("name", "asked", "native"),
    [
        ("sm_90", 32, 32),
        ("gfx942", 32, 64),
        ("gfx942", 64, 64),
        ("gfx1100", 32, 32),
        ("gfx1100", 64, 64),
        ("cpu", 64, 32),
    ],
)
def test_the_compiler_is_told(need, name, asked, native):
    text = f"""
        static_assert(OROCHI_REQUESTED_WARP_SIZE == {asked} && OROCHI_NATIVE_WARP_SIZE == {native}, "");
        #if OROCHI_HIP && defined(__AMDGCN_WAVEFRONT_SIZE__)
        static_assert(__AMDGCN_WAVEFRONT_SIZE__ == {native}, "");
        #endif
        {EMPTY}"""
    assert oro.Program(text, warp_size=asked).kernel_names(target=need(name)) == ["k"]


def test_each_size_has_its_own_cache_entry(cache, quick):
    text = "#ifdef OROCHI_REQUESTED_WARP_SIZE\n#define k asked\n#endif\n" + EMPTY
    assert oro.Program(text).kernel_names(target=quick) == ["k"]
    assert oro.Program(text, warp_size=32).kernel_names(target=quick) == ["asked"]


def test_nvidia_has_no_warps_of_64(need):
    with pytest.raises(oro.UnsupportedError, match=r"sm_90.*warp_size=64.*32 lanes"):
        oro.Program(EMPTY, warp_size=64).compile(need("sm_90"))


def test_an_option_cannot_contradict_it(need):
    with pytest.raises(oro.UnsupportedError, match="contradicts warp_size=64"):
        oro.Program(EMPTY, warp_size=64, options=["-mno-wavefrontsize64"]).compile(need("gfx1100"))


@pytest.mark.parametrize(
    ("value", "error"),
    [(0, ValueError), (16, ValueError), (-32, ValueError), (32.0, TypeError), ("32", TypeError)],
)
def test_other_values_are_refused(value, error):
    with pytest.raises(error, match="warp_size"):
        oro.Program(EMPTY, warp_size=value)


@pytest.mark.parametrize("asked", [None, 32, 64])
def test_files_and_pickles_keep_it(tmp_path, need, asked):
    (tmp_path / "k.cu").write_text(EMPTY)
    program = oro.Program.from_file(tmp_path / "k.cu", warp_size=asked)
    program.save(tmp_path / "k.orochi", [need("cpu")])
    loaded = oro.Program.load(tmp_path / "k.orochi")
    loaded.save(tmp_path / "again.orochi")
    copies = [pickle.loads(pickle.dumps(each)) for each in (program, loaded)]
    for each in (program, loaded, oro.Program.load(tmp_path / "again.orochi"), *copies):
        assert each.warp_size == asked
    first_record = (tmp_path / "k.orochi").read_bytes()[20:36]
    assert (first_record == struct.pack("<IQI", 2**31 + 7, 4, asked or 0)) == (asked is not None)


def test_a_pickle_of_the_first_release_loads(quick):
    program = oro.Program._restore((EMPTY.encode(), b"k.cu", [], {}, [], {}, []))
    assert (program.warp_size, program.kernel_names(target=quick)) == (None, ["k"])


def test_a_program_warns_once_at_the_callers_line(cache, need):
    for _ in ("compiled", "from the cache"):
        (warning,) = warnings_of(oro.Program(VOTES, name="vote.cu"), need("gfx942"), "gfx942", "gfx90a")
        assert (warning.category, warning.filename) == (oro.PortabilityWarning, __file__)
        for part in ("__any_sync at vote.cu:2", "gfx942", "warp_size=32"):
            assert part in str(warning.message)


@pytest.mark.parametrize(
    ("text", "settings", "place"),
    [
        ('#include "a.h"', {"headers": {"a.h": '#include "b.h"', "b.h": VOTES}}, "at b.h:2"),
        (EMPTY, {"defines": {"VOTE": "__ballot_sync"}}, "in the define VOTE"),
        ("// OROCHI_WARP_SIZE\nstruct S { unsigned lane_mask; };" + VOTES, {}, "at program.cu:3"),
    ],
)
def test_a_use_is_found_wherever_it_is(need, text, settings, place):
    (warning,) = warnings_of(oro.Program(text, **settings), need("gfx942"))
    assert place in str(warning.message)


@pytest.mark.parametrize(
    ("text", "settings", "name"),
    [
        (VOTES, {"warp_size": 32}, "gfx942"),
        (VOTES, {"warp_size": 64}, "gfx942"),
        (VOTES, {}, "gfx1100"),
        (VOTES, {}, "sm_90"),
        (VOTES + "constexpr int lanes = OROCHI_WARP_SIZE;", {}, "gfx942"),
        (VOTES + "using mask = orochi::lane_mask;", {}, "gfx942"),
        (
            '/* __ballot */ __device__ char s[] = "__syncwarp"; // __any',
            {"headers": {"b.h": VOTES}},
            "gfx942",
        ),
    ],
)
def test_there_is_no_warning_without_cause(need, text, settings, name):
    assert warnings_of(oro.Program(text, **settings), need(name)) == []


def test_the_warning_can_be_an_error(tmp_path, need):
    with warnings.catch_warnings(), pytest.raises(oro.PortabilityWarning):
        warnings.simplefilter("error", oro.PortabilityWarning)
        oro.Program(VOTES).save(tmp_path / "k.orochi", [need("gfx942")])
    assert not (tmp_path / "k.orochi").exists()


def test_the_command_line_warns_and_takes_the_remedy(tmp_path, need, capsys):
    (tmp_path / "k.cu").write_text(VOTES)
    build = ["build", str(tmp_path / "k.cu"), "--target", need("gfx942"), "-o", str(tmp_path / "k.orochi")]
    with warnings.catch_warnings():
        warnings.simplefilter("always")
        assert main(build) == 0
        assert "orochi-py: PortabilityWarning: " in capsys.readouterr().err
        assert main([*build, "--warp-size", "32"]) == 0
        assert "Warning" not in capsys.readouterr().err
    assert oro.Program.load(tmp_path / "k.orochi").warp_size == 32
