"""The models that the trusted client's tests use."""
import numpy as np
import onnx
from onnx import helper, numpy_helper

from examples.train_fashion import Network, to_onnx


def classifier(folder):
    """Writes the demo's network with random weights, and x.npy. Returns x and its answer."""
    random = np.random.default_rng(8)
    network = Network(random)
    for values in network.weights.values():
        values += random.normal(0, 0.01, values.shape).astype(np.float32)
    model = to_onnx(network)
    image = random.integers(1, 256, (1, 28, 28), np.uint8)
    onnx.save(model, str(folder / "model.onnx"))
    x = (image[None] / 255).astype(np.float32)
    np.save(folder / "x.npy", x)
    scores = np.exp(network.forward(image))
    return x, scores / scores.sum()


def adder(path, name, weight):
    """x * 0 + weight: a model that hands its weight to whoever gets the output."""
    x, y = (helper.make_tensor_value_info(end, onnx.TensorProto.FLOAT, weight.shape)
            for end in "xy")
    nodes = [helper.make_node("Mul", ["x", "times"], ["t"]),
             helper.make_node("Add", ["t", name], ["y"])]
    values = [numpy_helper.from_array(weight, name),
              numpy_helper.from_array(np.float32([0]), "times")]
    onnx.save(helper.make_model(helper.make_graph(nodes, "adder", [x], [y], values),
                                opset_imports=[helper.make_opsetid("", 13)]), str(path))


def only_output(folder):
    [path] = folder.glob("*.npy")
    return np.load(path)
