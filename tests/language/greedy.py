"""Holds cody's greedy tokens against llama.cpp's logits for the same file."""
import json

import numpy as np

from language import llama_cpp

# More than one chunk, and not whole tiles.
PROMPT = "The café 今天 🙂 said:  def f(x):\n    return x + 12345  # it's\tfine, and so on"
SMALL = dict(width=64, heads=2, kv_heads=1, hidden=128)
# How far below the best logit a token's may be. Against the same weights as float32, that is the
# float16 cache's rounding. On the file itself, llama.cpp also rounds activations to eight bits.
ROUNDING, EIGHT_BITS = 0.02, 0.4


def generate(cody, model, *options, prompt=PROMPT):
    return json.loads(cody("generate", model, "--json", "--prompt", prompt, *options))


def shortfalls(reference, answer):
    logits = reference.logits(answer["prompt_ids"] + answer["ids"])
    logits = logits[len(answer["prompt_ids"]) - 1:]
    chosen = list(logits[np.arange(len(answer["ids"])), answer["ids"]])
    if answer["end"] == "stop":
        chosen.append(logits[-1, list(reference.stops())].max())
    return logits[:len(chosen)].max(axis=1) - chosen


def assert_greedy(path, answer, prompt=PROMPT):
    reference = llama_cpp.Reference(path)
    exact = llama_cpp.Reference(llama_cpp.dequantised(path, path.with_suffix(".f32")))
    assert prompt is None or answer["prompt_ids"] == reference.tokenise(prompt, True, True)
    assert answer["text"] == reference.detokenise(answer["ids"])
    assert shortfalls(exact, answer).max() < ROUNDING
    assert shortfalls(reference, answer).max() < EIGHT_BITS
