"""C = alpha A B with CLBlast: sgemm.py CASE.npz B.npy. It knows nothing of cody."""
import ctypes
import sys
from ctypes import byref, c_float, c_size_t

import numpy as np

from cl_host import Device, call

ROW_MAJOR, NOT_TRANSPOSED = 101, 111


def sgemm(a, b, alpha):
    device = Device()
    (m, k), n = a.shape, b.shape[1]
    c = np.zeros((m, n), np.float32)
    at_a, at_b, at_c = ((device.upload(matrix), c_size_t(0), c_size_t(matrix.shape[1]))
                        for matrix in (a, b, c))
    call(ctypes.CDLL("libclblast.so.1").CLBlastSgemm, ROW_MAJOR, NOT_TRANSPOSED, NOT_TRANSPOSED,
         *map(c_size_t, (m, n, k)), c_float(alpha), *at_a, *at_b, c_float(0), *at_c,
         byref(device.queue), None)
    return device.read(at_c[0], c)


if __name__ == "__main__":
    case = np.load(sys.argv[1])
    print(sgemm(case["a"], np.load(sys.argv[2]), float(case["alpha"])).sum())
