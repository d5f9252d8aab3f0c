"""What only the Weaviate store has to cope with. Most of these need a real server."""

import os
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from hopcite import Researcher
from hopcite.core.errors import StoreError, UsageError
from hopcite.core.records import EVERYTHING, EmbeddingStamp, TextQuery
from hopcite.core.settings import Settings
from hopcite.store.opening import open_store
from tests.support.embedders import HashEmbedder
from tests.support.revisions import STAMP, found, revision, state, vector_of

pytest.importorskip("weaviate")

from weaviate.connect.v4 import ConnectionSync
from weaviate.exceptions import WeaviateQueryError

from hopcite.store.weaviate import store as writing
from hopcite.store.weaviate.schema import Part
from hopcite.store.weaviate.server import Server
from hopcite.store.weaviate.visibility import Visibility


@pytest.fixture
def index(weaviate_url):
    return weaviate_url


@pytest.fixture
def server(index, settings):
    server = Server(index, settings)
    yield server
    server.close()


@pytest.fixture
def closed_port():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield reserved.getsockname()[1]


@pytest.mark.parametrize(
    "rest", ["127.0.0.1:1", "127.0.0.1:1/a/b", "127.0.0.1:x/A", "/A", "me:secret@127.0.0.1:1/A"]
)
def test_a_malformed_url_is_refused(rest):
    with pytest.raises(UsageError) as raised:
        open_store(f"http://{rest}", Settings())
    assert "secret" not in str(raised.value)


def test_a_server_that_is_down_is_named(closed_port):
    store = open_store(f"http://127.0.0.1:{closed_port}/Reports", Settings())
    with pytest.raises(StoreError, match=f"Cannot reach Weaviate at 127.0.0.1:{closed_port}"):
        store.counts(EVERYTHING)


def test_a_wrong_grpc_address_names_the_setting(index, closed_port):
    store = open_store(index, Settings(weaviate_grpc=f"127.0.0.1:{closed_port}"))
    with pytest.raises(StoreError, match="HOPCITE_WEAVIATE_GRPC"):
        store.counts(EVERYTHING)


def test_a_wrong_key_names_the_setting(index, settings):
    if not settings.weaviate_api_key:
        pytest.skip("set HOPCITE_TEST_WEAVIATE_API_KEY to test against a server with keys")
    store = open_store(index, Settings(weaviate_grpc=settings.weaviate_grpc, weaviate_api_key="no"))
    with pytest.raises(StoreError, match="HOPCITE_WEAVIATE_API_KEY"):
        store.counts(EVERYTHING)


def test_someone_elses_collection_is_left_alone(index, server, connect):
    name = index.rpartition("/")[2]
    server.client().collections.create(name)
    with pytest.raises(StoreError, match="not hopcite's"), connect().writing():
        pass
    assert not server.client().collections.exists(name + Part.STATE)


def test_a_newer_format_is_refused(store, server, connect):
    server.collection(Part.CHUNKS).config.update(description="hopcite index, format 99")
    with pytest.raises(StoreError, match="format 99"):
        connect().counts(EVERYTHING)


def test_shards_are_a_setting(index, settings, server):
    sharded = open_store(index, settings.model_copy(update={"weaviate_shards": 3}))
    with sharded.writing():
        sharded.put([revision("/a", *(f"word {n}" for n in range(30)), embedded=False)])
    assert len(found(sharded, "word")) == sharded.frequencies(["word"], []).terms["word"] == 30
    assert server.collection(Part.CHUNKS).config.get().sharding_config.desired_count == 3
    sharded.close()


def test_a_batch_that_the_server_partly_rejects_stays_hidden(store, server, monkeypatch):
    monkeypatch.setattr(writing, "PATIENCE_SECONDS", 0)
    monkeypatch.setattr(writing, "check_dimensions", lambda *_: None)
    others = revision("/b", *map(str, range(40)))  # a shard takes any size for its first vector
    store.put([revision("/a", "word old"), others])
    bad = revision("/a", "word new", "word bad")
    bad.chunks[1].vector = vector_of("short", 8)
    with pytest.raises(StoreError, match="1 of 2 objects failed"):
        store.put([bad], [state("/a")])
    assert server.count(Part.CHUNKS, None) == 42
    assert found(store, "word") == ["word old"]
    assert (store.counts(EVERYTHING), store.files()) == ((2, 41, 0), [])

    monkeypatch.setattr(writing, "ABANDONED_SECONDS", 0)
    with store.writing():
        assert server.count(Part.CHUNKS, None) == 41


