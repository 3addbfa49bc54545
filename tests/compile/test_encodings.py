"""Source files compile as the clean file does, however they were saved."""

import codecs

import pytest

import orochi_py as oro

TEXT = "// café\n#define TWICE(x) \\\n  (2 * (x))\n__global__ void k(int* p) { *p = TWICE(__LINE__); }\n"

SAVED = {
    "byte-order mark": codecs.BOM_UTF8 + TEXT.encode(),
    "CRLF": TEXT.replace("\n", "\r\n").encode(),
    "CR": TEXT.replace("\n", "\r").encode(),
    "Latin-1": TEXT.encode("latin-1"),
    "UTF-16 LE": codecs.BOM_UTF16_LE + TEXT.replace("\n", "\r\n").encode("utf-16-le"),
    "UTF-16 BE": codecs.BOM_UTF16_BE + TEXT.encode("utf-16-be"),
    "UTF-16 with no mark": TEXT.encode("utf-16-le"),
    "UTF-32": TEXT.encode("utf-32"),
}


def compiles_anew(program, target):
    before = oro.cache_info().compilations
    program.compile(target)
    return oro.cache_info().compilations > before


@pytest.mark.parametrize("is_header", [False, True])
@pytest.mark.parametrize("how", SAVED)
def test_a_file_is_the_same_program_as_the_clean_one(tmp_path, cache, quick, how, is_header):
    main = tmp_path / "mon noyau é.cu"
    main.write_text('#include "k.h"')
    file = tmp_path / "k.h" if is_header else main
    file.write_bytes(TEXT.encode())
    assert compiles_anew(oro.Program.from_file(main), quick)
    file.write_bytes(SAVED[how])
    assert not compiles_anew(oro.Program.from_file(main), quick)


def test_text_in_memory_is_cleaned_too(cache, quick):
    assert compiles_anew(oro.Program(TEXT), quick)
    assert not compiles_anew(oro.Program("\ufeff" + TEXT.replace("\n", "\r\n")), quick)


def test_a_surrogate_pair_is_one_character(tmp_path, quick):
    file = tmp_path / "k.cu"
    file.write_text('static_assert(sizeof("😀") == 5, "");\n__global__ void k() {}', encoding="utf-16")
    assert oro.Program.from_file(file).compile(quick) == ""


def test_a_nul_byte_is_refused_with_its_line():
    with pytest.raises(ValueError, match="line 2 holds a NUL"):
        oro.Program("__global__ void k() {}\n\0 the compiler would stop here")


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(FileNotFoundError, match="absent"):
        oro.Program.from_file(tmp_path / "absent.cu")


def test_utf_8_and_latin_1_may_be_mixed(tmp_path, quick):
    file = tmp_path / "k.cu"
    file.write_bytes(b'static_assert(sizeof("\xc3\xa9 \xe9 \xf4\x90\x80\x80") == 15, ""); // \xc3')
    assert oro.Program.from_file(file).compile(quick) == ""


def test_half_a_surrogate_pair_costs_only_itself(tmp_path, quick):
    file = tmp_path / "k.cu"
    file.write_bytes("// \ud83d\n__global__ void k() {}".encode("utf-16", "surrogatepass"))
    assert oro.Program.from_file(file).kernel_names(target=quick) == ["k"]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (TEXT.encode("utf-16") + b"\n", "UTF-16LE.*odd number of bytes"),
        (TEXT.encode("utf-32-be"), "NUL byte"),
    ],
)
def test_an_unclear_encoding_is_refused_with_the_remedy(tmp_path, data, cause):
    (tmp_path / "k.cu").write_bytes(data)
    with pytest.raises(ValueError, match=rf"k\.cu .*{cause}.*ave it as UTF-8"):
        oro.Program.from_file(tmp_path / "k.cu")
