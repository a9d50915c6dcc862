"""Usage: SEED OUTPUT.npz MODEL. OpenCV's DNN module on OpenCL, given digits that it draws."""
import sys

import cv2
import numpy as np

assert cv2.ocl.useOpenCL()
network = cv2.dnn.readNetFromONNX(sys.argv[3])
network.setPreferableTarget(cv2.dnn.DNN_TARGET_OPENCL)
digits = np.random.default_rng(int(sys.argv[1])).choice([0, 2, 3, 5, 7], 3, replace=False)
scores = []
for digit in digits:
    image = cv2.putText(np.zeros((28, 28), np.uint8), str(digit), (5, 23), 0, 0.85, 255, 2)
    network.setInput(image.reshape(1, 1, 28, 28) / np.float32(255))
    scores.append(network.forward().ravel().copy())
assert np.argmax(scores, 1).tolist() == digits.tolist()
np.savez(sys.argv[2], scores=scores)
