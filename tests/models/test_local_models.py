import pickle
import sys

import numpy as np
import pytest
from langchain_core.embeddings import DeterministicFakeEmbedding

from hopcite import Researcher
from hopcite.core.errors import ModelError
from hopcite.core.settings import DEFAULT_EMBEDDER, Settings
from hopcite.models.embedders import LocalEmbedder, load_embedder
from hopcite.models.hub import prepare
from hopcite.models.reranker import CrossEncoder
from tests.support.berts import POSITIONS, linear, save_bert, token_states


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HOME", str(tmp_path / "hub"))
    return tmp_path / "model"


def cosine(a, b):
    return a @ b / np.linalg.norm(a) / np.linalg.norm(b)


@pytest.mark.parametrize(
    ("mode", "pool"),
    [
        ("mean_tokens", lambda states: states.mean(axis=0)),
        ("max_tokens", lambda states: states.max(axis=0)),
        ("cls_token", lambda states: states[0]),
        ("lasttoken", lambda states: states[-1]),
    ],
)
def test_a_rebuilt_bert_embeds_like_the_original_with_its_own_pooling(folder, mode, pool):
    weights = save_bert(folder, **{"1_Pooling/config.json": {f"pooling_mode_{mode}": True}})
    texts = ["bees hum", "cows moo moo bees"]
    for text, vector in zip(texts, LocalEmbedder(str(folder)).embed_passages(texts), strict=True):
        assert cosine(vector, pool(token_states(weights, text))) > 0.998
        assert np.linalg.norm(vector) == pytest.approx(1)


def test_a_rebuilt_reranker_scores_like_the_original(folder):
    weights = save_bert(folder, classify=True)
    pairs = [("bees", "bees hum"), ("bees", "cows moo cows moo"), ("cows moo", "hum")]
    pooled = [linear(weights, "pooler.dense", token_states(weights, *pair)[0]) for pair in pairs]
    expected = linear(weights, "classifier", np.tanh(pooled))[:, 0]
    assert CrossEncoder(str(folder)).score(pairs) == pytest.approx(expected, abs=0.03)


@pytest.mark.parametrize("declared", [True, False], ids=["declared", "e5"])
def test_a_model_gets_its_own_prefixes(folder, declared):
    prompts = {"prompts": {"query": "query: ", "document": "passage: "}}
    folder = folder if declared else folder.with_name("e5-tiny")
    weights = save_bert(
        folder, **{"config_sentence_transformers.json": prompts} if declared else {}
    )
    embedder = LocalEmbedder(str(folder))
    for prefix, embed in [("query", embedder.embed_queries), ("passage", embedder.embed_passages)]:
        assert cosine(embed(["bees"])[0], token_states(weights, f"{prefix} : bees").mean(0)) > 0.998


def test_a_vector_depends_on_its_own_text_alone(folder):
    save_bert(folder)
    embedder = LocalEmbedder(str(folder))
    together = embedder.embed_passages(["cows moo " * POSITIONS, "bees hum", ""])
    assert (together[1] == embedder.embed_passages(["bees hum"])[0]).all()
    assert np.isfinite(together).all()
    assert embedder.embed_passages([]).shape == (0, embedder.dimensions)


def test_tokens_are_counted_past_the_window_and_in_a_worker(folder):
    save_bert(folder, **{"sentence_bert_config.json": {"max_seq_length": 16}})
    embedder = LocalEmbedder(str(folder))
    embedder.embed_queries(["bees"])
    copy = pickle.loads(pickle.dumps(embedder))
    assert (copy.window, copy.count_tokens(["", "bees hum " * 100])) == (16, [0, 200])


def test_a_folder_is_prepared_again_only_when_it_changes(folder, monkeypatch):
    save_bert(folder)
    first = prepare(str(folder))
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "hopcite.models.bert", None)
        assert prepare(str(folder)) == first
    save_bert(folder, **{"sentence_bert_config.json": {"max_seq_length": 16}})
    assert prepare(str(folder)).window == 16


@pytest.mark.parametrize("name", ["config.json", "tokenizer.json", "model.safetensors"])
@pytest.mark.parametrize("damage", ["missing", "cut short"])
def test_a_damaged_model_is_a_clear_error(folder, name, damage):
    save_bert(folder)
    (folder / name).write_bytes((folder / name).read_bytes()[:20])
    if damage == "missing":
        (folder / name).unlink()
    with pytest.raises(ModelError, match=str(folder)):
        LocalEmbedder(str(folder)).embed_queries(["bees"])


def test_an_embedder_is_no_reranker(folder):
    save_bert(folder)
    with pytest.raises(ModelError, match="lacks"):
        CrossEncoder(str(folder)).score([("bees", "hum")])


def test_the_default_models_tell_what_answers_a_question():
    question = "Which insects make honey?"
    passages = ["The lease ends in March.", "Bees turn nectar into food for the hive."]
    embedder = load_embedder(DEFAULT_EMBEDDER)
    wrong, right = embedder.embed_passages(passages) @ embedder.embed_queries([question])[0]
    assert right > wrong + 0.3
    wrong, right = CrossEncoder(Settings().reranker).score([(question, p) for p in passages])
    assert right > wrong + 3


def test_a_prepared_model_loads_without_the_hub(monkeypatch):
    files = prepare(DEFAULT_EMBEDDER)
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    assert prepare(DEFAULT_EMBEDDER) == files


def test_a_langchain_embedder_must_be_passed_again(tmp_path):
    text = "Bees hum."
    with Researcher(tmp_path, embedder=DeterministicFakeEmbedding(size=8)) as researcher:
        researcher.add(text, "note")
        assert researcher.search("bees")[0].text == text
    with Researcher(tmp_path) as researcher, pytest.raises(ModelError, match="Pass that object"):
        researcher.search("bees")
