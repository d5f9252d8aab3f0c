"""An instant stand-in embedder: texts that share words get similar vectors."""

import zlib

import numpy as np

from hopcite.core.text import terms
from hopcite.models.embedders import unit_rows


class HashEmbedder:
    window = 256

    def __init__(self, name="hash", dimensions=384):
        self.name = name
        self.dimensions = dimensions
        self.embedded = []

    def count_tokens(self, texts):
        return [len(text.split()) for text in texts]

    def embed_passages(self, texts):
        self.embedded += texts
        return self.embed_queries(texts)

    def embed_queries(self, texts):
        rows = np.full((len(texts), self.dimensions), 1e-3)
        for row, text in zip(rows, texts, strict=True):
            for term in terms(text):
                row[zlib.crc32(term.encode()) % self.dimensions] += 1
        return unit_rows(rows, self.dimensions)
