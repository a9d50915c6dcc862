"""Calls Debian's CLBlast and OpenCV, on whichever OpenCL platform comes first."""
import ctypes
from ctypes import c_float, c_size_t, c_void_p
from functools import cache
from typing import Any

import cv2
import numpy as np
import pyopencl as cl
from numpy.typing import NDArray

Array = NDArray[np.float32]

ROW_MAJOR, NO_TRANSPOSE = ctypes.c_int(101), ctypes.c_int(111)
GROUP = 64
PLAIN_AXPY = """
kernel void axpy(int count, float alpha, global const float *x, global const float *y,
                 global float *result)
{
    int i = get_global_id(0);
    if (i < count)
        result[i] = alpha * x[i] + y[i];
}"""


@cache
def queue() -> Any:
    return cl.CommandQueue(cl.Context(cl.get_platforms()[0].get_devices()))


def clblast(routine: str, result: Array, *arguments: Any) -> Array:
    """Each array among the arguments becomes a buffer, and `result` is read back from its own."""
    buffers = {id(array): cl.Buffer(queue().context, cl.mem_flags.COPY_HOST_PTR, hostbuf=array)
               for array in arguments if isinstance(array, np.ndarray)}
    values = [c_void_p(buffers[id(value)].int_ptr) if id(value) in buffers
              else c_size_t(value) if isinstance(value, int) else value for value in arguments]
    function = ctypes.CDLL("libclblast.so.1")[f"CLBlast{routine}"]
    if status := function(*values, ctypes.byref(c_void_p(queue().int_ptr)), None):
        raise RuntimeError(f"CLBlast{routine} gives {status}")
    cl.enqueue_copy(queue(), result, buffers[id(result)])
    return result


def sgemm(a: Array, b: Array) -> Array:
    (m, k), n = a.shape, b.shape[1]
    c = np.zeros((m, n), np.float32)
    return clblast("Sgemm", c, ROW_MAJOR, NO_TRANSPOSE, NO_TRANSPOSE, m, n, k, c_float(1),
                   a, 0, k, b, 0, n, c_float(0), c, 0, n)


def gemv(a: Array, x: Array) -> Array:
    m, n = a.shape
    y = np.zeros(m, np.float32)
    return clblast("Sgemv", y, ROW_MAJOR, NO_TRANSPOSE, m, n, c_float(1), a, 0, n, x, 0, 1,
                   c_float(0), y, 0, 1)


def axpy(alpha: Array, x: Array, y: Array) -> Array:
    return clblast("Saxpy", y, x.size, c_float(float(alpha)), x, 0, 1, y, 0, 1)


def dot(x: Array, y: Array) -> Array:
    result = np.zeros(1, np.float32)
    return clblast("Sdot", result, x.size, result, 0, x, 0, 1, y, 0, 1)


def plain_axpy(alpha: float, x: Array, y: Array) -> Array:
    context, result = queue().context, np.zeros_like(x)
    buffers = [cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=array)
               for array in (x, y, result)]
    cl.Program(context, PLAIN_AXPY).build().axpy(queue(), x.shape, (GROUP,), np.int32(x.size),
                                                 np.float32(alpha), *buffers)
    cl.enqueue_copy(queue(), result, buffers[-1])
    return result


class Network:
    """Keeps the network, since OpenCV's first inference also tries its kernels out."""

    def __init__(self, model: bytes) -> None:
        self.model = model
        self.net: Any = None

    def __call__(self, image: Array) -> Any:
        if not self.net:
            self.net = cv2.dnn.readNetFromONNX(np.frombuffer(self.model, np.uint8))
            self.net.setPreferableTarget(cv2.dnn.DNN_TARGET_OPENCL)
        self.net.setInput(image)
        return self.net.forward()


def upload(image: Array) -> Any:
    return cv2.UMat(image[0, 0])


def box_blur(size: int, image: Array) -> Any:
    return cv2.blur(upload(image), (size, size), borderType=cv2.BORDER_CONSTANT).get()


def gaussian_blur(size: int, sigma: float, image: Array) -> Any:
    return cv2.GaussianBlur(upload(image), (size, size), sigma,
                            borderType=cv2.BORDER_CONSTANT).get()


def resize(scale: float, image: Array) -> Any:
    return cv2.resize(upload(image), None, fx=scale, fy=scale, interpolation=cv2.INTER_LINEAR).get()


def add(a: Array, b: Array) -> Any:
    return cv2.add(upload(a), upload(b)).get()
