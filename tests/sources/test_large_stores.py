import sqlite3
from datetime import timedelta

import pytest

from tests.sources.apple_stores import FILLABLE_STORES
from tests.sources.stores import MORNING, Reader


@pytest.mark.parametrize("store_class", FILLABLE_STORES)
def test_old_history_is_skipped_and_adds_nothing_to_an_unchanged_poll(store_class, tmp_path, monkeypatch):
    connect, steps, costs = sqlite3.connect, [], []

    def counting(*args, **options):
        db = connect(*args, **options)
        if options.get("uri"):
            db.set_progress_handler(lambda: steps.append(1), 100)
        return db

    monkeypatch.setattr(sqlite3, "connect", counting)
    store = store_class(tmp_path)
    for rows in (3_000, 30_000):  # Both exceed the last rows, which are watched for edits.
        store.create()
        store.fill(rows, MORNING - timedelta(days=400))
        store.add("Fresh", at=MORNING)
        reader = Reader(store)
        assert (reader.texts(), len(reader.batches)) == (["Fresh"], 1)
        steps.clear()
        assert reader.read() == []
        reader.source.account()
        costs.append(len(steps))
    assert 0 < costs[1] <= costs[0] * 1.1
