"""Input past a limit is refused before a compiler sees it, and the user's text stays where it is put."""

import os

import pytest

import orochi_py as oro

EMPTY = "__global__ void k() {}"
TWO = "__global__ void first() {}\n/* The second. */\n__global__ void second() {}\n"


def test_a_file_above_the_limit_is_refused_unread(tmp_path):
    file = tmp_path / "huge.cu"
    file.touch()
    os.truncate(file, 1 << 40)
    with pytest.raises(ValueError, match=r"huge\.cu is larger than 256 MiB"):
        oro.Program.from_file(file)


def test_text_above_the_limit_is_refused():
    with pytest.raises(ValueError, match=r"big\.h is larger than 256 MiB"):
        oro.Program(EMPTY, headers={"big.h": bytes((256 << 20) + 1)})


def test_too_many_headers_are_refused():
    headers = {f"{i}.h": "" for i in range(20_000)}
    oro.Program(EMPTY, headers=headers)
    with pytest.raises(ValueError, match="more than 20000 headers"):
        oro.Program(EMPTY, headers=headers | {"last.h": ""})


@pytest.mark.parametrize("brackets", ["()", "{}", "[]"])
def test_deep_nesting_is_refused_with_its_place(cache, target, brackets):
    header = "\n" + brackets[0] * 100_000 + brackets[1] * 100_000
    before = oro.cache_info().compilations
    with pytest.raises(oro.CompileError, match=r"deep\.h:2: error: brackets nest more than 4096"):
        oro.Program('#include "deep.h"', headers={"deep.h": header}).compile(target)
    assert oro.cache_info().compilations == before


def test_brackets_in_the_arms_of_a_condition_do_not_add_up(quick):
    block = "#if 1\nnamespace a {\n#else\nnamespace b {\n#endif\n}\n#define OPEN (\n// (\n"
    assert oro.Program(block * 5000 + EMPTY).kernel_names(target=quick) == ["k"]


@pytest.mark.parametrize(
    "value",
    ["data/*", "/* a */ /*", 'R"(', 'u8R"x()"', "1 \\\f", "1 ??/", '"??/" " /* "', "1' '/*", "it's /*"],
)
@pytest.mark.parametrize("as_option", [False, True])
def test_a_value_that_would_reach_past_its_line_is_refused(value, as_option):
    with pytest.raises(ValueError, match="the value of the define INPUTS"):
        oro.Program(
            TWO, **({"options": [f"-DINPUTS={value}"]} if as_option else {"defines": {"INPUTS": value}})
        )


def test_a_value_may_hold_what_it_closes(target):
    defines = {
        "A": "1 // one",
        "B": "/* two */ 2",
        "C": '"data/*"',
        "D": 'R"(/*")"',
        "E": "1'000",
        "_F": "3 // f",
    }
    text = "static_assert(A + B + E + _F == 1006 && sizeof(C) == 7 && sizeof(D) == 4);\n" + TWO
    assert oro.Program(text, defines=defines).kernel_names(target=target) == ["first", "second"]


@pytest.mark.parametrize(
    "name", ["k<1> // a", "k<1> /*", "k<1>); int x = (0", "k<(1>", "k<1>;", "k<1> \\", "k<(1]>"]
)
def test_an_instance_is_one_name(name):
    with pytest.raises(ValueError, match="instantiate"):
        oro.Program(EMPTY, instantiate=[name])


def test_an_instance_may_hold_brackets(quick):
    name = "k<(1 > 0) + sizeof(char[2]) /* 3 */>"
    program = oro.Program("template <int N> __global__ void k() {}", instantiate=[name])
    assert program.kernel_names(target=quick) == ["k<3>"]


def test_a_name_stays_text(target):
    name = 'a "b" /* c??/'
    program = oro.Program(TWO + "#error here\n", name=name, options=["-std=c++14"])
    with pytest.raises(oro.CompileError, match=r'a "b" /\* c\?\?/[(:]4'):
        program.compile(target)


def test_the_name_of_a_header_that_cannot_be_read_stays_text(tmp_path, quick):
    (tmp_path / "*odd").mkdir()
    (tmp_path / "*odd/binary.h").write_bytes(b"abc\0\0")
    with pytest.raises(oro.CompileError, match=r"\*odd/binary\.h is not source text") as caught:
        oro.Program('#include "binary.h"', include_dirs=[tmp_path / "*odd"]).compile(quick)
    assert "comment" not in caught.value.log


def test_a_mapping_that_changes_while_it_is_read_gives_what_it_held(quick):
    class Tile(int):
        def __str__(self):
            defines.clear()
            return "16"

    defines = {"TILE": Tile(16), "OTHER": 2}
    assert oro.Program("static_assert(TILE + OTHER == 18);", defines=defines).compile(quick) == ""
