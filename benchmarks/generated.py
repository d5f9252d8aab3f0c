"""A made-up corpus of any size, and a cheap embedder for it.

Words, names and topics follow Zipf's law, and one name stands in every second passage. Passages
of one topic share words, so their vectors form clusters, within larger clusters of like topics.
"""

import datetime
import hashlib
import zlib
from functools import lru_cache
from itertools import chain, count, islice

import numpy as np

from hopcite.core.records import Chunk, Document, FileState, Revision, Sentence
from hopcite.core.text import terms, words
from hopcite.ingest.names import with_short_forms
from hopcite.models.embedders import unit_rows

COMMON_NAME = "Vast Holdings"
FIRST_DAY, DAYS = datetime.date(2000, 1, 1), 10_000
FOLDER_DOCUMENTS = 100
_SYLLABLES = [first + vowel for first in "bdfghjklmnprtvwz" for vowel in "aiou"]
_TOPICS, _TOPIC_WORDS, _GENERAL_WORDS, _NAMES, _GIVEN_NAMES = 2_000, 100, 60_000, 2_000_000, 3_000
_TOPICAL_LETTERS = 8
_SENTENCE = "{} was {} of the {} {} {} in a {} {} and {} {} to {} {} with {} {} {}."
_GENERAL, _TOPICAL = 9, 4  # words a sentence, beside its name
_GROUP = 500  # documents drawn at once


def _spelled(number, syllables):
    return "".join(_SYLLABLES[number >> 6 * at & 63] for at in range(syllables))


@lru_cache(maxsize=1)
def _vocabulary():
    """General words, then each topic's own, which begin with the same two syllables."""
    general = [_spelled(number, 3) + "k" for number in range(_GENERAL_WORDS)]
    starts = [_spelled(topic, 2) for topic in range(_TOPICS)]
    ends = [_spelled(word, 2) + "k" for word in range(_TOPIC_WORDS)]
    return np.array([*general, *(start + end for start in starts for end in ends)], object)


@lru_cache(maxsize=200_000)
def _name(number):
    """As written, and its key. Namesakes share a given name or a surname."""
    given = int(_rank(zlib.crc32(b"%d" % number) / 2**32, _GIVEN_NAMES, 20))
    name = f"{_spelled(given, 2)}n {_spelled(number % 250_007, 3)}rg"
    return name.title(), name.replace(" ", "_")


def _rank(uniform, values, flattening):
    """Below `values`, with chances that fall as 1 / (rank + flattening)."""
    return flattening * (1 + values / flattening) ** uniform - flattening


def _zipf(random, size, values, flattening):
    return _rank(random.random(size), values, flattening).astype(int)


def revisions(seed=0):
    """Documents without end, the same for each seed. They average eight passages."""
    random, numbers = np.random.default_rng(seed), count()
    while True:
        sizes = random.geometric(1 / 8, _GROUP)
        lengths = random.integers(3, 8, sizes.sum())  # of each passage, in sentences
        documents = np.repeat(np.repeat(np.arange(_GROUP), sizes), lengths)  # of each sentence
        topics = _zipf(random, _GROUP, _TOPICS, 20)[documents, None]
        topical = _zipf(random, (len(documents), _TOPICAL), _TOPIC_WORDS, 5)
        general = _zipf(random, (len(documents), _GENERAL), _GENERAL_WORDS, 25)
        drawn = np.hstack([general, _GENERAL_WORDS + topics * _TOPIC_WORDS + topical])
        subjects = _zipf(random, _GROUP, _NAMES, 2_000)
        names = _zipf(random, len(documents), _NAMES, 20)
        names = np.where(random.random(len(names)) < 0.15, subjects[documents], names)
        sentences = zip(names.tolist(), _vocabulary()[drawn].tolist(), strict=True)
        passages = (list(islice(sentences, length)) for length in lengths.tolist())
        for size, subject in zip(sizes.tolist(), subjects.tolist(), strict=True):
            day = FIRST_DAY + datetime.timedelta(int(random.integers(DAYS)))
            yield _revision(next(numbers), _name(subject), day, islice(passages, size), size)


def folder(number):
    return f"/generated/{number}"


def file_of(revision):
    return FileState(revision.document.path, 0, 0, revision.document.digest)


def _revision(number, subject, day, passages, size):
    title, subject_key = subject
    path = f"{folder(number // FOLDER_DOCUMENTS)}/{number}.txt"
    document = Document(path, path, path, title, _digest(path), size, day)
    subjects, chunks, start = with_short_forms([subject_key]), [], 0
    for position, sentences in enumerate(passages):
        names = [_name(name) for name, _ in sentences]
        if (number + position) % 2:
            names[-1] = COMMON_NAME, "vast_holdings"
        lines, spans, held, at = [], [], subject_key.split("_"), 0
        for (written, key), (_, drawn) in zip(names, sentences, strict=True):
            lines.append(_SENTENCE.format(written, *drawn))
            spans.append(Sentence(at, at := at + len(lines[-1])))
            held += terms(written) if written == COMMON_NAME else key.split("_")
            held += drawn
            at += 1
        keys = with_short_forms(key for _, key in names)
        place = (_digest(f"{path} {position}")[:16], document, position, start)
        chunks.append(Chunk(*place, " ".join(lines), None, "", spans, title, held, keys, subjects))
        start += at
    return Revision(document, chunks)


def question(chunk, random):
    """Names the passage's document and another of its names, and uses nine of its words."""
    sentence = words(chunk.quote(chunk.sentences[0]))
    drawn = random.permutation([term for term in chunk.terms if term.endswith("k")])[:9]
    return "Which {} {} of {} was {} in the {} {} that {} {} {} to the {} {}?".format(
        *drawn[:2], chunk.document.title, *drawn[2:5], " ".join(sentence[:2]), *drawn[5:]
    )


def _digest(text):
    return hashlib.md5(text.encode()).hexdigest()


class TopicEmbedder:
    """Sums random vectors: for each long word its own, and those of its topic and field."""

    name = "generated-topics"
    dimensions = 384
    window = 256

    def __init__(self):
        noise = np.random.default_rng(0).bytes(_ROWS * self.dimensions)
        self._table = np.frombuffer(noise, np.int8).reshape(_ROWS, -1).astype(np.int16)

    def count_tokens(self, texts):
        return [len(text.split()) for text in texts]

    def embed_passages(self, texts):
        return self.embed_terms(map(terms, texts))

    embed_queries = embed_passages

    def embed_terms(self, passages):
        rows = ([0, *chain.from_iterable(map(_table_rows, held))] for held in passages)
        sums = [self._table.take(some, axis=0).sum(axis=0, dtype=np.int16) for some in rows]
        return unit_rows(sums, self.dimensions)


_ROWS = 16_381


@lru_cache(maxsize=600_000)
def _table_rows(term):
    """Only some words pull towards their topic or field, which keeps the clusters loose."""
    if len(term) < _TOPICAL_LETTERS:
        return ()
    own = zlib.crc32(term.encode())
    shared = {0: term[:4], 1: term[:4], 2: term[:2], 3: ""}.get(own % 9)
    return (own % _ROWS, *([] if shared is None else [zlib.crc32(shared.encode()) % _ROWS]))
