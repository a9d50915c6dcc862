"""conda-forge's llama.cpp, installed once in the cache, as the reference for language models."""
import ctypes
import fcntl
import functools
import hashlib
import os
import shutil
import subprocess
from ctypes import POINTER, c_bool, c_char_p, c_float, c_int32, c_size_t, c_void_p

import numpy as np
import pytest

from harness import CACHE

PINS = "llama.cpp=9222=cpu_mkl_h261e0c4_0", "libstdcxx=16.2.0", "libvulkan-loader=1.4.357.0"
# The build links to MKL, which takes 800 MB, for this function and cblas_sgemm. NumPy's BLAS has
# the latter.
MKL = "void MKL_Set_Num_Threads(int count) {}"
# llama.cpp turns to BLAS from 32 tokens on. Below that, a prompt is computed as single tokens are.
BATCH = 16
F16 = 1
LOG = ctypes.CFUNCTYPE(None, c_int32, c_char_p, c_void_p)
SILENCE = LOG(lambda *_: None)


def fields(kind, names):
    return [(name, kind) for name in names.split()]


class ModelParams(ctypes.Structure):
    _fields_ = [*fields(c_void_p, "devices overrides"),
                *fields(c_int32, "n_gpu_layers split_mode main_gpu"), ("pointers", c_void_p * 4),
                *fields(c_bool, "vocab_only use_mmap use_direct_io use_mlock check_tensors "
                                "use_extra_bufts no_host no_alloc")]


class ContextParams(ctypes.Structure):
    _fields_ = [*fields(c_int32, "n_ctx n_batch n_ubatch n_seq_max n_rs_seq n_threads "
                                 "n_threads_batch ctx_type rope_scaling_type pooling_type "
                                 "attention_type flash_attn_type"),
                ("rope", c_float * 8), ("eval", c_void_p * 2), *fields(c_int32, "type_k type_v"),
                ("abort", c_void_p * 2), ("flags", c_bool * 6), ("samplers", c_void_p),
                ("n_samplers", c_size_t)]


class Batch(ctypes.Structure):
    _fields_ = [("n_tokens", c_int32), *fields(c_void_p, "token embd pos n_seq_id seq_id logits")]


FUNCTIONS = {
    "log_set": (None, LOG, c_void_p),
    "model_default_params": (ModelParams,),
    "model_load_from_file": (c_void_p, c_char_p, ModelParams),
    "model_free": (None, c_void_p),
    "model_get_vocab": (c_void_p, c_void_p),
    "vocab_n_tokens": (c_int32, c_void_p),
    "vocab_is_eog": (c_bool, c_void_p, c_int32),
    "tokenize": (c_int32, c_void_p, c_char_p, c_int32, c_void_p, c_int32, c_bool, c_bool),
    "token_to_piece": (c_int32, c_void_p, c_int32, c_char_p, c_int32, c_int32, c_bool),
    "context_default_params": (ContextParams,),
    "init_from_model": (c_void_p, c_void_p, ContextParams),
    "free": (None, c_void_p),
    "decode": (c_int32, c_void_p, Batch),
    "get_logits": (POINTER(c_float), c_void_p),
}


