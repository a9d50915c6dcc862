"""Operators on single elements give the right numbers, at the edges too."""
import math

import numpy as np
import pytest
from onnx import TensorProto, helper

import edge_cases
import models
from edge_cases import HUGE, TINY, Case, Op, Weight

ULP = 2.0**-23  # at most, as a fraction of the value
INTEGERS = "int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64"
# What each has to be within 6 units in the last place of.
FUNCTIONS = {
    "Exp": np.exp, "Log": np.log, "Erf": np.vectorize(math.erf), "Tanh": np.tanh,
    "Sin": np.sin, "Cos": np.cos, "Tan": np.tan, "Sinh": np.sinh, "Cosh": np.cosh,
    "Asin": np.arcsin, "Acos": np.arccos, "Atan": np.arctan,
    "Asinh": np.arcsinh, "Acosh": np.arccosh, "Atanh": np.arctanh,
    "Softplus": lambda x: np.logaddexp(x, 0), "Elu": lambda x: np.where(x < 0, np.expm1(x), x),
}


def scalar(number):
    return Weight(number, np.float32)


def cast(x, dtype):
    return Op("Cast", x, to=helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))


def within(ulps, op, function):
    """Of the function of the operands, computed in float64."""
    exact = function(*(x.astype(float) for x in op.operands)).astype(np.float32)
    return Case(op, rtol=ulps * ULP, expected=exact)


def functions(draw):
    x = np.concatenate([draw.floats(3000), np.float32(np.arange(1, 500) * np.pi / 2)])
    for name, function in FUNCTIONS.items():
        op = Op(name, x)
        yield within(6, op, function)
        # onnxruntime's own Erf makes 1 of a NaN, and its Sinh and Cosh overflow early.
        odd = {"Erf": np.isnan(x), "Sinh": abs(x) > 88, "Cosh": abs(x) > 88}.get(name, False)
        yield Case(op, atol=2e-7, where=np.logical_not(odd))
    op = Op("Sigmoid", x)
    yield within(4 + np.clip(np.nan_to_num(-x), 0, 90), op, lambda x: 1 / (1 + np.exp(-x)))
    yield Case(op, atol=2e-7)
    yield Case(Op("Reciprocal", x), rtol=ULP)
    for name in "Neg", "Abs", "Sign", "Floor", "Ceil", "Sqrt", "Round", "IsNaN":
        yield Case(Op(name, x), rtol=0)
    for negative, positive in (1, 1), (1, 0), (0, 1), (0, 0):
        yield Case(Op("IsInf", x, detect_negative=negative, detect_positive=positive))


def activations(draw):
    x, slope = draw.floats(40, 9), draw.noise(9)
    finite = x > -np.inf
    for op in (
        Op("Relu", x), Op("LeakyRelu", x), Op("LeakyRelu", x, alpha=0.0),
        Op("ThresholdedRelu", x, alpha=0.5), Op("Shrink", x, lambd=1.5, bias=0.25),
        Op("Clip", x), Op("Clip", x, scalar(0)), Op("Clip", x, None, scalar(6)),
        Op("Clip", x, scalar(2), scalar(-1)), Op("Clip", x, scalar(np.nan), scalar(1)),
    ):
        yield Case(op, rtol=0)
    # onnxruntime makes a NaN of an infinity.
    yield Case(Op("PRelu", x, slope), rtol=0, expected=np.where(x < 0, x * slope, x))
    for op in (
        Op("Elu", x, alpha=0.5), Op("Selu", x), Op("Celu", x, alpha=2.0), Op("Softsign", x),
        Op("HardSigmoid", x), Op("HardSigmoid", x, alpha=0.5, beta=0.6), Op("HardSwish", x),
        Op("Mish", x), Op("Gelu", x), Op("Gelu", x, approximate="tanh"),
        Op("com.microsoft.Gelu", x), Op("com.microsoft.BiasGelu", x, slope),
        Op("com.microsoft.FastGelu", x, slope),
    ):
        yield Case(op, atol=1e-6)
    # onnxruntime's sigmoid stops just short of 0, which a huge factor shows.
    yield Case(Op("com.microsoft.QuickGelu", x), atol=2e-6, where=~(x < -10) & finite)
    yield Case(Op("Swish", x, alpha=0.5), opset=24, expected=x / (1 + np.exp(-x / 2)))


