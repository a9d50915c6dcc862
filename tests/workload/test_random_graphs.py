"""Random graphs give the same answers on softmali, on the host's GLES and in onnxruntime."""
import numpy as np
import pytest

import models
import reference
from random_graph import Graph


@pytest.mark.parametrize(
    "seed", [*range(3), *(pytest.param(seed, marks=pytest.mark.long) for seed in range(3, 40))]
)
def test_softmali_the_host_and_onnxruntime_agree(cody, seed):
    graph = Graph(seed, operators=40)
    path = models.save(cody, graph.model)
    on_host = models.on_host(cody, path, graph.inputs)
    models.assert_close(on_host, reference.onnxruntime(path, graph.inputs))
    models.assert_close(models.on_softmali(cody, path, graph.inputs), on_host)


def test_layers_chain_by_name_to_the_whole_plans_answer(cody):
    graph = Graph(100, operators=14)
    path = models.save(cody, graph.model)
    cody("pack", path, "--layers", "layers")
    plans = sorted((cody.folder / "layers").glob("*.plan"))
    tensors = dict(graph.inputs)
    for plan in plans:
        inputs = {
            buffer.name: tensors[buffer.name.replace("~", "_")]
            for buffer in models.read_plan(plan).buffers
            if buffer.role == "input"
        }
        tensors |= models.on_host(cody, plan, inputs, "--weights", plan.with_suffix(".weights"))
    assert len(plans) > 5 and "_scratch.0" in tensors
    for name, value in models.on_host(cody, path, graph.inputs).items():
        assert np.array_equal(tensors[name], value)
