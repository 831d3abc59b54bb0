"""Telegram's ids are as long as phone numbers, and release 0.1.0 hashed both."""

import json

import pytest

from adapters.sources import items
from adapters.sources.items import digest, safe_id

URI = "vadimgest://telegram/6204817395_418276"


def say(sam, text):
    record = {"type": "message", "id": "6204817395_418276", "source_uri": URI, "chat": "Bruna", "sender": "Bruna"}
    with (sam.root / "telegram.jsonl").open("a") as file:
        file.write(json.dumps(record | {"text": text, "timestamp": "2026-03-02T08:17+01:00"}) + "\n")


@pytest.mark.parametrize("phone", ["+32 470 12 34 56", "+1 (555) 010-1234", "(555) 010 1234", "sms_0470 12 34 56"])
def test_a_phone_number_is_hashed_in_any_service(phone):
    assert safe_id(phone) == safe_id(phone, "telegram") == digest(phone)


@pytest.mark.parametrize("native_id", ["2026-03-02-001", "2026-03-02T08:17:00+01:00-12345", "m.0.1.2"])
def test_a_dated_id_is_no_phone_number(native_id):
    assert safe_id(native_id) == native_id


def test_a_reference_that_was_stored_hashed_keeps_working(sam, monkeypatch):
    say(sam, "Could you send me the floor plan by Friday?")
    sam.run("source", "add", "lake", "vadimgest", f"path={sam.root / 'telegram.jsonl'}")
    with monkeypatch.context() as earlier:
        earlier.setattr(items, "_COUNTS_ITS_OWN_IDS", items._KNOWS_PEOPLE_BY_PHONE)
        sam.wake("2026-03-02T09:00+01:00")
    hashed = f"vadimgest://lake/{digest('telegram:6204817395_418276')}"
    [task] = sam.tasks()
    assert "floor plan by Friday?" in sam.run("why", task["id"], "--fetch").out
    say(sam, "Could you send me the floor plan by Thursday?")
    sam.wake("2026-03-02T11:00+01:00")
    assert [set(task["evidence"]) for task in sam.tasks()] == [{hashed}]
