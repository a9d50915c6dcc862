"""What the tests of the stock drivers run. Each writes its files, and returns the model's name, its
inputs' folder, and the right answer to each of those."""
import json

import numpy as np
import onnx
from onnx import helper, numpy_helper

from bench import networks
from workload import reference

TOKENS, WORDS, WIDTH, HEADS = 12, 50, 32, 4


def with_answers(path, inputs, answer):
    folder = path.with_suffix(".inputs")
    folder.mkdir(exist_ok=True)
    for number, value in enumerate(inputs):
        np.save(folder / f"{number}.npy", value)
    return path.name, folder.name, [answer(value) for value in inputs]


def by_onnxruntime(path, name, inputs):
    return with_answers(path, inputs,
                        lambda value: reference.onnxruntime(path, {name: value})["logits"])


def network(name):
    def write(folder):
        return by_onnxruntime(networks.write(name, folder)[0], "image",
                              [networks.sample_input(name, seed) for seed in (0, 1)])
    return write


def transformer(folder):
    """An encoder of two blocks, with an embedding before it and logits after."""
    random, nodes, constants = np.random.default_rng(0), [], []

    def constant(value):
        constants.append(numpy_helper.from_array(value, f"c{len(constants)}"))
        return constants[-1].name

    def weight(*shape):
        return constant(np.float32(random.standard_normal(shape) / np.sqrt(shape[0])))

    def op(kind, *operands, **attributes):
        nodes.append(helper.make_node(kind, operands, [f"t{len(nodes)}"], **attributes))
        return nodes[-1].output[0]

    def heads(x, order):
        x = op("MatMul", x, weight(WIDTH, WIDTH))
        return op("Transpose", op("Reshape", x, constant(np.int64([TOKENS, HEADS, -1]))),
                  perm=order)

    def add_and_normalise(x, more):
        return op("LayerNormalization", op("Add", x, more), constant(np.ones(WIDTH, np.float32)),
                  weight(WIDTH))

    x = op("Add", op("Gather", weight(WORDS, WIDTH), "tokens"), weight(TOKENS, WIDTH))
    for _ in range(2):
        scores = op("Softmax", op("MatMul", heads(x, (1, 0, 2)), heads(x, (1, 2, 0))))
        mixed = op("Transpose", op("MatMul", scores, heads(x, (1, 0, 2))), perm=(1, 0, 2))
        mixed = op("Reshape", mixed, constant(np.int64([TOKENS, WIDTH])))
        x = add_and_normalise(x, op("MatMul", mixed, weight(WIDTH, WIDTH)))
        inner = op("Gelu", op("MatMul", x, weight(WIDTH, 4 * WIDTH)))
        x = add_and_normalise(x, op("MatMul", inner, weight(4 * WIDTH, WIDTH)))
    nodes.append(helper.make_node("MatMul", [x, weight(WIDTH, WORDS)], ["logits"]))
    graph = helper.make_graph(
        nodes, "transformer",
        [helper.make_tensor_value_info("tokens", onnx.TensorProto.INT64, [TOKENS])],
        [helper.make_tensor_value_info("logits", onnx.TensorProto.FLOAT, [TOKENS, WORDS])],
        constants)
    path = folder / "transformer.onnx"
    onnx.save(helper.make_model(graph, ir_version=9, opset_imports=[helper.make_opsetid("", 20)]),
              path)
    return by_onnxruntime(path, "tokens", random.integers(0, WORDS, (2, TOKENS)))


def own_kernel(folder, name, size, body, dispatches, declarations=""):
    (folder / f"{name}.comp").write_text(
        "layout(local_size_x = 16) in;\n"
        "layout(std430, binding = 0) readonly buffer X { float x[]; };\n"
        "layout(std430, binding = 1) buffer Y { float y[]; };\n"
        f"{declarations}\nvoid main()\n{{\n    uint i = gl_GlobalInvocationID.x;\n{body}\n}}\n")
    path = folder / f"{name}.json"
    path.write_text(json.dumps({
        "version": 1,
        "buffers": {"x": {"role": "input", "shape": [size]},
                    "logits": {"role": "output", "shape": [size]}},
        "kernels": {name: f"{name}.comp"},
        "dispatches": [{"kernel": name, "global": [count], "local": [16],
                        "args": [{"read": "x"}, {"write": "logits"}]} for count in dispatches]}))
    return path


def shared_memory(folder):
    """Each dispatch has workgroup memory of another size, so addresses are freed and used again."""
    counts = [16, 1024, 64, 2048, 16, 512, 2048]
    path = own_kernel(folder, "shared", 2048,
                      "    s[(i & 15u) * 64u] = x[i];\n    barrier();\n"
                      "    y[i] += s[(~i & 15u) * 64u];", counts, "shared float s[1024];")
    times = sum(np.arange(2048) < count for count in counts)
    return with_answers(path, np.random.default_rng(0).standard_normal((2, 2048), np.float32),
                        lambda x: x.reshape(-1, 16)[:, ::-1].ravel() * times)


def odd_shared_memory(folder):
    """260 bytes, which Mesa misplaces on a V3D for the vector that it makes of four stores."""
    path = own_kernel(folder, "odd", 64,
                      "    for (uint k = 0u; k < 4u; k++)\n"
                      "        s[(i & 15u) * 4u + k] = x[i] * float(k + 1u);\n"
                      "    if ((i & 15u) == 0u) first = x[i];\n    barrier();\n"
                      "    y[i] = s[(~i & 15u) * 4u + (i & 3u)] + first;", [64],
                      "shared float s[64];\nshared float first;")
    return with_answers(path, np.float32([np.arange(64)]),
                        lambda x: x.reshape(-1, 16)[:, ::-1].ravel() * np.tile([1, 2, 3, 4], 16)
                        + x[::16].repeat(16))


def endless(folder):
    """Ends at once on a dry run's zeros, and never on the input that is returned with its name."""
    np.save(folder / "endless.npy", np.full(16, np.inf, np.float32))
    path = own_kernel(folder, "endless", 16, "    while (y[i] < x[i])\n        y[i] += 1.0;", [16])
    return path.name, "endless.npy"


MODELS = {"mnist": network("mnist"), "mobilenet": network("mobilenet"), "transformer": transformer,
          "shared-memory": shared_memory}
