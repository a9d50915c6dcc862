"""Trained language models from Hugging Face, as GGUF files in the cache."""
import fcntl
import os
import subprocess
import sys
import tempfile

import pytest

import pypi
from harness import CACHE, ROOT
from language import llama_cpp

SMOLLM2, GPT2 = "HuggingFaceTB/SmolLM2-135M-Instruct", "openai-community/gpt2"
FILES = "config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"


def python(packages, *arguments):
    return subprocess.run([sys.executable, *arguments], capture_output=True, text=True,
                          env={**os.environ, "PYTHONPATH": str(pypi.folder(packages))})


def convert(name, target):
    with tempfile.TemporaryDirectory(dir=target.parent) as folder:
        done = python("hub", "-m", "huggingface_hub.cli.hf", "download", name, *FILES,
                      "--local-dir", folder)
        if "huggingface_hub.errors" in done.stderr:
            pytest.skip(f"Hugging Face is out of reach: {done.stderr.splitlines()[-1]}")
        assert done.returncode == 0, done.stderr
        done = python("gguf", ROOT / "examples" / "to_gguf.py", folder, target)
        assert done.returncode == 0, done.stderr


def gguf(name, type="F16"):
    """`type` is one of llama-quantize's. It skips the test if the model cannot be fetched."""
    path = CACHE / "trained" / f"{name.split('/')[-1]}-{type}.gguf"
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(path.with_suffix(".lock"), "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not path.exists():
            partial = path.with_suffix(".partial")
            if type == "F16":
                convert(name, partial)
            else:
                llama_cpp.quantise(gguf(name), partial, type)
            partial.rename(path)
    return path
