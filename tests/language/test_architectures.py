"""Each architecture and type through record and replay, against llama.cpp."""
import json

import numpy as np
import pytest

from harness import BIFROST
from language import llama_cpp, models
from language.greedy import PROMPT, assert_greedy, generate

TOKENS = 40
TYPES = "F32", "F16", "BF16", "Q8_0", "Q4_0", "Q4_1", "Q5_0", "Q5_1", "Q4_K", "Q5_K", "Q6_K"
# Between them they have every type, and each way in which a model's parts can differ.
MIXTURES = {
    "llama": (dict(heads=8, kv_heads=1, hidden=1024, tied=True, vocabulary="spm",
                   rope={"freqs": True, "base": 500000}),
              "Q4_K", dict(attn_v="Q6_K", token_embd="Q6_K", attn_output="Q5_K")),
    "qwen2": (dict(width=224, heads=14, kv_heads=2, hidden=608,
                   rope={"scaling": "yarn", "factor": 4, "original_context": 32}),
              "Q4_0", dict(ffn_up="Q4_1", output="Q5_0")),
    "qwen3": (dict(width=96, heads=4, kv_heads=2, head_size=36, hidden=200),
              "BF16", dict(attn_k="F16")),
    "gpt2": (dict(width=96, heads=3, hidden=384, tied=True),
             "Q8_0", dict(ffn_up="Q5_1", ffn_down="F32")),
}


def mixture(folder, architecture):
    options, kind, others = MIXTURES[architecture]
    source = models.make(folder / "f32.gguf", architecture, **options)
    entries, tensors = models.describe(architecture, **options)
    kinds = {name: others.get(name.split(".")[-2], kind) for name in tensors}
    data = {}
    for each in set(kinds.values()):
        file = models.gguf.GGUFReader(llama_cpp.quantise(source, folder / each, each, pure=True))
        data |= {tensor.name: tensor.data for tensor in file.tensors if kinds[tensor.name] == each}
    return models.write(folder / "model.gguf", architecture, entries, tensors, kinds,
                        lambda name, *_: data[name], np.random.default_rng(1))


def check(cody, path, *options):
    """A stop token ends an answer early, and then a longer prompt gives more."""
    prompt, left = PROMPT, TOKENS
    for _ in range(TOKENS):
        answer = generate(cody, path, "--tokens", left, *options, prompt=prompt)
        assert_greedy(path, answer, prompt)
        prompt, left = f"{prompt} {left}", left - len(answer["ids"])
        if not left:
            break
    assert not left and len(answer["prompt_ids"]) > 37


def types_in(path):
    return {tensor.tensor_type.name for tensor in models.gguf.GGUFReader(path).tensors
            if len(tensor.shape) == 2}


def test_the_mixtures_have_every_type(tmp_path):
    assert set().union(*(types_in(mixture(tmp_path, name)) for name in MIXTURES)) == set(TYPES)


@pytest.mark.parametrize("architecture", MIXTURES)
def test_greedy_tokens_are_llama_cpps(cody, architecture):
    check(cody, mixture(cody.folder, architecture))


@pytest.mark.long
@pytest.mark.parametrize("gpu", [*BIFROST, "g610-rk3588", "v3d-bcm2711"])
def test_on_the_other_gpus(cody, gpu):
    check(cody, mixture(cody.folder, "llama"), "--gpu", f"sim:{gpu}")


@pytest.mark.long
@pytest.mark.parametrize("architecture", MIXTURES)
def test_on_a_v3d_whose_products_are_its_own(cody, architecture):
    check(cody, mixture(cody.folder, architecture), "--gpu", "sim:v3d-bcm2711")


@pytest.mark.long
@pytest.mark.parametrize("kind", [*TYPES, "Q4_K_M"])
@pytest.mark.parametrize("architecture", models.ARCHITECTURES)
def test_each_architecture_in_each_type(cody, architecture, kind):
    source = models.make(cody.folder / "f32.gguf", architecture)
    check(cody, llama_cpp.quantise(source, cody.folder / "model.gguf", kind, pure=kind in TYPES))


@pytest.mark.long
@pytest.mark.parametrize("options", [
    dict(biases=True, rope={"scaling": "linear", "factor": 2}),
    dict(heads=2, kv_heads=1, head_size=256, rope={"scaling": "none", "factor": 2}),
    dict(layers=1, width=2048, heads=32, kv_heads=32),
], ids=["biases", "wide heads", "one wide layer"])
def test_llamas_of_other_forms(cody, options):
    check(cody, models.make(cody.folder / "model.gguf", "llama", dtype="F16", **options))


@pytest.mark.long
def test_products_that_are_cut_for_a_stock_drivers_short_jobs(cody):
    model = models.make_random_quantised(cody.folder / "model.gguf", "llama", width=2048, heads=16,
                                         hidden=8192, biases=True, vocabulary_size=32003)
    counts = []
    for gpu in "sim:g57-mt8192", "drm:":
        cody("pack", model, "--gpu", gpu, "-o", "plan")
        counts.append(json.loads(cody("inspect", "plan", "--json"))["dispatch_count"])
    assert counts[1] >= counts[0] + 4
    answer = generate(cody, "plan", "--weights", model, "--tokens", 6, prompt="Hello there")
    assert_greedy(model, answer, "Hello there")
