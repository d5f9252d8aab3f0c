"""A tiny BERT with random weights, saved as the hub would hold it, and a plain numpy run of it."""

import json
import math

import numpy as np
from safetensors.numpy import save_file

WORDS = ["[UNK]", "[CLS]", "[SEP]", "query", "passage", ":", "bees", "hum", "cows", "moo"]
WIDTH, HEADS, LAYERS, POSITIONS = 32, 4, 2, 40


def save_bert(folder, classify=False, **extra_files):
    """`extra_files` maps a file's name to its JSON. Returns the weights."""
    weights = _weights(classify)
    config = {
        "model_type": "bert",
        "hidden_size": WIDTH,
        "num_attention_heads": HEADS,
        "num_hidden_layers": LAYERS,
        "max_position_embeddings": POSITIONS,
    }
    for name, content in {
        "config.json": config,
        "tokenizer.json": _TOKENIZER,
        **extra_files,
    }.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(json.dumps(content))
    save_file(weights, folder / "model.safetensors")
    return weights


def token_states(weights, first, second=""):
    tokens = ["[CLS]", *first.split(), "[SEP]"]
    types = [0] * len(tokens)
    if second:
        tokens += [*second.split(), "[SEP]"]
        types += [1] * (len(tokens) - len(types))
    return run_bert(weights, [WORDS.index(token) for token in tokens], types)


def run_bert(weights, ids, types, heads=HEADS, layers=LAYERS):
    def normalised(name, x):
        x = (x - x.mean(-1, keepdims=True)) / x.std(-1, keepdims=True)
        return x * weights[f"{name}.LayerNorm.weight"] + weights[f"{name}.LayerNorm.bias"]

    tables = {"word": ids, "position": range(len(ids)), "token_type": types}
    x = sum(weights[f"embeddings.{name}_embeddings.weight"][at] for name, at in tables.items())
    x = normalised("embeddings", x)
    for layer in (f"encoder.layer.{number}" for number in range(layers)):
        query, key, value = (
            np.stack(np.split(linear(weights, f"{layer}.attention.self.{part}", x), heads, -1))
            for part in ("query", "key", "value")
        )
        scores = query @ key.transpose(0, 2, 1) / math.sqrt(key.shape[-1])
        scores = np.exp(scores - scores.max(-1, keepdims=True))
        attended = np.concatenate(scores / scores.sum(-1, keepdims=True) @ value, -1)
        attended = linear(weights, f"{layer}.attention.output.dense", attended)
        x = normalised(f"{layer}.attention.output", x + attended)
        wide = linear(weights, f"{layer}.intermediate.dense", x)
        wide *= (1 + np.vectorize(math.erf)(wide / math.sqrt(2))) / 2
        x = normalised(f"{layer}.output", x + linear(weights, f"{layer}.output.dense", wide))
    return x


def linear(weights, name, x):
    return x @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]


def _weights(classify):
    draw = np.random.default_rng(0)
    square = (WIDTH, WIDTH)
    shapes = {"embeddings.LayerNorm": (WIDTH,)}
    for table, rows in {"word": len(WORDS), "position": POSITIONS, "token_type": 2}.items():
        shapes[f"embeddings.{table}_embeddings"] = (rows, WIDTH)
    for layer in (f"encoder.layer.{number}" for number in range(LAYERS)):
        for part in ("self.query", "self.key", "self.value", "output.dense"):
            shapes[f"{layer}.attention.{part}"] = square
        shapes[f"{layer}.intermediate.dense"] = (2 * WIDTH, WIDTH)
        shapes[f"{layer}.output.dense"] = (WIDTH, 2 * WIDTH)
        shapes[f"{layer}.attention.output.LayerNorm"] = (WIDTH,)
        shapes[f"{layer}.output.LayerNorm"] = (WIDTH,)
    if classify:
        shapes |= {"pooler.dense": square, "classifier": (1, WIDTH)}
    weights = {}
    for name, shape in shapes.items():
        weights[f"{name}.weight"] = draw.normal(name.endswith("Norm"), 0.15, shape)
        weights[f"{name}.bias"] = draw.normal(0, 0.1, shape[0])
    return {name: value.astype(np.float32) for name, value in weights.items()}


_TOKENIZER = {
    "version": "1.0",
    "added_tokens": [],
    "pre_tokenizer": {"type": "BertPreTokenizer"},
    "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 1], "sep": ["[SEP]", 2]},
    "model": {
        "type": "WordPiece",
        "unk_token": "[UNK]",
        "continuing_subword_prefix": "##",
        "max_input_chars_per_word": 100,
        "vocab": {word: number for number, word in enumerate(WORDS)},
    },
}