def arithmetic(draw):
    a, b = draw.pairs(3000)
    for name in "Add", "Sub", "Mul", "Min", "Max", "Equal", "Less", "GreaterOrEqual":
        yield Case(Op(name, a, b), rtol=0)
    for name in "Greater", "LessOrEqual":
        yield Case(Op("Not", Op(name, a, b)))
    yield Case(Op("Where", Op("Less", a, b), a, b), rtol=0)
    yield Case(Op("Sum", a, b, a), rtol=0)
    yield Case(Op("Mean", a, b, a), rtol=2 * ULP)
    yield Case(Op("Max", a, scalar(0), b), rtol=0)
    yield Case(Op("Div", a, b), rtol=ULP)
    yield Case(Op("Mod", a, b, fmod=1), rtol=0)
    yield Case(Op("Pow", a, b), rtol=6 * ULP)
    base = abs(draw.noise(3000))
    yield within(6, Op("Pow", base, draw.noise(3000) * 30 / np.log(base)), np.power)
    yield Case(Op("Pow", a, draw.integers("int64", len(a), bits=5)), rtol=6 * ULP)


def integers(draw):
    for dtype in INTEGERS:
        # Results of a 64-bit type have to fit in 32 bits, where the others wrap.
        a, b = draw.integers(dtype, 2, 300, bits=15 if "64" in dtype else 32)
        a = np.maximum(a, b) if dtype == "uint64" else a
        divisor = np.where((b == 0) | (b == -1), 7, b).astype(dtype)
        down = a // divisor
        for name, expected in {
            "Add": a + b, "Sub": a - b, "Mul": a * b, "Max": np.maximum(a, b), "Less": a < b,
            "BitwiseXor": a ^ b,
        }.items():
            yield Case(Op(name, a, b), expected=expected)
        yield Case(Op("Div", a, divisor), expected=down + ((down < 0) & (a % divisor != 0)))
        yield Case(Op("Mod", a, divisor))
        yield Case(Op("Abs", a))
    for dtype in "int8", "int32", "uint32":
        a, b, c = draw.integers(dtype, 3, 300)
        for op in (
            Op("Sign", a), Op("BitwiseNot", a), Op("BitwiseAnd", a, b), Op("BitwiseOr", a, b),
            Op("Mod", a, b | 1, fmod=1), Op("Equal", a, b),
            Op("Clip", a, Weight(2, dtype), Weight(99, dtype)),
        ):
            yield Case(op)
    for dtype in "uint8", "uint32":
        a, count = draw.integers(dtype, 300), draw.integers(dtype, 300, bits=6)
        yield Case(Op("BitShift", a, count, direction="LEFT"), expected=a << count)
        yield Case(Op("BitShift", a, count, direction="RIGHT"), expected=a >> count)
    a = draw.integers("int32", 300)
    yield Case(Op("Div", a, np.full_like(a, -1)), expected=-a)
    yield Case(Op("Neg", a))
    yield Case(Op("Relu", a))
    base, exponent = np.meshgrid(np.int32([-7, -2, -1, 1, 2, 7]), np.int32([-3, -2, 0, 1, 3, 11]))
    for dtype in "int32", "int64", "float32":
        yield Case(Op("Pow", base, exponent.astype(dtype)))
    yield Case(Op("Pow", np.int64([9, 10, 49]), scalar(0.5)))
    p, q = draw.bools(2, 37)
    yield from (Case(Op(name, p, q)) for name in ("And", "Or", "Xor", "Equal"))


def casts(draw):
    halves = np.arange(1 << 16, dtype=np.uint16).view(np.float16)[::7]
    ties = (halves.astype(np.float32).view(np.uint32) + 0x1000).view(np.float32)
    x = np.concatenate([draw.floats(500), ties, np.float32([65519.996, 65520, 2**-25, 3e-8])])
    yield Case(cast(x, "float16"), rtol=0, atol=0)
    yield Case(cast(cast(x, "float16"), "float32"), rtol=0, expected=np.float32(np.float16(x)))
    yield Case(cast(halves, "float32"), rtol=0)
    yield Case(cast(Op("Cast", x, to=TensorProto.BFLOAT16), "float32"), rtol=0)
    yield Case(cast(x, "bool"))
    yield Case(Op("CastLike", x, Weight([], "float16")), rtol=0, atol=0)
    for dtype in "int32", "uint32":
        ends = np.iinfo(dtype)
        saturated = np.clip(np.nan_to_num(x.astype(float)), ends.min, ends.max).astype(dtype)
        yield Case(cast(x, dtype), expected=saturated)
    fitting = draw.sizes(200, low=0.01, high=2e9)
    for dtype in "int8", "uint8", "int16", "uint16", "int64":
        yield Case(cast(fitting, dtype), expected=fitting.astype("int64").astype(dtype))
    for source, target in [
        ("int32", "float32"), ("uint32", "float32"), ("int64", "float16"), ("int32", "uint8"),
        ("uint8", "int8"), ("int8", "uint32"), ("uint32", "int32"), ("uint16", "bool"),
    ]:
        yield Case(cast(draw.integers(source, 200), target), rtol=0)
    yield Case(cast(draw.bools(9), "float32"))
    for source, target in (fitting, "int32"), (halves[:999], "uint16"), (np.int8([-1, 5]), "uint8"):
        bits = Op("BitCast", source, to=cast(None, target).attributes["to"])
        back = Op("BitCast", bits, to=cast(None, source.dtype).attributes["to"])
        yield Case(bits, opset=26, expected=source.view(target))
        yield Case(back, opset=26, rtol=0, atol=0, expected=source)


