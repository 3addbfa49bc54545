"""Headers that come with installed packages."""

import importlib.util
from pathlib import Path

from support.layers import missing_layer


def _holding(header, package, folder):
    spec = importlib.util.find_spec(package)
    for root in spec.submodule_search_locations if spec else ():
        if Path(root, folder, header).exists():
            return Path(root, folder)
    return missing_layer(f"no installed package has {header}")


def nvtx_headers():
    return _holding("nvtx3/nvToolsExt.h", "nvidia", "cu13/include")


def xla_headers():
    return _holding("xla/ffi/api/c_api.h", "jaxlib", "include")
