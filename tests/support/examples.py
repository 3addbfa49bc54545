"""The examples as modules. Each is run once, since an op cannot be registered twice."""

import functools
import importlib.util
import sys

from support.process import ROOT


@functools.cache
def load(name):
    spec = importlib.util.spec_from_file_location(name, ROOT / "examples" / f"{name}.py")
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
