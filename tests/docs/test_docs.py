"""Runs the Python of the README and the docs, a page to a process, and follows their relative links.

A comment after a `print` is the line that it must print.
"""

import re
import sys

import pytest

import orochi_py as oro
from support.layers import LAYER, missing_layer
from support.process import ROOT, run_command

MANUAL = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
PAGES = sorted({*MANUAL, *ROOT.glob("*.md"), *(ROOT / "examples").rglob("*.md")})

# A block may need "gpu", a real one; "jax", which knows no stand-in; or a member of Feature.
BLOCK = re.compile(
    r"^(<!-- needs: (?P<needs>\w+) -->\n+)?```python\n(?P<code>.*?)^```", re.MULTILINE | re.DOTALL
)
PROMISED = re.compile(r"^ *print\([^f].*\) +# (.*)", re.MULTILINE)
FENCED = re.compile(r"^```.*?^```", re.MULTILINE | re.DOTALL)
LACKING = re.compile(
    r"^(ModuleNotFoundError: (?!.*'orochi_py)|orochi_py.BackendUnavailableError).*", re.MULTILINE
)


def name(page):
    return str(page.relative_to(ROOT))


def is_there(need):
    layers = {"gpu": ["gpu"], "jax": ["cpu", "gpu"]}
    return LAYER in layers[need] if need in layers else oro.device().supports(need)


def script(page):
    """The blocks that this layer runs, at their own lines, so that a traceback points into the page."""
    text, code = page.read_text(), ""
    for block in BLOCK.finditer(text):
        if not block["needs"] or is_there(block["needs"]):
            code += "\n" * (text.count("\n", 0, block.start("code")) - code.count("\n")) + block["code"]
    return code


def anchors(page):
    headings = re.findall(r"^#+ (.*)", FENCED.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.runs_kernels
@pytest.mark.parametrize("page", [page for page in MANUAL if BLOCK.search(page.read_text())], ids=name)
def test_the_code_runs(page, tmp_path):
    path = tmp_path / page.name
    path.write_text(script(page))
    result = run_command(sys.executable, path, cwd=tmp_path, check=False)
    if lacking := LACKING.search(result.stderr):
        missing_layer(lacking[0])
    assert result.returncode == 0, result.stderr
    assert set(PROMISED.findall(path.read_text())) <= set(result.stdout.splitlines())


@pytest.mark.parametrize("page", MANUAL, ids=name)
def test_every_block_is_python_and_is_seen(page):
    text = page.read_text()
    blocks = [block["code"] for block in BLOCK.finditer(text)]
    assert len(blocks) == len(re.findall(r"^\s*```py", text, re.MULTILINE))
    for code in blocks:
        compile(code, page, "exec")


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_relative_links_lead_somewhere(page):
    def is_broken(link):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        return not target.exists() or (anchor and target.suffix == ".md" and anchor not in anchors(target))

    prose = re.sub(r"`[^`\n]*`", "code", FENCED.sub("", page.read_text()))
    assert [link for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", prose) if is_broken(link)] == []
