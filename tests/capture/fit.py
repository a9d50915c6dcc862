"""Fits y = w . x by gradient descent, a step for each row of x and y: fit.py ROWS.npy."""
import sys
from ctypes import c_float, c_int

import numpy as np

from cl_host import Device

SOURCE = """
__kernel void predict(__global float *w, __global const float *row, int n, __global float *error) {
    float sum = -row[n];
    for (int i = 0; i < n; i++) sum += w[i] * row[i];
    *error = sum;
}
__kernel void descend(__global float *w, __global const float *row, __global float *error,
                      float rate) {
    w[get_global_id(0)] -= rate * *error * row[get_global_id(0)];
}
"""

rows = np.load(sys.argv[1])
count = rows.shape[1] - 1
device = Device(SOURCE)
w, error = device.upload(np.full(count, 0.5, np.float32)), device.upload(np.zeros(1, np.float32))
for step, values in enumerate(rows):
    row = device.upload(values)
    device.launch("predict", 1, w, row, c_int(count), error)
    device.launch("descend", count, w, row, error, c_float(0.25 / (step + 1)))
    device.read(error, np.empty(1, np.float32))
print(device.read(w, np.empty(count, np.float32)))
