"""Converts a Llama or GPT-2 model with a byte-level vocabulary to a GGUF file in float16.

Usage: to_gguf.py FOLDER FILE

FOLDER has Hugging Face's config.json, tokenizer.json, tokenizer_config.json and safetensors files.
It needs PyPI's gguf package and no PyTorch. llama.cpp's convert_hf_to_gguf.py knows more models.
"""
import argparse
import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from numpy.typing import NDArray

Json = dict[str, Any]
Tensors = Iterator[tuple[str, NDArray[np.float32]]]
# The steps of a pre-tokeniser, and llama.cpp's name for them.
PRE_TOKENISERS = {("ByteLevel",): "gpt-2", ("Digits", "ByteLevel"): "smollm"}


def read_tensors(folder: Path) -> Tensors:
    for path in sorted(folder.glob("*.safetensors")):
        for name, tensor in gguf.utility.SafetensorsLocal(path).tensors.items():
            if name.endswith((".attn.bias", ".attn.masked_bias", ".inv_freq")):
                continue  # masks and tables, which are no weights
            if tensor.dtype not in ("F32", "F16", "BF16"):
                raise ValueError(f"{name} is {tensor.dtype}, and not F32, F16 or BF16")
            values = gguf.quants.dequantize(np.asarray(tensor.mmap_bytes()),
                                            gguf.GGMLQuantizationType[tensor.dtype])
            yield name, values.reshape(tensor.shape)


def llama(writer: Any, config: Json, tensors: Tensors) -> Tensors:
    if config.get("rope_scaling") or config["hidden_act"] != "silu":
        raise ValueError("only Llama models with SiLU and without rope_scaling are converted")
    heads = config["num_attention_heads"]
    head_size = config.get("head_dim") or config["hidden_size"] // heads
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads)
    writer.add_head_count_kv(config.get("num_key_value_heads", heads))
    writer.add_key_length(head_size)
    writer.add_value_length(head_size)
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config.get("rope_parameters", config).get("rope_theta", 10000))
    for name, values in tensors:
        # Transformers rotates the halves of a head, and GGUF's llama rotates neighbours.
        if ".q_proj." in name or ".k_proj." in name:
            halves = values.reshape(-1, 2, head_size // 2, *values.shape[1:])
            values = halves.swapaxes(1, 2).reshape(values.shape)
        yield name, values


def gpt2(writer: Any, config: Json, tensors: Tensors) -> Tensors:
    writer.add_context_length(config["n_positions"])
    writer.add_embedding_length(config["n_embd"])
    writer.add_feed_forward_length(config.get("n_inner") or 4 * config["n_embd"])
    writer.add_head_count(config["n_head"])
    writer.add_layer_norm_eps(config["layer_norm_epsilon"])
    for name, values in tensors:
        # Its Conv1D layers have a row for each input.
        yield name, values.T if ".c_" in name else values


def add_vocabulary(writer: Any, folder: Path, size: int) -> None:
    tokeniser = json.loads((folder / "tokenizer.json").read_bytes())
    split = tokeniser["pre_tokenizer"] or {"type": "none"}
    steps = tuple(step["type"] for step in split.get("pretokenizers", [split]))
    if steps not in PRE_TOKENISERS:
        raise ValueError(f"the pre-tokeniser {' + '.join(steps)} is not GPT-2's or SmolLM's")
    tokens, kinds = [f"[PAD{index}]" for index in range(size)], [gguf.TokenType.UNUSED] * size
    for text, index in tokeniser["model"]["vocab"].items():
        tokens[index], kinds[index] = text, gguf.TokenType.NORMAL
    for added in tokeniser["added_tokens"]:
        tokens[added["id"]] = added["content"]
        kinds[added["id"]] = gguf.TokenType["CONTROL" if added["special"] else "USER_DEFINED"]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(PRE_TOKENISERS[steps])
    writer.add_token_list(tokens)
    writer.add_token_types(kinds)
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer)


def convert(folder: Path, target: Path) -> None:
    config = json.loads((folder / "config.json").read_bytes())
    architecture = config.get("model_type")
    if architecture not in ("llama", "gpt2"):
        raise ValueError(f"the model is of type {architecture}, and not llama or gpt2")
    layers = config["num_hidden_layers" if architecture == "llama" else "n_layer"]
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH[architecture.upper()], layers)
    writer = gguf.GGUFWriter(target, architecture)
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_F16)
    writer.add_block_count(layers)
    add_vocabulary(writer, folder, config["vocab_size"])
    adapt = llama if architecture == "llama" else gpt2
    for name, values in adapt(writer, config, read_tensors(folder)):
        if not (new_name := names.get_name(name, (".weight", ".bias"))):
            raise ValueError(f"GGUF has no name for the tensor {name}")
        is_matrix = values.ndim == 2 and new_name != "position_embd.weight"
        writer.add_tensor(new_name, values.astype(np.float16 if is_matrix else np.float32, "C"))
    if not writer.tensors[0]:
        raise ValueError(f"{folder} has no safetensors file")
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("file", type=Path)
    arguments = parser.parse_args()
    try:
        convert(arguments.folder, arguments.file)
    except KeyError as key:
        sys.exit(f"to_gguf.py: the model's JSON files have no {key}")
    except (OSError, ValueError) as error:
        sys.exit(f"to_gguf.py: {error}")


if __name__ == "__main__":
    main()
