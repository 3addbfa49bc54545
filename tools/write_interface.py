"""Writes orochi_py/_core.pyi, and the tables of docs/api.md, from the installed extension module.

Signatures, types and docstrings have one source, cpp/python/api. Run this after changing them there. For a
new function or class, first put an empty row or a heading where it belongs in the page.
"""

import ast
import enum
import inspect
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from textwrap import wrap
from types import WrapperDescriptorType
from typing import Any

from orochi_py import _core

ROOT = Path(__file__).resolve().parents[1]
STUB = ROOT / "orochi_py" / "_core.pyi"
REFERENCE = ROOT / "docs" / "api.md"
TYPES = _core._declared_types

# Ruff takes out the imports that are not used.
PREAMBLE = """\
# Written by tools/write_interface.py from cpp/python/api: edit that.
import enum
from collections.abc import Awaitable, Callable, Generator, Iterable, Mapping, Sequence
from types import TracebackType
from typing import Any, Literal, NamedTuple, SupportsIndex, final

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray
from typing_extensions import CapsuleType, Self

from ._types import {aliases}

__version__: str
_bridge: CapsuleType
_declared_types: dict[str, str]
"""


def split(types: str) -> list[str]:
    listed = ast.parse(f"[{types}]", mode="eval").body
    assert isinstance(listed, ast.List)
    return [ast.unparse(one) for one in listed.elts]


def summary(value: object) -> str:
    return " ".join((getattr(value, "__func__", value).__doc__ or "").split())


def parameters(value: object) -> list[str]:
    """As the module spells them, less `self`."""
    text = getattr(value, "__func__", value).__text_signature__  # type: ignore[attr-defined]
    return [one for one in text[1:-1].split(", ") if one not in ("", "self", "$self", "/")]


def quoted(doc: str) -> list[str]:
    return ['"""' + "\n".join(wrap(doc, 96)) + '"""'] if doc else []


def block(head: str, body: list[str]) -> str:
    return head + "".join(f"\n    {line}" for part in body or ["..."] for line in part.splitlines())


def function(name: str, value: object, types: str, first: list[str], doc: str) -> str:
    taken, result = types.split("->")
    annotations, spelled = split(taken), list(first)
    for parameter in parameters(value):
        if parameter == "*":
            spelled.append(parameter)
        elif annotations:
            word, _, default = parameter.partition("=")
            spelled.append(f"{word}: {annotations.pop(0)}" + (f" = {default}" if default else ""))
        elif parameter != "**kwargs":
            raise ValueError(f"{name} has no type for {parameter}")
    if annotations:
        raise ValueError(f"{name} has more types than parameters")
    if name in ("__getitem__", "__exit__"):
        spelled.append("/")
    return block(f"def {name}({', '.join(spelled)}) ->{result}:", quoted(doc))


def typed_members(cls: type) -> Iterator[tuple[str, Any, str]]:
    for title, types in TYPES.items():
        owner, _, name = title.partition(".")
        if owner == cls.__name__ and name:
            yield name, vars(cls)[name], types


def class_body(cls: type) -> Iterator[str]:
    if cls.__name__ in TYPES:
        yield function("__new__", cls, TYPES[cls.__name__], ["cls"], "")
    for name, value, types in typed_members(cls):
        doc = "" if isinstance(value, WrapperDescriptorType) else summary(value)
        if isinstance(value, staticmethod):
            yield "@staticmethod\n" + function(name, value, types, [], doc)
        elif "->" in types:
            yield function(name, value, types, ["self"], doc)
        else:
            read, *written = split(types)
            yield "@property\n" + block(f"def {name}(self) -> {read}:", quoted(doc))
            yield from (f"@{name}.setter\ndef {name}(self, value: {one}) -> None: ..." for one in written)


def class_stub(name: str, cls: Any) -> str:
    if issubclass(cls, enum.Enum):
        head = f"class {name}(enum.{cls.__base__.__name__}):"
        body = [f"{member} = {value.value}" for member, value in cls.__members__.items()]
    elif issubclass(cls, tuple):
        head = f"class {name}(NamedTuple):"
        fields = cls._fields
        body = [f"{field}: {one}" for field, one in zip(fields, split(TYPES[name]), strict=True)]
    elif issubclass(cls, Exception):
        head = f"class {name}({', '.join(base.__name__ for base in cls.__bases__)}):"
        body = [f"{key}: {type(value).__name__}" for key, value in vars(cls).items() if key[0] != "_"]
    else:
        head, body = f"@final\nclass {name}:", list(class_body(cls))
    return block(head, quoted(summary(cls)) + body)


def ruff(*arguments: str, text: str) -> str:
    command = [sys.executable, "-m", "ruff", *arguments, "--quiet", "--stdin-filename", str(STUB)]
    return subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, check=True, cwd=ROOT).stdout


def stub() -> str:
    aliases = re.findall(
        r"^(\w+)(?:: TypeAlias| = TypeVar)", STUB.with_name("_types.pyi").read_text(), re.MULTILINE
    )
    parts = [PREAMBLE.format(aliases=", ".join(aliases))]
    for name, value in vars(_core).items():
        if inspect.isclass(value):
            parts.append(class_stub(name, value))
        elif inspect.isbuiltin(value):
            parts.append(function(name, value, TYPES[name], [], summary(value)))
    return ruff("format", text=ruff("check", "--fix-only", text="\n\n".join(parts)))


def row(name: str, value: Any) -> str:
    doc = summary(value)
    if inspect.isclass(value):
        if issubclass(value, tuple | enum.Enum):
            names = value.__members__ if issubclass(value, enum.Enum) else vars(value)["_fields"]
            lead = "A named tuple of" if issubclass(value, tuple) else "Its members are"
            doc += f" {lead} {', '.join(f'`{one}`' for one in names)}."
        elif issubclass(value, Exception):
            doc += f" Derives from {', '.join(f'`{base.__name__}`' for base in value.__bases__)}."
    elif inspect.isdatadescriptor(value):
        doc += " Can be set." if getattr(value, "fset", None) else ""
    else:
        name += f"({', '.join(parameters(value))})"
    return f"| `{name}` | {doc} |"


def class_section(cls: type) -> str:
    call = f"`{cls.__name__}({', '.join(parameters(cls))})`\n\n" if cls.__name__ in TYPES else ""
    rows = [row(name, value) for name, value, _ in typed_members(cls) if name[0] != "_"]
    table = "\n".join(["| Name | Meaning |", "|---|---|", *rows])
    return f"### `{cls.__name__}`\n\n{call}{summary(cls)}\n\n{table}\n\n"


def reference() -> str:
    def rewritten(section: str) -> str:
        if of_class := re.match(r"### `(\w+)`\n", section):
            return class_section(getattr(_core, of_class[1]))
        return re.sub(
            r"^\| `(\w+)(\(.*\))?` \|.*",
            lambda found: row(found[1], getattr(_core, found[1])),
            section,
            flags=re.MULTILINE,
        )

    sections = re.split(r"^(?=#)", REFERENCE.read_text(), flags=re.MULTILINE)
    return "".join(map(rewritten, sections)).rstrip() + "\n"


if __name__ == "__main__":
    STUB.write_text(stub())
    REFERENCE.write_text(reference())
