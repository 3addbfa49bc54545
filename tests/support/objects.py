"""Objects that take several steps to make."""

import orochi_py as oro


def make_graph():
    stream, buffer = oro.Stream(), oro.empty(4, "i4")
    with stream.capture() as graph:
        buffer.fill(1, stream=stream)
    return graph


def make_virtual_memory(mapped=1, reserved=None, context=None):
    memory = oro.VirtualMemory(reserved or mapped, context=context)
    memory.grow(mapped)
    return memory
