"""Classifies each of a stack of images with OpenCV: classify.py MODEL.onnx IMAGES.npy."""
import sys

import cv2
import numpy as np

network = cv2.dnn.readNetFromONNX(sys.argv[1])
network.setPreferableTarget(cv2.dnn.DNN_TARGET_OPENCL)
for image in np.load(sys.argv[2]):
    network.setInput(image)
    print(network.forward().argmax())
