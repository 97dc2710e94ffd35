"""A small real model for tests: Hugging Face's SmolLM2-360M-Instruct (Apache-2.0), as a GGUF file.

Needs the `test-model` extra.
"""

import json
from pathlib import Path

import gguf
import numpy as np
from filelock import FileLock
from huggingface_hub import snapshot_download
from safetensors import deserialize

REPOSITORY = "HuggingFaceTB/SmolLM2-360M-Instruct"
KEYS = gguf.Keys
# Where each number of config.json goes.
SIZES = {
    "num_hidden_layers": KEYS.LLM.BLOCK_COUNT,
    "hidden_size": KEYS.LLM.EMBEDDING_LENGTH,
    "intermediate_size": KEYS.LLM.FEED_FORWARD_LENGTH,
    "max_position_embeddings": KEYS.LLM.CONTEXT_LENGTH,
    "num_attention_heads": KEYS.Attention.HEAD_COUNT,
    "num_key_value_heads": KEYS.Attention.HEAD_COUNT_KV,
}
CONSTANTS = {"rope_theta": KEYS.Rope.FREQ_BASE, "rms_norm_eps": KEYS.Attention.LAYERNORM_RMS_EPS}


def smollm2(cache_dir) -> Path:
    """Download and convert the model, unless the folder already has it."""
    target = Path(cache_dir) / "smollm2-360m.gguf"
    target.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(target.with_suffix(".lock")):
        if not target.exists():
            source = snapshot_download(REPOSITORY, allow_patterns=["*.json", "model.safetensors"])
            unfinished = target.with_suffix(".part")
            convert(Path(source), unfinished)
            unfinished.replace(target)
    return target


def convert(source, target):
    config = json.loads((source / "config.json").read_bytes())
    writer = gguf.GGUFWriter(target, arch="llama")
    for name, key in SIZES.items():
        writer.add_uint32(key.format(arch="llama"), config[name])
    for name, key in CONSTANTS.items():
        writer.add_float32(key.format(arch="llama"), config[name])
    add_tokenizer(writer, source)
    add_weights(writer, source, config)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def add_tokenizer(writer, source):
    described = json.loads((source / "tokenizer.json").read_bytes())
    pieces = {number: piece for piece, number in described["model"]["vocab"].items()}
    types = [gguf.TokenType.NORMAL] * len(pieces)
    for token in described["added_tokens"]:
        types[token["id"]] = gguf.TokenType.CONTROL
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list([pieces[number] for number in range(len(pieces))])
    writer.add_token_types(types)
    gguf.SpecialVocab(source, load_merges=True).add_to_gguf(writer, quiet=True)


def add_weights(writer, source, config):
    renamer = gguf.TensorNameMap(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    head_size = config["hidden_size"] // config["num_attention_heads"]
    for name, tensor in sorted(deserialize((source / "model.safetensors").read_bytes())):
        assert tensor["dtype"] == "BF16", "a bfloat16 is read here as the top half of a float32"
        bits = np.frombuffer(tensor["data"], "<u2").astype(np.uint32) << 16
        values = bits.view(np.float32).reshape(tensor["shape"])
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            values = values[paired_rows(len(values), head_size)]
        kind = gguf.GGMLQuantizationType["Q8_0" if values.ndim == 2 else "F32"]
        renamed = renamer.get_name(name.removesuffix(".weight")) + ".weight"
        writer.add_tensor(renamed, gguf.quantize(values, kind), raw_dtype=kind)


def paired_rows(rows, head_size):
    """Transformers rotates row i of a head with row i + half; llama.cpp wants the two side by side."""
    half = head_size // 2
    return [
        head + i + offset for head in range(0, rows, head_size) for i in range(half) for offset in (0, half)
    ]
