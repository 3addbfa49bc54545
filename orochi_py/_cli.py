"""The command line: info, demo, build and cache."""

import argparse
import io
import json
import sys
import time
import warnings
from collections.abc import Sequence

from . import _core, _locate
from ._core import OrochiError, Program


def _report(problem: object) -> None:
    print(f"orochi-py: {type(problem).__name__}: {problem}", file=sys.stderr)


def _info(options: argparse.Namespace) -> int:
    from . import _info

    report = _info.collect(options.modules)
    print(json.dumps(report, indent=2) if options.json else _info.render(report))
    return 0


def _demo(_options: argparse.Namespace) -> int:
    from . import _demo

    return 0 if _demo.run() else 1


def _build(options: argparse.Namespace) -> int:
    defines = {
        name: value if equals else "1" for name, equals, value in (d.partition("=") for d in options.define)
    }
    program = Program.from_file(
        options.file,
        options=options.option,
        defines=defines,
        include_dirs=options.include_dir,
        instantiate=options.instantiate,
        warp_size=options.warp_size,
        written_for=options.written_for,
    )
    started = time.monotonic()

    def show(target: str, done: int, total: int) -> None:
        print(
            f"[{done + 1}/{total}] compiling for {target} ({time.monotonic() - started:.1f} s)",
            file=sys.stderr,
        )

    targets = [target for given in options.target for target in given.split(",")]
    with warnings.catch_warnings():
        # A line of this file would tell the user nothing.
        warnings.showwarning = lambda message, *_: _report(message)
        program.save(options.output, targets, progress=show)
    for target in program.targets:
        if log := program.compile(target).strip():
            print(f"{target}: {log}", file=sys.stderr)
    kernels = program.kernel_names(target=targets[0])
    print(f"wrote {options.output} for {', '.join(program.targets)}; kernels: {', '.join(kernels) or 'none'}")
    return 0


def _cache(options: argparse.Namespace) -> int:
    if options.clear:
        entries = _core.cache_info().entries
        _core.clear_cache()
        print(f"removed {entries - _core.cache_info().entries} entries")
    info = _core.cache_info()
    print(
        f"{info.directory}: {info.entries} entries, {info.bytes / 2**20:.1f} of {info.limit / 2**20:.0f} MiB"
    )
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="orochi-py", description="One API for NVIDIA and AMD GPUs.")
    parser.add_argument("--version", action="version", version=f"orochi_py {_core.__version__}")
    parser.add_argument("--cmake-dir", action="store_true", help="print the folder of the CMake package")
    commands = parser.add_subparsers(title="commands")

    info = commands.add_parser("info", help="what was found and loaded, and what to do about each problem")
    info.add_argument("--json", action="store_true", help="print it as JSON")
    info.add_argument(
        "--import",
        dest="modules",
        nargs="+",
        action="extend",
        default=[],
        metavar="MODULE",
        help="import these too, as in torch, to see if they load a second copy of a runtime",
    )
    info.set_defaults(run=_info)

    commands.add_parser("demo", help="run a kernel and check it against NumPy").set_defaults(run=_demo)

    build = commands.add_parser("build", help="compile a source file for several targets, with no GPU")
    build.add_argument("file", help="CUDA-style C++ source")
    build.add_argument(
        "--target",
        required=True,
        nargs="+",
        action="extend",
        metavar="ARCH",
        help="such as sm_90, gfx942 or cpu",
    )
    build.add_argument("-o", "--output", required=True, metavar="OUT", help="the file for Program.load")
    for flags, metavar, text in (
        (("-D", "--define"), "NAME[=VALUE]", "define a macro"),
        (("-I", "--include-dir"), "DIR", "look for headers there"),
        (("--instantiate",), "NAME", "a template kernel, as in 'fill<double>'"),
        (("--option",), "OPTION", "a compiler option, as in --option=--use_fast_math"),
    ):
        build.add_argument(*flags, action="append", default=[], metavar=metavar, help=text)
    build.add_argument(
        "--warp-size",
        type=int,
        choices=(32, 64),
        help="the lanes of a warp; 32 for source written for NVIDIA",
    )
    build.add_argument("--written-for", metavar="ARCH", help="such as sm_80: off NVIDIA, define its macros")
    build.set_defaults(run=_build)

    cache = commands.add_parser("cache", help="show the cache of compiled kernels")
    cache.add_argument("--clear", action="store_true", help="remove its entries")
    cache.set_defaults(run=_cache)
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    """Runs a command, and gives its exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A path or a variable need not be text.
        sys.stdout.reconfigure(errors="backslashreplace")
    parser = _parser()
    options = parser.parse_args(arguments)
    if options.cmake_dir:
        print(_locate.cmake_dir())
        return 0
    if "run" not in options:
        parser.print_help(sys.stderr)
        return 2
    try:
        return int(options.run(options))
    except (OrochiError, OSError, ValueError, IndexError, Warning) as error:
        _report(error)
        return 1
