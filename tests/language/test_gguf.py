"""What the GGUF front end refuses, and the form of its plans. Nothing here is recorded."""
import json

import pytest

from language import llama_cpp, models

SMALL = dict(layers=1, width=32, heads=2, kv_heads=1, hidden=32)


@pytest.mark.parametrize("metadata, words", [
    ({"llama.expert_count": 8}, "a mixture of experts"),
    ({"llama.attention.causal": False}, "not causal"),
    ({"llama.rope.scaling.type": "longrope"}, "'longrope'"),
    ({"llama.rope.dimension_count": 8}, "only a part of each head"),
    ({"llama.block_count": 2}, "lacks the tensor blk.1.attn_norm.weight"),
    ({"llama.block_count": 1 << 30}, "llama.block_count is 1.07374e+09, and cody takes 1 to 512"),
    ({"llama.embedding_length": None}, "llama.embedding_length is missing"),
    ({"llama.embedding_length": "wide"}, "llama.embedding_length has to be one number"),
    ({"llama.feed_forward_length": 64}, "ffn_gate.weight has another shape"),
    ({"split.count": 3}, "split into 3 files"),
    ({"tokenizer.ggml.model": "bert"}, "bert"),
    ({"tokenizer.ggml.pre": "unheard"}, "unheard"),
])
def test_what_cody_lacks_is_refused_by_name(cody, metadata, words):
    model = models.make(cody.folder / "model.gguf", "llama", metadata=metadata, **SMALL)
    assert words in cody.refusal("generate", model, "--prompt", "a", "--cloud", "127.0.0.1:1")


def test_other_architectures_types_and_tensors_are_refused_by_name(cody):
    model = models.make(cody.folder / "model.gguf", "qwen3", layers=1)
    whole = model.read_bytes()
    for changed, words in ((whole.replace(b"qwen3", b"gemma"), "its architecture is 'gemma'"),
                           (whole.replace(b"qwen3", b"qwen2"), "tensor blk.0.attn_k_norm.weight"),
                           (whole[:len(whole) - 100], "cut short"), (whole[:100], "cut short"),
                           (b"GGUF\0\0\0\3" + whole[8:], "big-endian"),
                           (b"GGUF\1" + whole[5:], "version 1")):
        (cody.folder / "bad.gguf").write_bytes(changed)
        assert words in cody.refusal("pack", "bad.gguf", "-o", "plan")
    for kind in "Q2_K", "IQ4_NL":
        llama_cpp.quantise(model, cody.folder / "bad.gguf", kind, pure=True)
        assert f"is of the type {kind}" in cody.refusal("pack", "bad.gguf", "-o", "plan")
    assert "only --context" in cody.refusal("pack", model, "--precision", "fp16", "-o", "plan")


def test_a_layer_takes_at_most_eight_jobs_and_no_kernel_of_its_own(cody):
    counts = []
    for layers in 8, 16:
        source = models.make(cody.folder / "f32.gguf", "llama", layers=layers)
        cody("pack", llama_cpp.quantise(source, cody.folder / "model.gguf", "Q4_K_M"), "-o", "plan")
        counts.append(json.loads(cody("inspect", "plan", "--json")))
    assert counts[0]["kernel_count"] == counts[1]["kernel_count"]
    assert 7 * 8 < counts[1]["dispatch_count"] - counts[0]["dispatch_count"] <= 8 * 8
