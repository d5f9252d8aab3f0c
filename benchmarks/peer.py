"""LlamaIndex's side of benchmarks.speed. It runs in an environment of its own.

    python peer.py SETUP INDEX ingest CORPUS QUESTION | search QUESTION | warm QUESTIONS K

"default" has its default readers and store, and its usual PyTorch models. "fast" has PyMuPDF,
FAISS, and through FastEmbed the very int8 ONNX files that hopcite runs, found in $PEER_MODELS.
"""

import json
import os
import sys
import time
from pathlib import Path

from llama_index.core import (
    Document,
    Settings,
    SimpleDirectoryReader,
    StorageContext,
    VectorStoreIndex,
    load_index_from_storage,
)
from llama_index.core.node_parser import SentenceSplitter

EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"
DIMENSIONS, CHUNK_TOKENS, RERANKED = 384, 256, 20


class Default:
    def embedder(self):
        from llama_index.embeddings.huggingface import HuggingFaceEmbedding

        return HuggingFaceEmbedding(EMBEDDER)

    def readers(self):
        return None

    def storage(self, folder=None):
        return StorageContext.from_defaults(persist_dir=folder)

    def reranker(self, k):
        from llama_index.core.postprocessor import SentenceTransformerRerank

        model = SentenceTransformerRerank(model=RERANKER, top_n=k)
        return lambda question, nodes: model.postprocess_nodes(nodes, query_str=question)


class Fast:
    def embedder(self):
        from fastembed import TextEmbedding
        from fastembed.common.model_description import ModelSource, PoolingType
        from llama_index.embeddings.fastembed import FastEmbedEmbedding

        source = ModelSource(hf=EMBEDDER)
        TextEmbedding.add_custom_model("int8", PoolingType.MEAN, True, source, DIMENSIONS)
        folder = f"{os.environ['PEER_MODELS']}/embedder"
        return FastEmbedEmbedding("int8", specific_model_path=folder, embed_batch_size=4)

    def readers(self):
        from llama_index.readers.file import PyMuPDFReader

        return {".pdf": PyMuPDFReader()}

    def storage(self, folder=None):
        import faiss
        from llama_index.vector_stores.faiss import FaissVectorStore

        if folder:
            vectors = FaissVectorStore.from_persist_dir(folder)
        else:
            vectors = FaissVectorStore(faiss.IndexFlatIP(DIMENSIONS))
        return StorageContext.from_defaults(vector_store=vectors, persist_dir=folder)

    def reranker(self, k):
        from fastembed.common.model_description import ModelSource
        from fastembed.rerank.cross_encoder import TextCrossEncoder

        TextCrossEncoder.add_custom_model("int8", ModelSource(hf=RERANKER))
        folder = f"{os.environ['PEER_MODELS']}/reranker"
        model = TextCrossEncoder("int8", specific_model_path=folder)

        def rerank(question, nodes):
            scores = model.rerank(question, [node.text for node in nodes], batch_size=1)
            return [
                node for _, node in sorted(zip(scores, nodes, strict=True), key=lambda p: -p[0])
            ][:k]

        return rerank


def ingest(setup, folder, corpus, question):
    """One run gives both the time to a first result and, with saving, that of ingestion."""
    if corpus.endswith(".jsonl"):
        records = map(json.loads, Path(corpus).read_text().splitlines())
        documents = [Document(id_=r["id"], text=f"{r['title']}\n{r['text']}") for r in records]
    else:
        documents = SimpleDirectoryReader(corpus, file_extractor=setup.readers()).load_data()
    splitter = SentenceSplitter(chunk_size=CHUNK_TOKENS, chunk_overlap=20)
    index = VectorStoreIndex.from_documents(documents, setup.storage(), transformations=[splitter])
    index.as_retriever(similarity_top_k=10).retrieve(question)
    first_result = time.time()
    index.storage_context.persist(folder)
    finished, nodes = time.time(), index.docstore.docs.values()
    texts = [node.get_content("embed") for node in nodes]
    return {"first_result": first_result, "finished": finished, "texts": texts}


def search(setup, folder, question):
    index = load_index_from_storage(setup.storage(folder))
    return [node.text for node in index.as_retriever(similarity_top_k=10).retrieve(question)]


def warm(setup, folder, questions_file, k):
    index, rerank = load_index_from_storage(setup.storage(folder)), setup.reranker(int(k))
    retriever = index.as_retriever(similarity_top_k=RERANKED)
    seconds, found = [], []
    for question in json.loads(Path(questions_file).read_text()):
        started = time.perf_counter()
        nodes = rerank(question, retriever.retrieve(question))
        seconds.append(time.perf_counter() - started)
        found.append([place_of(scored.node) for scored in nodes])
    return {"seconds": seconds, "found": found}


def place_of(node):
    """The source, and its page as a number or as the PDF's own label."""
    page = node.metadata.get("source") or node.metadata.get("page_label")
    return node.metadata.get("file_name", node.ref_doc_id), page


if __name__ == "__main__":
    name, folder, command, *arguments = sys.argv[1:]
    setup = {"default": Default, "fast": Fast}[name]()
    Settings.embed_model, Settings.llm = setup.embedder(), None
    result = {"ingest": ingest, "search": search, "warm": warm}[command](setup, folder, *arguments)
    print("\n" + json.dumps(result))