@functools.cache
def folder():
    digest = hashlib.sha256(repr((PINS, MKL)).encode()).hexdigest()[:12]
    prefix = CACHE / f"llama.cpp-{digest}"
    CACHE.mkdir(parents=True, exist_ok=True)
    with open(f"{prefix}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (prefix / "done").exists():
            if not shutil.which("micromamba"):
                pytest.skip("llama.cpp is fetched by micromamba, which is not on the PATH")
            shutil.rmtree(prefix, ignore_errors=True)
            subprocess.run(["micromamba", "create", "--quiet", "--yes", "--no-deps", "--prefix",
                            prefix, "--channel", "conda-forge", *PINS], check=True)
            subprocess.run(["cc", "-shared", "-fPIC", "-xc", "-", "-Wl,--no-as-needed",
                            "-l:libblas.so.3", "-o", prefix / "lib" / "libmkl_rt.so.3"],
                           input=MKL, text=True, check=True)
            (prefix / "done").touch()
    return prefix


@functools.cache
def library():
    os.environ["GGML_DISABLE_VULKAN"] = "1"
    llama = ctypes.CDLL(str(folder() / "lib" / "libllama.so"))
    for name, (result, *arguments) in FUNCTIONS.items():
        function = getattr(llama, f"llama_{name}")
        function.restype, function.argtypes = result, arguments
    llama.llama_log_set(SILENCE, None)
    llama.llama_backend_init()
    return llama


def run_quantize(*arguments):
    done = subprocess.run([folder() / "bin" / "llama-quantize", *arguments, "1"],
                          env={**os.environ, "GGML_DISABLE_VULKAN": "1"}, capture_output=True)
    assert done.returncode == 0, done.stderr[-2000:].decode(errors="replace")


def quantise(source, target, type_name, pure=False):
    """With `pure`, every matrix gets that type, and not llama.cpp's mixture of that name."""
    run_quantize(*["--pure"] * pure, source, target, type_name)
    return target


def dequantised(source, target):
    """A tighter reference, since llama.cpp rounds activations to 8 bits for quantised weights."""
    run_quantize("--allow-requantize", source, target, "F32")
    return target


class Reference:
    """A model on one thread, with a float16 cache and no flash attention."""

    def __init__(self, path, vocabulary_only=False):
        self.llama = library()
        params = self.llama.llama_model_default_params()
        params.n_gpu_layers, params.vocab_only, params.use_extra_bufts = 0, vocabulary_only, False
        self.model = self.llama.llama_model_load_from_file(os.fsencode(path), params)
        assert self.model, f"llama.cpp does not load {path}"
        self.vocabulary = self.llama.llama_model_get_vocab(self.model)
        self.size = self.llama.llama_vocab_n_tokens(self.vocabulary)

    def __del__(self):
        if getattr(self, "model", None):
            self.llama.llama_model_free(self.model)

    def tokenise(self, text, add_special=True, parse_special=False):
        data = text.encode()
        ids = np.empty(4 * len(data) + 8, np.int32)
        count = self.llama.llama_tokenize(self.vocabulary, data, len(data), ids.ctypes.data,
                                          len(ids), add_special, parse_special)
        assert count >= 0
        return ids[:count].tolist()

    def piece(self, token, special=False):
        """Its bytes. A control token has none, unless `special`."""
        piece = ctypes.create_string_buffer(4096)
        size = self.llama.llama_token_to_piece(self.vocabulary, token, piece, len(piece), 0,
                                               special)
        assert size >= 0
        return piece.raw[:size]

    def detokenise(self, ids):
        """The text as it streams, so with any space that SentencePiece puts first."""
        return b"".join(map(self.piece, ids)).decode(errors="replace")

    def stops(self):
        return {token for token in range(self.size)
                if self.llama.llama_vocab_is_eog(self.vocabulary, token)}

    def context(self, length):
        params = self.llama.llama_context_default_params()
        params.n_ctx, params.n_batch, params.n_ubatch = length + BATCH, BATCH, BATCH
        params.n_threads = params.n_threads_batch = 1
        params.flash_attn_type, params.type_k, params.type_v = 0, F16, F16
        context = self.llama.llama_init_from_model(self.model, params)
        assert context
        return context

    def decode(self, context, ids):
        rows = []
        for start in range(0, len(ids), BATCH):
            tokens = np.array(ids[start:start + BATCH], np.int32)
            wanted = np.ones(len(tokens), np.int8)
            batch = Batch(len(tokens), token=tokens.ctypes.data, logits=wanted.ctypes.data)
            assert self.llama.llama_decode(context, batch) == 0
            rows.append(np.ctypeslib.as_array(self.llama.llama_get_logits(context),
                                              (len(tokens), self.size)).copy())
        return np.concatenate(rows)

    def logits(self, ids):
        """A row for each of the ids, from an empty context."""
        context = self.context(len(ids))
        try:
            return self.decode(context, ids)
        finally:
            self.llama.llama_free(context)

    def greedy(self, ids, count):
        """The next `count` ids, past any stop token."""
        context, chosen = self.context(len(ids) + count), []
        try:
            for _ in range(count):
                chosen.append(int(self.decode(context, chosen[-1:] or ids)[-1].argmax()))
            return chosen
        finally:
            self.llama.llama_free(context)
