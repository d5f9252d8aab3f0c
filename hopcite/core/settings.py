"""Settings: arguments first, then HOPCITE_* variables, then these defaults."""

import os
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, NonNegativeFloat, PositiveFloat, PositiveInt, SecretStr

DEFAULT_EMBEDDER = "Xenova/all-MiniLM-L6-v2"


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid")

    index: str = ".hopcite"  # a folder, or a Weaviate URL
    embedder: str | None = None  # hub name or folder; by default the one stamped in the index
    reranker: str = "cross-encoder/ms-marco-MiniLM-L6-v2"

    model: str | None = None  # "none" is extractive; by default Claude, given a key
    cheap_model: str | None = None  # summaries and checks
    base_url: str | None = None  # of a server that speaks the Messages API
    max_hops: PositiveInt = 4
    max_seconds: PositiveFloat = 180
    max_cost: NonNegativeFloat = 0.50  # dollars a question
    state_dir: Path | None = None  # checkpoints; by default the user's state folder
    tracing: bool = False  # lets LangSmith's variables take effect
    tavily_url: str | None = None

    weaviate_grpc: str | None = None  # host:port; by default the index's host, port 50051
    weaviate_api_key: SecretStr | None = None
    weaviate_shards: PositiveInt | None = None
    weaviate_replicas: PositiveInt | None = None

    def __init__(self, **given: Any) -> None:
        variables = {name: os.getenv(f"HOPCITE_{name.upper()}") for name in Settings.model_fields}
        super().__init__(**{name: value for name, value in variables.items() if value} | given)
