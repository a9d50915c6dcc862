"""Trained models, and one of a billion parameters, through record and replay."""
import json
import re
import subprocess
import sys

import pytest

from harness import BUILD
from language import llama_cpp, models, trained
from language.greedy import EIGHT_BITS, generate
from language.world import World

pytestmark = pytest.mark.long
TOKENS = 16


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    with World(tmp_path_factory.mktemp("trained")).running() as world:
        yield world


@pytest.mark.parametrize("name, kind, prompt", [
    (trained.SMOLLM2, "Q4_K_M", "What is the capital of France?"),
    # Once it is quantised, llama.cpp's rounding of its large activations changes the text.
    (trained.GPT2, "F16", "The Industrial Revolution began in"),
])
def test_it_writes_llama_cpps_text_plain_and_sealed(world, name, kind, prompt):
    model = trained.gguf(name, kind)
    reference = llama_cpp.Reference(model)
    plain = generate(world.device, model, "--tokens", TOKENS, "--cloud", world.cloud.address,
                     prompt=prompt)
    ids = reference.greedy(plain["prompt_ids"], TOKENS)
    ids = ids[:min([ids.index(stop) for stop in reference.stops() if stop in ids] + [TOKENS])]
    assert len(ids) > 5 and (plain["ids"], plain["text"]) == (ids, reference.detokenise(ids))
    bundle = world.publish(model, name.split("/")[1])
    sealed = world.ask_sealed(bundle, "--prompt", prompt, "--tokens", TOKENS)
    assert sealed["text"] == plain["text"]


def test_a_billion_parameters_record_in_one_round_trip_each_and_give_a_token(world):
    """Llama 3.2 1B's sizes. Its embeddings are more than one slice holds."""
    model = models.make_random_quantised(
        world.folder / "large.gguf", "llama", layers=16, width=2048, heads=32, kv_heads=8,
        hidden=8192, tied=True, vocabulary_size=128256, context=2048)
    assert sum(int(each.n_elements) for each in models.gguf.GGUFReader(model).tensors) > 1e9
    program = ("import logging, sys, cody; logging.basicConfig(level=logging.INFO); "
               "answer = cody.LanguageModel(sys.argv[1], cloud=sys.argv[2])"
               ".generate('Hello', tokens=1); answer.read(); "
               "print([answer.prompt_ids, answer.ids])")
    done = subprocess.run([sys.executable, "-c", program, model, world.cloud.address], text=True,
                          env={**world.device.env, "PYTHONPATH": BUILD / "python"},
                          capture_output=True)
    assert re.findall(r"blocking for (\d+) round trips", done.stderr) == ["1", "1"], done.stderr
    prompt, [token] = json.loads(done.stdout)
    logits = llama_cpp.Reference(model).logits(prompt)[-1]
    assert logits.max() - logits[token] < EIGHT_BITS