def exact_results(draw):
    """What a GPU's own instructions miss by a unit, which a later rounding makes a whole one."""
    n = np.arange(1, 4096, dtype=np.float32)
    m = draw.random.permutation(n)
    beside = np.nextafter(n * n, np.float32([[0], [np.inf]]))  # their roots are nearly ties
    base, exponent = np.meshgrid(np.float32([-5, -3, -2, 2, 3, 5, 10]), np.float32(range(8)))
    for op, expected in [
        (Op("Floor", Op("Sqrt", n * n)), n),
        (Op("Sqrt", beside), np.sqrt(beside)),
        (Op("Div", n * m, m), n),
        (Op("Div", n * np.float32(41), scalar(41)), n),
        (Op("Pow", n[:255], scalar(3)), n[:255] ** 3),
        (Op("Pow", n * n, scalar(0.5)), n),
        (Op("Pow", base, exponent), np.float32(base.astype(float) ** exponent)),
        (Op("Pow", scalar(2), n[:253] - 126), np.ldexp(np.float32(1), np.arange(-125, 128))),
        (Op("Exp", n[:1] - 1), n[:1]),
        (Op("Log", n[:1]), n[:1] - 1),
    ]:
        yield Case(op, rtol=0, atol=0, expected=expected)


def no_algebra(draw):
    """Each would be simpler if floats were real numbers, as Mesa assumes."""
    a, b = draw.pairs(200)
    big, three = scalar(12582912), scalar(3)
    for op in (
        Op("Sub", a, a), Op("Div", a, a), Op("Mul", a, scalar(0)), Op("Equal", a, a),
        Op("Sub", Op("Add", a, b), a), Op("Sub", Op("Add", a, big), big),
        Op("Div", Op("Mul", a, scalar(2**100)), scalar(2**100)),
        Op("Add", Op("Mul", a, three), Op("Mul", a, scalar(-3))),
        Op("Sub", Op("Mul", a, b), Op("Mul", b, a)),
        Op("Mul", a, cast(Op("Less", a, b), "float32")),
        Op("Where", Op("Greater", a, b), a, b), Op("Max", Op("Abs", a), scalar(0)),
        Op("Or", Op("Less", a, b), Op("GreaterOrEqual", a, b)),
        cast(cast(draw.integers("int32", 99, bits=31), "float32"), "int32"),
    ):
        yield Case(op, rtol=0)
    root = Op("Sqrt", a)
    yield Case(Op("Mul", root, root), rtol=0)
    yield Case(Op("Exp", Op("Log", a)), rtol=3e-5, where=~(a >= HUGE) | np.isinf(a))
    x = np.float32([-200, -3, 0, 3, 100, np.nan])
    yield Case(Op("Log", Op("Exp", x)))


def fused(draw):
    """The same holds in the kernel of a product, whose spare lanes must not add a NaN."""
    image, rows = draw.noise(1, 3, 6, 6), draw.rows(3, 5)
    image[0, 1, 0, 0], image[0, 2, 5, 5] = np.nan, np.inf
    rows[abs(rows) == HUGE] = 1e30
    first, second = Weight(abs(draw.noise(5, 3, 3, 3))), Weight(abs(draw.noise(2, 5, 1, 1)))
    columns = Weight(abs(draw.noise(5, 3)))
    for x in Op("Conv", image, first, pads=[1] * 4), Op("MatMul", rows, columns):
        for op in Op("Relu", x), Op("Clip", x, scalar(0), scalar(6)), Op("Tanh", x):
            yield Case(op, atol=1e-5)
    yield Case(Op("Conv", Op("Log", Op("Conv", abs(image), first)), second), atol=1e-5)


def old_opsets(draw):
    x, channels, rows = draw.floats(2, 3, 4, 5), draw.noise(3), draw.noise(3, 4)
    for op, expected in [
        (Op("Add", x, channels, broadcast=1, axis=1), x + channels[:, None, None]),
        (Op("Greater", x, rows, broadcast=1, axis=1), x > rows[:, :, None]),
        (Op("Mul", x, x[0, 0], broadcast=1), x * x[0, 0]),
        (Op("PRelu", x, channels), np.where(x < 0, x * channels[:, None, None], x)),
        (Op("Clip", x, min=-1.0), np.clip(x, -1, HUGE)),
    ]:
        yield Case(op, opset=6, rtol=0, expected=expected)


