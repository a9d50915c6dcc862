"""Usage: SEED OUTPUT.npz. OpenCV's image operations, on whatever OpenCL device it finds."""
import sys

import cv2
import numpy as np

assert cv2.ocl.useOpenCL()
random = np.random.default_rng(int(sys.argv[1]))
photo = cv2.UMat(random.integers(20, 220, (96, 128, 3), np.uint8))
grey = cv2.cvtColor(photo, cv2.COLOR_BGR2GRAY)
smooth = cv2.GaussianBlur(grey, (5, 5), 1.2)
edges = cv2.Sobel(smooth, cv2.CV_32F, 1, 0)
results = {
    "grey": grey,
    "smooth": smooth,
    "edges": edges,
    "small": cv2.resize(photo, (50, 37)),
    "mask": cv2.threshold(smooth, 120, 255, cv2.THRESH_BINARY)[1],
    "grown": cv2.dilate(grey, np.ones((3, 3), np.uint8)),
    "median": cv2.medianBlur(grey, 3),
    "turned": cv2.warpAffine(grey, cv2.getRotationMatrix2D((64, 48), 30, 1), (128, 96)),
    "blend": cv2.addWeighted(grey, 0.25, smooth, 0.5, 3),
    "part": cv2.UMat(grey, (10, 50), (7, 90)),
    "stretched": cv2.normalize(edges, None, 0, 1, cv2.NORM_MINMAX),
    "equalised": cv2.equalizeHist(grey),
}
np.savez(sys.argv[2], **{name: result.get() for name, result in results.items()})
