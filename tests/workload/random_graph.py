"""Seeded random graphs, with the odd sizes and the mixed layouts that real networks avoid."""
import random

import numpy as np
import onnx

import models

MAX_ELEMENTS = 6000


class Graph:
    """Every tensor is image by channel by row by column, and stays of moderate size and value."""

    def __init__(self, seed, operators):
        self.random = random.Random(seed)
        self.nodes, self.weights = [], {}
        self.inputs = {
            name: models.noise(
                self.size(1, 2), self.size(1, 9), self.size(5, 12), self.size(5, 12), seed=seed
            )
            for name in ("x", "z")
        }
        self.shapes = {name: value.shape for name, value in self.inputs.items()}
        self.usable = list(self.inputs)
        kinds = [
            self.conv,
            self.conv,
            self.conv,
            self.conv_transpose,
            self.pool,
            self.activation,
            self.activation,
            self.arithmetic,
            self.arithmetic,
            self.normalise,
            self.concat,
            self.move,
            self.matmul,
            self.reduce,
            self.resize,
            self.pad,
        ]
        while len(self.nodes) < operators:
            x = (
                self.pick(*self.usable[-3:])
                if self.random.random() < 0.8
                else self.pick(*self.usable)
            )
            y = self.pick(*kinds)(x, *self.shapes[x])
            if 24 <= np.prod(self.shapes[y]) <= MAX_ELEMENTS:
                self.usable.append(y)
        read = {name for node in self.nodes for name in node.input}
        self.model = self.with_outputs(
            [
                node.output[0]
                for node in self.nodes
                if node.output[0] not in read or self.random.random() < 0.1
            ]
        )

    def with_outputs(self, names):
        return models.make(self.nodes, self.inputs, names, self.weights, opset=17)

    def size(self, low, high):
        return self.random.randint(low, high)

    def pick(self, *choices):
        return self.random.choice(choices)

    def constant(self, value):
        name = f"w{len(self.weights)}"
        self.weights[name] = np.asarray(value)
        return name

    def weight(self, *shape, scale=1.0):
        return self.constant(models.noise(*shape, seed=self.size(0, 999)) * np.float32(scale))

    def positive(self, count):
        return self.constant(np.abs(models.noise(count, seed=self.size(0, 999))) + np.float32(0.5))

    def add(self, kind, *inputs, **attributes):
        name = f"t{len(self.nodes)}"
        self.nodes.append(models.node(kind, inputs, [name], **attributes))
        shaped = {given: self.shapes[given] for given in inputs if given in self.shapes}
        constants = {given: self.weights[given] for given in inputs if given in self.weights}
        alone = models.make(self.nodes[-1:], shaped, [], constants, opset=17)
        inferred = onnx.shape_inference.infer_shapes(alone, strict_mode=True).graph.value_info[0]
        self.shapes[name] = tuple(dim.dim_value for dim in inferred.type.tensor_type.shape.dim)
        return name

    def window(self, height, width, dilates=True):
        dilations = [self.pick(1, 1, 2) if dilates else 1 for _ in range(2)]
        kernel = [
            self.size(1, min(4, (size - 1) // dilation + 1))
            for size, dilation in zip((height, width), dilations)
        ]
        return {
            "kernel_shape": kernel,
            "strides": [self.pick(1, 1, 2, 3) for _ in kernel],
            "pads": [self.size(0, size - 1) for size in kernel * 2],
            **({"dilations": dilations} if dilates else {}),
        }

    def groups(self, channels):
        return self.pick(1, self.pick(*(g for g in range(1, channels + 1) if channels % g == 0)))

    def conv(self, x, n, c, h, w):
        window, groups = self.window(h, w), self.groups(c)
        outputs = groups * (
            self.pick(1, 1, 2) if groups == c > 1 else self.pick(3, 4, 6, 8, 12, 13)
        )
        shape = (outputs, c // groups, *window["kernel_shape"])
        bias = self.pick([], [self.weight(outputs)])
        return self.add(
            "Conv",
            x,
            self.weight(*shape, scale=np.prod(shape[1:]) ** -0.5),
            *bias,
            group=groups,
            **window,
        )

    def conv_transpose(self, x, n, c, h, w):
        window, groups, outputs = self.window(h, w), self.groups(c), self.size(1, 6)
        window["pads"] = [pad // 2 for pad in window["pads"]]
        extra = [self.size(0, stride - 1) for stride in window["strides"]]
        weights = self.weight(c, outputs, *window["kernel_shape"], scale=(4 * c / groups) ** -0.5)
        return self.add(
            "ConvTranspose",
            x,
            weights,
            self.weight(outputs * groups),
            group=groups,
            output_padding=extra,
            **window,
        )

    def pool(self, x, n, c, h, w):
        if self.size(0, 1):
            return self.add("MaxPool", x, **self.window(h, w, dilates=False))
        return self.add(
            "AveragePool", x, count_include_pad=self.size(0, 1), **self.window(h, w, dilates=False)
        )

    def activation(self, x, n, c, h, w):
        kind = self.pick("Relu", "LeakyRelu", "Sigmoid", "Tanh", "Elu", "HardSwish", "Erf", "Clip")
        bounds = [self.constant(np.float32(bound)) for bound in (-0.5, 2) if kind == "Clip"]
        return self.add(kind, x, *bounds)

    def arithmetic(self, x, *shape):
        fitting = [
            name
            for name, other in self.shapes.items()
            if len(other) == 4 and all(b in (1, a) for a, b in zip(shape, other))
        ]
        part = [self.pick(1, size) for size in shape][self.size(0, 4):]
        other = self.pick(self.pick(*fitting), self.weight(*part), self.weight(shape[1], 1, 1))
        return self.add(self.pick("Add", "Sub", "Mul", "Max"), *self.pick((x, other), (other, x)))

    def normalise(self, x, n, c, h, w):
        return self.pick(
            lambda: self.add(
                "BatchNormalization",
                x,
                self.weight(c),
                self.weight(c),
                self.weight(c),
                self.positive(c),
            ),
            lambda: self.add(
                "InstanceNormalization", x, self.weight(c), self.weight(c), epsilon=0.1
            ),
            lambda: self.add("LRN", x, size=self.pick(3, 5), alpha=0.1),
            lambda: self.add(self.pick("Softmax", "LogSoftmax"), x, axis=self.size(1, 3)),
        )()

    def concat(self, x, *shape):
        axis = self.pick(1, 1, 0, 2, 3)
        fitting = [
            name
            for name, other in self.shapes.items()
            if other[:axis] + other[axis + 1:] == shape[:axis] + shape[axis + 1:]
        ]
        return self.add(
            "Concat", x, *(self.pick(*fitting) for _ in range(self.pick(1, 2, 8))), axis=axis
        )

    def move(self, x, n, c, h, w):
        start, axis = self.size(0, c - 1), self.size(1, 3)
        return self.pick(
            lambda: self.add("Transpose", x, perm=[0, *self.random.sample([1, 2, 3], 3)]),
            lambda: self.add(
                "Reshape", x, self.constant(self.pick([n, h, c, w], [1, n * c, w, h]))
            ),
            lambda: self.add(
                "Slice",
                x,
                *(
                    self.constant([value])
                    for value in self.pick((start, c, 1, 2), (-1, -99, axis, -1))
                ),
            ),
            lambda: self.add("Gather", x, self.constant([start, 0, -1]), axis=1),
        )()

    def matmul(self, x, n, c, h, w):
        batch = self.pick((), (c,), (n, 1))
        if self.size(0, 3):
            return self.add(
                "MatMul", x, self.weight(*batch, w, self.pick(3, 8, 70), scale=w**-0.5)
            )
        bounded = self.add("Tanh", x)
        return self.add("MatMul", bounded, self.add("Transpose", bounded, perm=[0, 1, 3, 2]))

    def reduce(self, x, n, c, h, w):
        """As in a squeeze-and-excitation block."""
        axes = self.random.sample(range(4), self.size(1, 3))
        kind = self.pick("GlobalAveragePool", "GlobalMaxPool", "ReduceMean", "ReduceMin")
        summary = self.add(kind, x, **({"axes": axes} if "Reduce" in kind else {}))
        return self.add("Mul", x, self.add("Sigmoid", summary))

    def resize(self, x, n, c, h, w):
        scales = np.float32([1, 1, self.pick(1, 1.5, 2), self.pick(0.5, 2) if w > 3 else 2])
        return self.add(
            "Resize",
            x,
            "",
            self.constant(scales),
            mode=self.pick("nearest", "linear", "cubic"),
            coordinate_transformation_mode=self.pick("half_pixel", "asymmetric"),
        )

    def pad(self, x, n, c, h, w):
        pads = [self.size(0, min(2, size - 1)) for size in (1, c, h, w) * 2]
        return self.add(
            "Pad",
            x,
            self.constant(pads),
            self.weight(),
            mode=self.pick("constant", "reflect", "edge"),
        )
