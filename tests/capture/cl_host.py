"""The little of OpenCL that the captured programs need, through the ICD loader."""
import ctypes
import sys
from ctypes import byref, c_char_p, c_size_t, c_uint64, c_void_p

ALL_DEVICES, READ_WRITE = 0xffffffff, 1
cl = ctypes.CDLL("libOpenCL.so.1")


def call(function, *arguments):
    if status := function(*arguments):
        sys.exit(f"{function.__name__} gave {status}")


def create(function, *arguments):
    function.restype = c_void_p
    return c_void_p(function(*arguments, None) or sys.exit(f"{function.__name__} failed"))


class Device:
    def __init__(self, source=None):
        platform, device = c_void_p(), c_void_p()
        call(cl.clGetPlatformIDs, 1, byref(platform), None)
        call(cl.clGetDeviceIDs, platform, c_uint64(ALL_DEVICES), 1, byref(device), None)
        self.context = create(cl.clCreateContext, None, 1, byref(device), None, None)
        self.queue = create(cl.clCreateCommandQueue, self.context, device, c_uint64(0))
        if source:
            self.program = create(cl.clCreateProgramWithSource, self.context, 1,
                                  byref(c_char_p(source.encode())), None)
            call(cl.clBuildProgram, self.program, 0, None, None, None, None)

    def transfer(self, function, memory, array):
        call(function, self.queue, memory, 1, c_size_t(0), c_size_t(array.nbytes),
             c_void_p(array.ctypes.data), 0, None, None)

    def upload(self, array):
        memory = create(cl.clCreateBuffer, self.context, c_uint64(READ_WRITE),
                        c_size_t(array.nbytes), None)
        self.transfer(cl.clEnqueueWriteBuffer, memory, array)
        return memory

    def read(self, memory, array):
        self.transfer(cl.clEnqueueReadBuffer, memory, array)
        return array

    def launch(self, name, threads, *arguments):
        kernel = create(cl.clCreateKernel, self.program, name.encode())
        for index, argument in enumerate(arguments):
            call(cl.clSetKernelArg, kernel, index, c_size_t(ctypes.sizeof(argument)),
                 byref(argument))
        call(cl.clEnqueueNDRangeKernel, self.queue, kernel, 1, None, byref(c_size_t(threads)), None,
             0, None, None)
