"""Seeded language models in GGUF files that llama.cpp loads."""
import math

import numpy as np

import pypi
from language import vocabularies

pypi.use("gguf")
import gguf  # noqa: E402

ARCHITECTURES = "llama", "qwen2", "qwen3", "gpt2"
PRE = {"llama": "llama-bpe", "qwen2": "qwen2", "qwen3": "qwen2", "gpt2": "gpt-2"}
ROPE_KEYS = {"base": ("freq_base", float), "dimensions": ("dimension_count", int),
             "scaling": ("scaling.type", str), "factor": ("scaling.factor", float),
             "original_context": ("scaling.original_context_length", int),
             "attention_factor": ("scaling.attn_factor", float)}
# Where a block has its float16 fields, and each one's ratio to the first for a mean near zero.
SCALES = {"Q4_0": {0: 1}, "Q5_0": {0: 1}, "Q8_0": {0: 1}, "Q4_1": {0: 1, 2: -7.5},
          "Q5_1": {0: 1, 2: -15.5}, "Q4_K": {0: 1, 2: 7.5}, "Q5_K": {0: 1, 2: 15.5},
          "Q6_K": {208: 1}}
EMBEDDING, LOGITS = 0.5, 2.0  # their standard deviations


def describe(architecture, *, layers=2, width=256, heads=4, kv_heads=2, head_size=None, hidden=512,
             context=128, tied=False, vocabulary="bpe", pre=None, vocabulary_size=None, rope=None,
             biases=False, template=None, metadata=None):
    """The entries, and for each tensor its shape and its standard deviation, None for a norm.

    `vocabulary` is "bpe", "spm" or one from vocabularies.py. `rope` has the keys of ROPE_KEYS, and
    "freqs" for rope_freqs.weight. `biases` are llama's optional ones. `metadata` has further
    entries by their whole keys, of which None removes one.
    """
    is_gpt2, rope = architecture == "gpt2", dict(rope or {})
    kv_heads = heads if is_gpt2 else kv_heads
    head_size = head_size or width // heads * (2 if architecture == "qwen3" else 1)
    if vocabulary == "bpe":
        vocabulary = vocabularies.bpe(pre or PRE[architecture], size=vocabulary_size)
    elif vocabulary == "spm":
        vocabulary = vocabularies.spm(size=vocabulary_size)
    tokens, queries, keys = len(vocabulary["tokens"]), heads * head_size, kv_heads * head_size

    own = {"block_count": layers, "context_length": context, "embedding_length": width,
           "feed_forward_length": hidden, "attention.head_count": heads}
    if is_gpt2:
        own["attention.layer_norm_epsilon"] = 1e-5
    else:
        own |= {"attention.head_count_kv": kv_heads, "attention.layer_norm_rms_epsilon": 1e-5}
    if queries != width:
        own |= {"attention.key_length": head_size, "attention.value_length": head_size}
    has_freqs = rope.pop("freqs", False)
    own |= {f"rope.{ROPE_KEYS[key][0]}": ROPE_KEYS[key][1](value) for key, value in rope.items()}
    entries = {f"{architecture}.{key}": value for key, value in own.items()}
    entries |= {f"tokenizer.ggml.{key}": value for key, value in vocabulary.items()}
    entries |= {"tokenizer.chat_template": template} | (metadata or {})

    tensors = {"token_embd.weight": ((tokens, width), EMBEDDING)}

    def norm(name, size=width):
        tensors[f"{name}.weight"] = (size,), None
        if is_gpt2:
            tensors[f"{name}.bias"] = (size,), 0.02 if name == "output_norm" else 0.2

    def linear(name, rows, columns, gain=1.0, bias=False):
        tensors[f"{name}.weight"] = (rows, columns), gain / math.sqrt(columns)
        if bias or biases or is_gpt2:
            tensors[f"{name}.bias"] = (rows,), 0.2

    if is_gpt2:
        tensors["position_embd.weight"] = (context, width), EMBEDDING
    if has_freqs:
        tensors["rope_freqs.weight"] = (rope.get("dimensions", head_size) // 2,), None
    for block in (f"blk.{layer}" for layer in range(layers)):
        norm(f"{block}.attn_norm")
        if is_gpt2:
            linear(f"{block}.attn_qkv", 3 * width, width, 1.3)
        else:
            for name, rows in ("q", queries), ("k", keys), ("v", keys):
                linear(f"{block}.attn_{name}", rows, width, 1.3, architecture == "qwen2")
        if architecture == "qwen3":
            norm(f"{block}.attn_q_norm", head_size)
            norm(f"{block}.attn_k_norm", head_size)
        linear(f"{block}.attn_output", width, queries, 0.4)
        norm(f"{block}.ffn_norm")
        if not is_gpt2:
            linear(f"{block}.ffn_gate", hidden, width)
        linear(f"{block}.ffn_up", hidden, width)
        linear(f"{block}.ffn_down", width, hidden)
    norm("output_norm")
    if not tied:
        tensors["output.weight"] = (tokens, width), EMBEDDING
    return entries, tensors


def floats(rng, name, shape, deviation):
    if deviation:
        return rng.standard_normal(shape, np.float32) * np.float32(deviation)
    if name == "rope_freqs.weight":
        return np.geomspace(1, 8, shape[0], dtype=np.float32)
    weights = rng.uniform(0.6, 1.4, shape)
    if name == "output_norm.weight":
        # Without the signs, tied embeddings would predict the token that came in.
        weights *= rng.choice([-1, 1], shape) * LOGITS / EMBEDDING / math.sqrt(shape[0])
    return weights.astype(np.float32)


def random_blocks(rng, kind, shape, deviation):
    length, size = gguf.GGML_QUANT_SIZES[kind]

    def blocks(count, scale):
        words = rng.bit_generator.random_raw(count * size // 8 + 1)
        data = words.view(np.uint8)[:count * size].reshape(count, size)
        scales = rng.choice([-scale, scale], count)
        for offset, ratio in SCALES[kind.name].items():
            data.view(np.float16)[:, offset // 2] = scales * ratio
        return data

    unit = gguf.quants.dequantize(blocks(64, 1.0), kind).std()
    return blocks(math.prod(shape) // length, deviation / unit)


def write(path, architecture, entries, tensors=None, matrix_type="F32", matrix=None, rng=None):
    """Holds one tensor at a time. `matrix` makes the data of each that has `matrix_type`, which is
    one name or one for each."""
    writer, tensors = gguf.GGUFWriter(path, architecture), tensors or {}
    adders = {bool: writer.add_bool, int: writer.add_uint32, float: writer.add_float32,
              str: writer.add_string, list: writer.add_array}
    for key, value in entries.items():
        if value is not None:
            adders[type(value)](key, value)
    matrices = {name for name, (shape, _) in tensors.items()
                if len(shape) == 2 and name != "position_embd.weight"}
    for name, (shape, _) in tensors.items():
        own = matrix_type[name] if isinstance(matrix_type, dict) else matrix_type
        kind = gguf.GGMLQuantizationType[own if name in matrices else "F32"]
        length, size = gguf.GGML_QUANT_SIZES[kind]
        assert shape[-1] % length == 0, f"{name} has no whole blocks of {kind.name}"
        writer.add_tensor_info(name, shape, np.dtype(np.float32),
                               math.prod(shape) // length * size, kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_ti_data_to_file()
    for name, tensor in tensors.items():
        writer.write_tensor_data(matrix(name, *tensor) if name in matrices
                                 else floats(rng, name, *tensor))
    writer.close()
    return path


def make(path, architecture, *, seed=0, dtype="F32", **options):
    """Takes the options of `describe`. `dtype` is any that the gguf package can round to."""
    rng, kind = np.random.default_rng(seed), gguf.GGMLQuantizationType[dtype]
    return write(path, architecture, *describe(architecture, **options), dtype,
                 lambda *tensor: gguf.quants.quantize(floats(rng, *tensor), kind), rng)


def make_random_quantised(path, architecture, type="Q4_0", *, seed=0, **options):
    """Its matrices are blocks of random bytes, so a billion parameters take seconds.

    `type` may be a function of a tensor's name.
    """
    rng, (entries, tensors) = np.random.default_rng(seed), describe(architecture, **options)
    types = {name: type(name) if callable(type) else type for name in tensors}

    def matrix(name, *tensor):
        return random_blocks(rng, gguf.GGMLQuantizationType[types[name]], *tensor)

    return write(path, architecture, entries, tensors, types, matrix, rng)
