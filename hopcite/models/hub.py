"""Finds a small model in a folder or on the hub, and prepares it once for later, offline use."""

import hashlib
import json
import logging
import os
import tempfile
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from hopcite.core.errors import ModelError

_WEIGHTS = ("onnx/model_quantized.onnx", "model.safetensors", "onnx/model.onnx", "model.onnx")
_POOLINGS = ("cls_token", "lasttoken", "max_tokens")  # or else the mean
_DEFAULT_WINDOW = 256


@dataclass(frozen=True)
class ModelFiles:
    graph: str
    tokenizer: str
    dimensions: int
    window: int  # what it was trained to read
    max_tokens: int  # what it can read
    pooling: str
    query_prefix: str
    passage_prefix: str


def canonical_name(name: str) -> str:
    folder = Path(name).expanduser()
    return str(folder.resolve()) if folder.is_dir() else name


def prepare(name: str, classify: bool = False) -> ModelFiles:
    """Once prepared, a model loads without importing the hub's client or calling the hub."""
    folder = Path(name)
    version = max((file.stat().st_mtime_ns for file in folder.glob("*")), default=0)
    key = hashlib.sha256(f"{name} {version} {classify}".encode()).hexdigest()[:16]
    record = _assets() / f"{folder.name}-{key}.json"
    if record.exists():
        files = ModelFiles(**json.loads(record.read_text()))
        if Path(files.graph).exists() and Path(files.tokenizer).exists():
            return files
    record.parent.mkdir(parents=True, exist_ok=True)
    source = folder if folder.is_dir() else _download(name)
    with tempfile.TemporaryDirectory(dir=record.parent) as scratch:
        graph = _graph(name, source, Path(scratch), record.with_suffix(".onnx"), classify)
        files = _describe(name, source, graph)
        draft = Path(scratch, "record")
        draft.write_text(json.dumps(asdict(files)))
        draft.replace(record)
    return files


def _assets() -> Path:
    """Where the hub's client keeps what libraries derive from its models."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "huggingface")
    return Path(os.environ.get("HF_HOME") or cache, "assets", "hopcite").expanduser()


def _download(name: str) -> Path:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    import huggingface_hub as hub
    from huggingface_hub.utils.tqdm import disable_progress_bars

    try:
        cached = hub.try_to_load_from_cache(name, "tokenizer.json")
        if isinstance(cached, str) and _weights(Path(cached).parent):
            return Path(cached).parent
        logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
        offered = hub.list_repo_files(name)
        with disable_progress_bars():
            config = _json(Path(hub.hf_hub_download(name, "config.json")))
            wanted = [file for file in _usable(config) if file in offered][:1]
            return Path(hub.snapshot_download(name, allow_patterns=["*.json", *wanted]))
    except Exception as error:  # the client has no common base class for network faults
        cause = (str(error).strip().splitlines() or [type(error).__name__])[0][:120]
        raise ModelError(
            f"Cannot download the model {name} ({cause}). Check the name and the connection to "
            "huggingface.co, or set HOPCITE_EMBEDDER and HOPCITE_RERANKER to local folders."
        ) from error


def _usable(config: dict[str, Any]) -> list[str]:
    is_bert = config.get("model_type") == "bert" and config.get("hidden_act", "gelu") == "gelu"
    return [file for file in _WEIGHTS if is_bert or file.endswith(".onnx")]


def _weights(folder: Path) -> list[Path]:
    files = (folder / file for file in _usable(_json(folder / "config.json")))
    return [file for file in files if file.exists()]


def _graph(name: str, folder: Path, scratch: Path, target: Path, classify: bool) -> Path:
    config = _json(folder / "config.json")
    usable = _weights(folder)
    if not usable or not config or not (folder / "tokenizer.json").exists():
        raise ModelError(
            f"The model {name} needs config.json, tokenizer.json and either ONNX or BERT weights. "
            "From Python, any other embedder can be passed as a LangChain Embeddings."
        )
    if usable[0].suffix == ".onnx":
        return usable[0]
    from safetensors import SafetensorError

    from hopcite.models.bert import write_bert

    try:
        write_bert(usable[0], config, scratch / "graph", classify)
    except KeyError as error:
        raise ModelError(f"The model {name} lacks {error}. Choose another.") from error
    except SafetensorError as error:
        raise ModelError(f"{usable[0]} is damaged. Fetch the model again.") from error
    return (scratch / "graph").replace(target)


def _describe(name: str, folder: Path, graph: Path) -> ModelFiles:
    config = _json(folder / "config.json")
    pooling = _json(folder / "1_Pooling/config.json")
    prompts = _json(folder / "config_sentence_transformers.json").get("prompts") or {}
    if not prompts and "e5" in Path(name).name.split("-"):  # E5 declares these only in prose
        prompts = {"query": "query: ", "passage": "passage: "}
    max_tokens = min(512, config.get("max_position_embeddings", 512)) - 2
    window = _json(folder / "sentence_bert_config.json").get("max_seq_length") or _DEFAULT_WINDOW
    modes = (mode for mode in _POOLINGS if pooling.get(f"pooling_mode_{mode}"))
    return ModelFiles(
        graph=str(graph),
        tokenizer=str(folder / "tokenizer.json"),
        dimensions=config.get("hidden_size") or config["dim"],
        window=min(window, max_tokens),
        max_tokens=max_tokens,
        pooling=next(modes, "mean"),
        query_prefix=prompts.get("query", ""),
        passage_prefix=prompts.get("passage") or prompts.get("document", ""),
    )


def _json(file: Path) -> dict[str, Any]:
    try:
        return json.loads(file.read_bytes()) if file.exists() else {}
    except ValueError as error:
        raise ModelError(f"{file} is damaged. Fetch the model again.") from error
