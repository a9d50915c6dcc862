"""A small convolutional classifier with seeded weights, and NumPy's answer for it."""
import numpy as np
import onnx
from onnx import helper, numpy_helper


class Classifier:
    def __init__(self, seed, channels=4):
        rng = np.random.default_rng(seed)
        shapes = {"k": (channels, 1, 3, 3), "kb": (channels,), "w": (10, channels * 25), "b": (10,)}
        self.weights = {name: rng.normal(0, 0.3, shape).astype(np.float32)
                        for name, shape in shapes.items()}
        self.image = rng.random((1, 1, 12, 12), np.float32)

    def save(self, path):
        nodes = [
            helper.make_node("Conv", ["image", "k", "kb"], ["c"]),
            helper.make_node("Relu", ["c"], ["r"]),
            helper.make_node("MaxPool", ["r"], ["p"], kernel_shape=[2, 2], strides=[2, 2]),
            helper.make_node("Flatten", ["p"], ["f"]),
            helper.make_node("Gemm", ["f", "w", "b"], ["logits"], transB=1),
            helper.make_node("Softmax", ["logits"], ["scores"]),
        ]
        graph = helper.make_graph(
            nodes, "classifier",
            [helper.make_tensor_value_info("image", onnx.TensorProto.FLOAT, self.image.shape)],
            [helper.make_tensor_value_info("scores", onnx.TensorProto.FLOAT, (1, 10))],
            [numpy_helper.from_array(value, name) for name, value in self.weights.items()])
        onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)]), str(path))
        return path

    def scores(self):
        k, kb, w, b = self.weights.values()
        windows = np.lib.stride_tricks.sliding_window_view(self.image[0, 0], (3, 3))
        convolved = np.maximum(np.einsum("yxij,cij->cyx", windows, k[:, 0]) + kb[:, None, None], 0)
        powers = np.exp(w @ convolved.reshape(-1, 5, 2, 5, 2).max(axis=(2, 4)).ravel() + b)
        return (powers / powers.sum())[None]