test_operators = edge_cases.tests_of(
    functions, activations, arithmetic, integers, casts, exact_results, no_algebra, fused,
    old_opsets,
)


def subnormals(draw):
    x, y = draw.sizes(2, 300, low=1e-45, high=4 * TINY)
    for op, expected in [
        (Op("Add", x, y), x + y), (Op("Less", x, y), x < y), (Op("Relu", x), np.maximum(x, 0)),
        (Op("Div", x, y), x / y), (Op("Mod", x, y, fmod=1), np.fmod(x, y)),
        (Op("Sqrt", x), np.sqrt(x)), (Op("Log", x), np.log(x)), (Op("Tanh", x), x),
    ]:
        yield Case(op, rtol=6 * ULP, atol=0, expected=expected)


# Other GPUs may take them for zeros.
test_a_recorded_gpu_keeps = edge_cases.tests_of(subnormals, places=edge_cases.RECORDED)


def refusal(cody, inputs, *command):
    for name, value in inputs.items():
        np.save(cody.folder / f"{name}.npy", value)
        command += "--input", f"{name}={name}.npy"
    return cody.refusal(*command, "--output-dir", "out")


def test_float64_is_rounded_to_float32_and_widened_exactly(cody):
    draw = edge_cases.Draw(0)
    with np.errstate(all="ignore"):
        x = np.concatenate([draw.floats(300), draw.sizes(99, low=1e-45, high=TINY)]).astype(float)
        x = np.concatenate([x, x * (1 - 2**-25), x / np.pi, [-1e-300, 1 + 2**-24 + 2**-52]])
        expected = -x.astype(np.float32).astype(float)
    path = models.save(cody, models.make([models.node("Neg", ["x"], ["y"])], {"x": x}, ["y"]))
    assert "--precision" in cody.refusal("pack", path, "-o", "model.plan")
    recording = models.record(cody, path, "--precision", "fp32")
    for got in (
        models.on_host(cody, path, {"x": x}, "--precision", "fp32"),
        models.outputs_of(cody, "replay", recording, "--weights", path, inputs={"x": x}),
    ):
        np.testing.assert_array_equal(got["y"], expected)
    x[7] = 1e39
    assert "'x' has a value" in refusal(cody, {"x": x}, "replay", recording, "--weights", path)


@pytest.mark.parametrize(
    "name, a, b, cause",
    [
        ("Div", np.int32([6, 6]), np.int32([3, 0]), "zero in 'b'"),
        ("Mod", np.uint8([6, 6]), np.uint8([0, 3]), "zero in 'b'"),
        ("Add", np.int64([1, 2**31 - 1]), np.int64([1, 1]), "32 bits"),
        ("Mul", np.int64([1, 2**16]), np.int64([1, -(2**16)]), "32 bits"),
        ("Pow", np.int64([2, 3]), np.int64([2, 21]), "32 bits"),
        ("Div", np.int64([1, -(2**31)]), np.int64([1, -1]), "32 bits"),
        ("Sub", np.uint64([1, 1]), np.uint64([1, 2]), "32 bits"),
        ("Min", np.int64([1, 2**40]), np.int64([1, 1]), "'a'"),
    ],
)
def test_an_integer_result_that_cannot_be_right_fails_the_run(cody, name, a, b, cause):
    model = models.make([models.node(name, ["a", "b"], ["y"])], {"a": a, "b": b}, ["y"], opset=20)
    assert cause in refusal(cody, {"a": a, "b": b}, "run", "--host", models.save(cody, model))


@pytest.mark.parametrize("gpu", edge_cases.RECORDED)
def test_a_replay_names_the_tensor_that_it_cannot_compute_with(cody, gpu):
    nodes = [models.node("Gather", ["a", "at"], ["t"]), models.node("Div", ["t", "b"], ["y"])]
    good = {"a": np.int64([6, 8]), "at": np.int64([-1, 0]), "b": np.int64([2, 3])}
    path = models.save(cody, models.make(nodes, good, ["y"]))
    replay = "replay", models.record(cody, path, "--gpu", gpu), "--weights", path, "--gpu", gpu
    assert list(models.outputs_of(cody, *replay, inputs=good)["y"]) == [4, 2]
    for name, value in ("a", [6, 2**31]), ("at", [0, 2]), ("at", [-3, 0]), ("b", [2, 0]):
        assert f"'{name}'" in refusal(cody, {**good, name: np.int64(value)}, *replay)


def test_a_weight_of_zero_fails_an_integer_division(cody):
    a, nodes = np.int32([6, 6]), [models.node("Div", ["a", "b"], ["y"])]
    path = models.save(cody, models.make(nodes, {"a": a}, ["y"], {"b": np.int32([3, 0])}))
    assert "zero in 'b'" in refusal(cody, {"a": a}, "run", "--host", path)
