"""OpenCL plans as docs/formats.md lays them out, with the fields that a JSON plan cannot give."""
import struct

from varint import varints

INPUT, OUTPUT = 1, 3
UINT32 = 12
OPENCL, READ, WRITTEN, BUFFER = 2, 1, 2, 1
CL1_1, FAST_MATH, NO_WARNINGS, WARNINGS_ARE_ERRORS = 1 << 0, 1 << 9, 1 << 10, 1 << 11


def text(words):
    return words.encode() + b"\0"


def fields(*values):
    """Critical fields of varints, numbered from 1. None leaves one out."""
    encoded = {number: varints(*value) for number, value in enumerate(values, 1)
               if value is not None}
    return b"".join(varints(number << 1 | 1, len(value)) + value
                    for number, value in encoded.items()) + b"\0"


def buffer(name, role, element, count):
    return varints(role, element, 1, count) + text(name) + fields()


def kernel(name, source, options=0):
    """`source` is a text, or the number of an earlier kernel."""
    shares = isinstance(source, int)
    return (varints(OPENCL) + text(name) + text("" if shares else source)
            + fields([options] if options else None, [source] if shares else None))


def dispatch(number, groups, local, slices, dimensions=0, offsets=None):
    """Each slice is a buffer's number, an offset, a size and a use, and is one argument."""
    return (text("") + varints(number, *groups, *local, len(slices))
            + b"".join(varints(*each) for each in slices)
            + varints(len(slices), *[BUFFER] * len(slices))
            + fields([dimensions] if dimensions else None, offsets))


def plan(buffers, kernels, dispatches, more_slices=0):
    rest = (varints(len(buffers), len(kernels), len(dispatches))
            + fields(None, None if dispatches else [], [more_slices] if more_slices else None)
            + b"".join([*buffers, *kernels, *dispatches]))
    return b"CODYPLAN" + struct.pack("<II", 2, 16 + len(rest)) + rest


def compile_only(source, options=0):
    return plan([], [kernel("", source, options)], [])
