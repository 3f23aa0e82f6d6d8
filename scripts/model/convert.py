"""Turns SmolVLM's published weights into the two GGUF files that Ollama loads, without PyTorch.

Usage: convert.py WEIGHTS_FOLDER OUTPUT_FOLDER
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import ml_dtypes  # noqa: F401  Teaches NumPy the bfloat16 that the weights are in.
import numpy as np
from safetensors import safe_open

Tensors = Iterator[tuple[str, np.ndarray]]

# A larger picture is cut into tiles, and five tiles take minutes on two cores.
LONGEST_EDGE = 512


def read_json(folder: Path, name: str) -> Any:
    return json.loads((folder / f"{name}.json").read_text())


def read_tensors(folder: Path, *, of_vision: bool) -> Tensors:
    with safe_open(folder / "model.safetensors", "numpy") as weights:
        for name in sorted(weights.keys()):
            if name.startswith(("model.vision_model", "model.connector")) == of_vision:
                yield name, weights.get_tensor(name).astype(np.float32)


def save(writer: gguf.GGUFWriter, names: gguf.TensorNameMap, tensors: Tensors) -> None:
    for published, values in tensors:
        name = names.get_name(published, try_suffixes=(".weight", ".bias"))
        if name is None:
            sys.exit(f"GGUF has no name for the tensor {published}")
        is_matrix = values.ndim == 2 and "position" not in name
        kind = gguf.GGMLQuantizationType.Q8_0 if is_matrix else gguf.GGMLQuantizationType.F32
        writer.add_tensor(name, gguf.quantize(values, kind), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def add_vocabulary(writer: gguf.GGUFWriter, folder: Path, size: int) -> None:
    tokenizer = read_json(folder, "tokenizer")
    tokens = [(f"[PAD{number}]", gguf.TokenType.NORMAL) for number in range(size)]
    for text, number in tokenizer["model"]["vocab"].items():
        tokens[number] = (text, gguf.TokenType.NORMAL)
    for special in tokenizer["added_tokens"]:
        tokens[special["id"]] = (special["content"], gguf.TokenType.CONTROL)
    texts = [text for text, _ in tokens]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(texts)
    writer.add_token_types([kind for _, kind in tokens])
    merges = tokenizer["model"]["merges"]
    writer.add_token_merges([" ".join(pair) if isinstance(pair, list) else pair for pair in merges])
    roles = read_json(folder, "tokenizer_config")
    writer.add_bos_token_id(texts.index(roles["bos_token"]))
    writer.add_eos_token_id(texts.index(roles["eos_token"]))
    writer.add_add_bos_token(False)


def language_tensors(folder: Path, head_size: int) -> Tensors:
    for name, values in read_tensors(folder, of_vision=False):
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            # The published rows of a head are all first halves of rotary pairs, then all second
            # halves. GGUF wants each pair together.
            rows = np.arange(len(values)).reshape(-1, 2, head_size // 2)
            values = values[rows.swapaxes(1, 2).ravel()]
        yield name.replace(".text_model", ""), values


def convert_language(folder: Path, output: Path) -> None:
    text = read_json(folder, "config")["text_config"]
    writer = gguf.GGUFWriter(output, "llama")
    for add, key in [
        (writer.add_block_count, "num_hidden_layers"),
        (writer.add_context_length, "max_position_embeddings"),
        (writer.add_embedding_length, "hidden_size"),
        (writer.add_feed_forward_length, "intermediate_size"),
        (writer.add_head_count, "num_attention_heads"),
        (writer.add_head_count_kv, "num_key_value_heads"),
        (writer.add_rope_dimension_count, "head_dim"),
        (writer.add_rope_freq_base, "rope_theta"),
        (writer.add_layer_norm_rms_eps, "rms_norm_eps"),
    ]:
        add(text[key])
    add_vocabulary(writer, folder, text["vocab_size"])
    names = gguf.TensorNameMap(gguf.MODEL_ARCH.LLAMA, text["num_hidden_layers"])
    save(writer, names, language_tensors(folder, text["head_dim"]))


def convert_vision(folder: Path, output: Path) -> None:
    config, scaling = read_json(folder, "config"), read_json(folder, "preprocessor_config")
    vision = config["vision_config"]
    writer = gguf.GGUFWriter(output, "clip")
    settings: list[tuple[Any, Any]] = [
        (writer.add_clip_projector_type, "idefics3"),
        (writer.add_clip_has_vision_encoder, True),
        (writer.add_vision_use_gelu, True),
        (writer.add_vision_preproc_image_size, LONGEST_EDGE),
        (writer.add_vision_image_mean, scaling["image_mean"]),
        (writer.add_vision_image_std, scaling["image_std"]),
        (writer.add_vision_projection_dim, config["text_config"]["hidden_size"]),
        (writer.add_vision_projector_scale_factor, config["scale_factor"]),
        (writer.add_vision_attention_layernorm_eps, vision["layer_norm_eps"]),
        (writer.add_vision_block_count, vision["num_hidden_layers"]),
        (writer.add_vision_embedding_length, vision["hidden_size"]),
        (writer.add_vision_feed_forward_length, vision["intermediate_size"]),
        (writer.add_vision_head_count, vision["num_attention_heads"]),
        (writer.add_vision_image_size, vision["image_size"]),
        (writer.add_vision_patch_size, vision["patch_size"]),
    ]
    for add, value in settings:
        add(value)
    names = gguf.TensorNameMap(gguf.MODEL_ARCH.MMPROJ, vision["num_hidden_layers"])
    save(writer, names, read_tensors(folder, of_vision=True))


if __name__ == "__main__":
    weights_folder, output_folder = (Path(argument) for argument in sys.argv[1:])
    output_folder.mkdir(parents=True, exist_ok=True)
    convert_language(weights_folder, output_folder / "language.gguf")
    convert_vision(weights_folder, output_folder / "vision.gguf")
