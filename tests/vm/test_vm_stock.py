"""Kernels that were compiled before the snapshot, against the same ones compiled afterwards."""
import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

from harness import STOCK, V3D
from vm_harness import IMAGE, MAP, UPLOAD, drive

EXECUTE = 1 << 2


@pytest.fixture
def plan(cody, gpu):
    """A convolution and a pool, which take some of the stock kernels and no other."""
    x, y = (helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape)
            for name, shape in (("x", [1, 3, 14, 14]), ("y", [1, 24, 6, 6])))
    nodes = [helper.make_node("Conv", ["x", "w"], ["c"]),
             helper.make_node("MaxPool", ["c"], ["y"], kernel_shape=[2, 2], strides=[2, 2])]
    weight = numpy_helper.from_array(np.ones((24, 3, 3, 3), np.float32), "w")
    onnx.save(helper.make_model(helper.make_graph(nodes, "stock", [x], [y], [weight]),
                                opset_imports=[helper.make_opsetid("", 13)]),
              cody.folder / "m.onnx")
    cody("pack", "m.onnx", "-o", "m.plan", "--gpu", gpu)
    return cody.folder / "m.plan"


def respelt(plan):
    """The same plan but for a tab in each kernel."""
    other = plan.with_name("respelt.plan")
    other.write_bytes(plan.read_bytes().replace(b"void main", b"void\tmain"))
    assert other.read_bytes() != plan.read_bytes()
    return other


def code(run):
    """The addresses of the executable mappings, their size, and their bytes that are not zero."""
    assert run.stream()
    maps = [action for action in run.of(MAP) if action.value & EXECUTE]
    return ({each.va for each in maps}, sum(each.size for each in maps),
            sum(upload.nonzero for upload in run.of(UPLOAD) for each in maps
                if each.va <= upload.va < each.va + each.size))


@pytest.mark.parametrize("gpu", [
    "sim:g57-mt8192",
    *(pytest.param(gpu, marks=pytest.mark.long) for gpu in ("sim:g52-rk3566", V3D))])
def test_only_the_very_text_is_met_from_stock_and_no_other_shader_comes_along(plan, gpu):
    stock, late = (code(drive(image=IMAGE, plan=each, gpu=gpu))
                   for each in (plan, respelt(plan)))
    assert stock[0] != late[0]
    assert stock[1] <= 2 * late[1] and stock[2] == late[2]


@pytest.mark.long
@pytest.mark.parametrize("gpu, stock", [("sim:g57-mt8192", "stock"), (V3D, "stock-v3d")])
def test_a_cold_boot_compiles_the_stock_kernels_to_the_snapshots_bytes(gpu, stock):
    settings = dict(image=IMAGE, gpu=gpu, plan=STOCK.with_stem(stock))
    clone = drive(**settings, presume=256)
    assert drive(**settings, cold=1, jitter_ms=3).stream() == clone.stream()
