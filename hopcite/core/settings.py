"""Settings: arguments first, then HOPCITE_* variables, then these defaults."""

from pathlib import Path

from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt, SecretStr
from pydantic_settings import BaseSettings, SettingsConfigDict

DEFAULT_EMBEDDER = "Xenova/all-MiniLM-L6-v2"


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="HOPCITE_", env_ignore_empty=True)

    index: str = ".hopcite"  # a folder, or a Weaviate URL
    embedder: str | None = None  # hub name or folder; by default the one stamped in the index
    reranker: str = "cross-encoder/ms-marco-MiniLM-L6-v2"

    model: str | None = None  # plans and writes; "none" is extractive; by default Claude, given a key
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
