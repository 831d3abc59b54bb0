"""Keeps the vectors of records in the index, and makes only those whose text is new."""

import hashlib
import os
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np

from adapters.models import ModelError
from canon.markdown.headings import current_headings
from canon.records import Record
from canon.store import Canon
from canon.vectors import StoredVectors
from pulse.judge.embedded.encoder import MODEL_FOLDER, Floats
from pulse.judge.embedded.topics import DIMENSIONS, TOPIC_HEAD, is_readable, load_topics, topic_of
from pulse.meaning.passages import passages_of

Batch = list[tuple[Record, StoredVectors]]
_DIGEST_BYTES = 8
_BATCH_RECORDS = 100
_AT_ONCE, _MOST_WORKERS = 16, 4


def refresh(
    canon: Canon,
    *,
    limit: int | None = None,
    deadline: float | None = None,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> int:
    """Make and store the vectors that are missing, and return how many records still lack some. Raises ModelError.

    It stops after `limit` records, or when `time.monotonic()` reaches `deadline`. Each batch commits by itself.
    """
    canon.vectors.erase_orphans()
    lacking = canon.vectors.lacking(head())
    done = 0
    for batch in make_missing(canon, lacking[:limit], deadline):
        canon.vectors.put(batch)
        done += sum(made.complete for _, made in batch)
        progress(done, len(lacking))
    return len(lacking) - done


def of_records(canon: Canon, records: Sequence[Record]) -> Floats:
    """Return a row of length 1 for each record, from its title and opening. Those that are missing are made."""
    rows: list[bytes] = []
    for start in range(0, len(records), _BATCH_RECORDS):
        batch = []
        for record in records[start : start + _BATCH_RECORDS]:
            stored = canon.vectors.of(record.number, head())
            if stored is None or stored.revision != record.revision:
                stored = _made(canon, record, lambda: True)
                batch.append((record, stored))
            rows.append(stored.numbers[:DIMENSIONS])
        if batch:
            canon.vectors.put(batch)
    return unpacked(b"".join(rows))


def make_missing(canon: Canon, numbers: Iterable[int], deadline: float | None) -> Iterator[Batch]:
    """Yield the vectors of these records, and store none. The deadline can cut the last record's short."""

    def is_late() -> bool:
        return deadline is not None and time.monotonic() >= deadline

    batch: Batch = []
    for number in numbers:
        if is_late():
            break
        if record := canon.records.if_numbered(number):
            batch.append((record, _made(canon, record, is_late)))
        if len(batch) == _BATCH_RECORDS:
            yield batch
            batch = []
    if batch:
        yield batch


def head() -> str:
    """Name the weights that make vectors now, with the headings by which notes are cut. Raises ModelError."""
    return " ".join([_weights_digest(), *current_headings()])


@cache
def _weights_digest() -> str:
    try:
        with (MODEL_FOLDER / TOPIC_HEAD).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:16]
    except OSError as error:
        raise ModelError(f"Pulse cannot read its {TOPIC_HEAD}.", "Install Pulse again.", permanent=True) from error


def text_digest(text: str) -> bytes:
    return hashlib.blake2b(text.encode(errors="replace"), digest_size=_DIGEST_BYTES).digest()


def by_digest(stored: StoredVectors) -> dict[bytes, bytes]:
    """Return each packed vector by the digest of its text."""
    return dict(zip(_pieces(stored.digests, _DIGEST_BYTES), _pieces(stored.numbers, DIMENSIONS), strict=True))


def unpacked(numbers: bytes) -> Floats:
    """Return packed vectors as rows of length 1."""
    rows = np.frombuffer(numbers, np.int8).reshape(-1, DIMENSIONS).astype(np.float32)
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    return rows


def _packed(vector: Floats) -> bytes:
    """Return a vector in a byte for each number. Its length is 1, so the scale need not be kept."""
    return bytes(np.rint(vector * (127 / np.abs(vector).max())).astype(np.int8))


def _like_no_other(digest: bytes) -> bytes:
    """Return a packed vector that points anywhere, and so is near only that of the same text."""
    return hashlib.shake_128(digest).digest(DIMENSIONS)


def _made(canon: Canon, record: Record, is_enough: Callable[[], bool]) -> StoredVectors:
    """Return a record's vectors, taking over those whose text has stayed. The first few are made in any case."""
    stored = canon.vectors.of(record.number, head())
    known = by_digest(stored) if stored else {}
    texts = {text_digest(passage.text): passage.text for passage in passages_of(record, canon.records.text(record))}
    new = [digest for digest in texts if digest not in known]
    for start in range(0, len(new), _AT_ONCE):
        if start and is_enough():
            break
        known |= _encoded({digest: texts[digest] for digest in new[start : start + _AT_ONCE]})
    made = {digest: known[digest] for digest in texts if digest in known}
    is_complete = len(made) == len(texts)
    return StoredVectors(record.number, record.revision, head(), is_complete, b"".join(made), b"".join(made.values()))


def _vector(digest: bytes, text: str) -> bytes:
    return _packed(topic_of(text)) if is_readable(text) else _like_no_other(digest)


def _encoded(texts: dict[bytes, str]) -> dict[bytes, bytes]:
    """Return each text's packed vector by its digest. The networks run outside Python's lock, so threads pay."""
    load_topics()  # Or each thread would load them.
    with ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_WORKERS)) as workers:
        return dict(zip(texts, workers.map(_vector, texts, texts.values()), strict=True))


def _pieces(joined: bytes, size: int) -> list[bytes]:
    return [joined[start : start + size] for start in range(0, len(joined), size)]