def test_a_writer_stops_when_another_changes_the_embedder(store, connect):
    other = connect()
    with other.writing():
        other.reset_vectors(EmbeddingStamp("another", STAMP.dimensions))
    with pytest.raises(StoreError, match="changed the index's embedder"):
        store.put([revision("/a", "word")])


def test_two_writers_of_one_document_leave_one_whole_version(store, connect):
    def write(name):
        with (writer := connect()).writing():
            for n in range(8):
                writer.put([revision("/a", f"word {name}{n} first", f"word {name}{n} second")])

    with ThreadPoolExecutor() as pool:
        list(pool.map(write, "ab"))
    first, second = sorted(found(store, "word"))
    assert first.split()[1] == second.split()[1]
    assert store.counts(EVERYTHING) == (1, 2, 0)


def test_a_write_is_repeated_if_a_replica_does_not_show_it_yet(store, monkeypatch):
    heads, late = Visibility.heads, iter([{}, {}])
    monkeypatch.setattr(Visibility, "heads", lambda *given: next(late, heads(*given)))
    store.put([revision("/a", "word")])
    assert found(store, "word") == ["word"]


def test_a_read_that_times_out_is_made_once_more(store, monkeypatch):
    store.put([revision("/a", "word")])

    def timed_out(*_, **__):
        monkeypatch.undo()
        raise WeaviateQueryError("StatusCode.DEADLINE_EXCEEDED", "GRPC search")

    monkeypatch.setattr(ConnectionSync, "grpc_search", timed_out)
    assert found(store, "word") == ["word"]


def test_requests_do_not_grow_with_the_results(store, monkeypatch):
    store.put([revision(f"/{n}", f"word {n}", f"more {n}") for n in range(100)])
    found(store, "word")
    requests = []
    for name in ("grpc_search", "grpc_aggregate"):
        send = getattr(ConnectionSync, name)
        monkeypatch.setattr(
            ConnectionSync, name, lambda *a, send=send, **k: requests.append(1) or send(*a, **k)
        )

    def sent(call, *args):
        requests.clear()
        call(*args)
        return len(requests)

    assert sent(store.search_text, [TextQuery(("word",), limit=100)] * 8, EVERYTHING) == 8 + 2
    assert sent(store.search_vectors, np.array([vector_of("word")]), EVERYTHING, 100) == 1 + 3
    assert sent(store.neighbours, [revision(f"/{n}", "a", "b").chunks[0] for n in range(99)]) <= 3
    words = [str(n) for n in range(100)]
    assert [sent(store.frequencies, words, []) for _ in range(2)] == [1 + 100, 1]


def test_an_ingest_outlasts_a_restart_of_the_server(store, connect):
    if not (restart := os.environ.get("HOPCITE_TEST_WEAVIATE_RESTART")):
        pytest.skip("set HOPCITE_TEST_WEAVIATE_RESTART to a command that restarts the server")
    store.put([revision("/first", "word first")])
    written = 1
    with subprocess.Popen(restart, shell=True) as restarting:
        while restarting.poll() is None:
            store.put([revision(f"/{written}", *(f"word {written} {n}" for n in range(20)))])
            written += 1
    assert restarting.returncode == 0
    store.put([revision("/last", "word last")])
    reader = connect()
    assert reader.counts(EVERYTHING) == (written + 1, 20 * (written - 1) + 2, 0)
    assert found(reader, "first", "last") in (
        ["word first", "word last"],
        ["word last", "word first"],
    )


def test_two_machines_ingest_and_a_third_asks(index, settings, write, tmp_path):
    def researcher(where=index):
        return Researcher(**dict(settings) | {"index": where, "embedder": HashEmbedder()})

    def ingest(file):
        with researcher() as machine:
            return machine.ingest(file.parent).added

    files = [
        write("a/notes.txt", "Ingrid Solheim solved the harbour case."),
        write("b/notes.txt", "Ingrid Solheim lives in Tromsø."),
    ]
    with ThreadPoolExecutor() as pool:
        assert list(pool.map(ingest, files)) == [1, 1]
    with researcher() as asker, researcher(tmp_path / "copy") as local:
        asker.copy(tmp_path / "copy")
        question = "Where does the person who solved the harbour case live?"
        passages = [passage.id for passage in asker.search(question)]
        assert passages == [passage.id for passage in local.search(question)]
        assert (len(passages), asker.status().unembedded) == (2, 0)
        assert asker.remove(files[0]).removed == 1
        assert [passage.text for passage in asker.search(question)] == [files[1].read_text()]
