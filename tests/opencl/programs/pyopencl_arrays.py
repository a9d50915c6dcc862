"""Usage: SEED OUTPUT.npz. pyopencl's arrays, scans and reductions."""
import sys

import numpy as np
import pyopencl as cl
import pyopencl.array as arrays
from pyopencl import clmath
from pyopencl.scan import InclusiveScanKernel

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
random = np.random.default_rng(int(sys.argv[1]))
x, y = (arrays.to_device(queue, random.random(5000, np.float32)) for _ in "xy")
counts = arrays.to_device(queue, random.integers(0, 100, 5000, np.int32))
results = {
    "mixed": clmath.sqrt(x * y + np.float32(2)) - x,
    "chosen": arrays.if_positive(x - y, x, y)[100:4000],
    "sum": arrays.sum(counts),
    "dot": arrays.dot(x, y),
    "most": arrays.max(x),
    "scan": InclusiveScanKernel(context, np.int32, "a + b", "0")(counts.copy()),
}
np.savez(sys.argv[2], **{name: result.get() for name, result in results.items()})
