"""Sort, scan, reduce and select, on every back end. See docs/algorithms.md.

Each takes one-dimensional arrays of any library, of integers or floats. It gives new Buffers or `out`, waits
for nothing on the host, and can be captured in a graph.
"""

from ._core import argsort, reduce, scan, select, sort, sort_pairs

__all__ = ["argsort", "reduce", "scan", "select", "sort", "sort_pairs"]
