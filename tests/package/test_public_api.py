"""The public names: listed, typed, documented, and shown usefully.

After adding one, run this file as a script to write public_api.txt again.
"""

import enum
import inspect
import re
import runpy
import sys
from pathlib import Path

import numpy as np

import orochi_py as oro

HERE = Path(__file__).resolve().parent
LISTING = HERE / "public_api.txt"
PROTOCOLS = re.compile(r"__(array|await|bool|call|cuda_\w+|dlpack\w*|enter|exit|getitem|len)__")


def signature(value):
    """As the extension module spells it, less `self`; None for what cannot be called."""
    text = getattr(getattr(value, "__func__", value), "__text_signature__", None)
    return text and re.sub(r"^\(\$?self(, /)?(, )?", "(", text)


def members(cls):
    """What a class of ours adds to its bases, by name."""
    if issubclass(cls, enum.Enum):
        return dict(cls.__members__)
    own = vars(cls).items()
    return {name: value for name, value in own if not name.startswith("_") or PROTOCOLS.fullmatch(name)}


def public():
    """Each public name, with what it stands for."""
    for name in sorted(oro.__all__):
        value = getattr(oro, name)
        yield name, value
        if inspect.isclass(value):
            yield from ((f"{name}.{inner}", member) for inner, member in sorted(members(value).items()))
        elif inspect.ismodule(value):
            yield from ((f"{name}.{inner}", getattr(value, inner)) for inner in value.__all__)


def line(name, value):
    if isinstance(value, enum.Enum):
        return f"{name} = {value.value}" if isinstance(value, int) else name
    if isinstance(value, property):
        return name + (" (settable)" if value.fset else "")
    if not inspect.isclass(value):
        return name + (signature(value) or "")
    if issubclass(value, tuple):
        return f"{name}: tuple of {', '.join(value._fields)}"
    if value.__bases__ != (object,):
        return f"{name}: {', '.join(base.__name__ for base in value.__bases__)}"
    return name + (signature(value) or "")


def listing():
    return [line(name, value) for name, value in public()]


def test_the_listing_is_complete():
    listed, actual = set(LISTING.read_text().splitlines()), set(listing())
    assert sorted(listed - actual) == [], "a public name or signature, once released, is kept"
    assert sorted(actual - listed) == [], f"run {Path(__file__).name} as a script to list these"


def test_everything_public_is_exported():
    def visible(module):
        items = vars(module).items()
        return {name for name, value in items if not name.startswith("_") and not inspect.ismodule(value)}

    assert visible(oro) == set(oro.__all__) - {"__version__", "algorithms"}
    assert visible(oro._core) <= visible(oro) | set(oro.algorithms.__all__)


def test_every_name_has_a_docstring():
    def needs_one(name, value):
        return "__" not in name and (
            callable(value) or isinstance(value, property | type(oro.PointerInfo.kind))
        )

    names = [(name, getattr(value, "__func__", value)) for name, value in public()]
    assert [name for name, value in names if needs_one(name, value) and not value.__doc__] == []


def test_the_reference_names_everything():
    page = (HERE.parents[1] / "docs" / "api.md").read_text()
    sections = {text.partition("\n")[0].strip("` "): text for text in page.split("\n### ")}

    def is_named(name):
        owner, _, member = name.removeprefix("algorithms.").rpartition(".")
        rows = "".join(re.findall(rf"^\| `{owner}[`(].*", page, re.MULTILINE))
        return re.search(rf"`{member}[`(]", sections.get(owner, rows) if owner else page)

    assert [name for name, _ in public() if "__" not in name and not is_named(name)] == []


def test_the_stub_and_the_reference_are_what_the_bindings_give():
    tool = runpy.run_path(str(HERE.parents[1] / "tools" / "write_interface.py"))
    assert tool["STUB"].read_text() == tool["stub"](), "run tools/write_interface.py"
    assert tool["REFERENCE"].read_text() == tool["reference"](), "run tools/write_interface.py"


def test_the_stubs_match_the_module(tmp_path):
    from support.process import run_command

    allowlist = HERE / "stubtest_allowlist.txt"
    run_command(
        sys.executable, "-m", "mypy.stubtest", "orochi_py._core", "--allowlist", allowlist, cwd=tmp_path
    )


def test_every_object_has_a_useful_repr():
    context, stream = oro.device().primary_context, oro.Stream()
    kernel = oro.Program("__global__ void scale(float* x) {}", name="mine.cu").kernel("scale")
    array = oro.TextureArray((2, 3), np.float32)
    with stream.capture() as graph:
        pass
    expected = [
        (oro.backend(), "cpu"),
        (oro.device(), oro.device().name),
        (context, f"primary {context.handle:#x} on cpu:0"),
        (context.memory_info(), "free="),
        (oro.pointer_info(0), "UNREGISTERED"),
        (oro.resolve_pointer(oro.empty(1, np.int8)), "address="),
        (oro.empty((2, 3), np.int8), "(2, 3) int8, device memory on cpu:0"),
        (oro.memory_stats(), "reserved="),
        (oro.MemoryPool(), "on cpu:0"),
        (oro.MemoryPool().usage(), "used=0"),
        (oro.VirtualMemory(1), "bytes mapped"),
        (array, "(2, 3) float32"),
        (oro.Texture(array), "on cpu:0"),
        (stream, f"{stream.handle:#x} on cpu:0"),
        (oro.Event(), "on cpu:0"),
        (graph, "on cpu:0"),
        (kernel.program, "mine.cu"),
        (kernel, "scale of mine.cu"),
        (kernel.parameters[0], "pointer"),
        (kernel.suggest_block(), "block="),
        (kernel[2, (3, 4)], "scale[(2, 1, 1), (3, 4, 1)]"),
        (oro.cache_info(), "directory="),
        (oro.benchmark(lambda: None), "median_ms="),
        (oro.annotate("step"), "step"),
    ]
    for value, text in expected:
        assert type(value).__name__ in repr(value) and text in repr(value)
        if hasattr(value, "close") and value is not context:
            value.close()
            assert "closed" in repr(value)

    classes = {value for _, value in public() if inspect.isclass(value)}
    unseen = {cls for cls in classes if not issubclass(cls, Exception | enum.Enum)}
    unseen -= {type(value) for value, _ in expected}
    assert unseen == {oro.SharedBuffer, oro.SharedEvent}  # The cpu back end cannot make these.
    assert all("__repr__" in vars(cls) for cls in (*unseen, type(oro.Stream().capture())))


if __name__ == "__main__":
    LISTING.write_text("\n".join(listing()) + "\n")
