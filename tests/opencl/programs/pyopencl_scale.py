"""Usage: SEED OUTPUT.npz. A kernel whose scalars come from the data, and from its own results."""
import sys

import numpy as np
import pyopencl as cl

SOURCE = "kernel void scale(global float *x, float by) { x[get_global_id(0)] *= by; }"
context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
x = np.random.default_rng(int(sys.argv[1])).random(1000, np.float32)
memory = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=x)
scale = cl.Program(context, SOURCE).build().scale
for _ in range(2):
    scale(queue, x.shape, None, memory, x.sum())
    cl.enqueue_copy(queue, x, memory)
np.savez(sys.argv[2], x=x)
