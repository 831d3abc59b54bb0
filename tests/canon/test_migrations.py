"""What version 1 of the database held, and that its stored release does not show."""

import json
import shutil
import sqlite3
from contextlib import closing
from datetime import UTC, date, datetime
from pathlib import Path

from canon.database import Database
from canon.store import Canon
from canon.vault import ScratchVault
from pulse.channels.connection import channel_state
from pulse.llm import model_state

STORED = Path(__file__).parents[1] / "releases/0.1.0/home/pulse.db"
THEN, LATER = "2026-03-03T12:00:00Z", "2026-03-03T13:00:00Z"
NOW = datetime(2026, 3, 3, 12, 30, tzinfo=UTC)


def migrated(folder, *statements):
    with closing(sqlite3.connect(shutil.copy(STORED, folder))) as connection, connection:
        for statement, *parameters in statements:
            connection.execute(statement, parameters)
    return Canon(Database(folder / "pulse.db", lambda: NOW), ScratchVault())


def test_incidents_go_on_backing_off(tmp_path):
    failure = {"cause": "the key was refused", "fix": "Store one.", "lasting": True, "fingerprint": "f"}
    model = {"incident": {"failure": failure, "began": THEN, "first_wake": "w", "attempts": 2, "retry_at": LATER}}
    setback = {
        "cause": "it is busy",
        "fix": "Wait.",
        "began": THEN,
        "attempts": 4,
        "failed_at": THEN,
        "retry_at": LATER,
    }
    setback |= {"asked_to_wait": True, "fingerprint": "f", "seq": 7}
    channel = {"after": 3, "cursor": "1:", "setbacks": {"send": setback}, "incident": 7, "told": ["failing"]}
    put = "insert into state values (?, ?, 9, ?)"
    canon = migrated(
        tmp_path, (put, "judge", "model", json.dumps(model)), (put, "channel", "phone", json.dumps(channel))
    )

    of_model, phone = model_state(canon, date(2026, 3, 3)).incident, channel_state(canon, "phone")
    assert of_model.failure.permanent and (phone.told_as, phone.incidents["send"].attempts) == (7, 4)
    for incident in (of_model, phone.incidents["send"]):
        assert incident.holds_back(NOW, "f") and not incident.holds_back(NOW, "mended")


def test_what_a_sentence_meant_is_kept_beside_it(tmp_path):
    say = "insert into messages (key, kind, at, text, seq) values (?, ?, '', ?, 9)"
    unread = "update evidence set verdict = 'silent', reason = ? where key = (select min(key) from evidence)"
    canon = migrated(
        tmp_path,
        (say, "hand:a:1", "question", "The hand on “A” proposes Done. If you agree, say “done”."),
        (say, "hand:b:1", "question", "The hand on “B” is blocked."),
        (say, "morning:x", "morning", "Start with “Draft the offsite agenda”. Switch? If not, I won't ask again."),
        (unread, "it is in a language that the embedded judge does not know"),
    )
    said = [canon.conversation.get(key) for key in ("hand:a:1", "hand:b:1", "morning:x")]
    assert [message.proposes for message in said] == ["done", None, "switch"]
    assert said[2].tasks == ("draft-the-offsite-agenda-856c",)
    assert canon.ledger.count_unknown_language(datetime(2000, 1, 1, tzinfo=UTC)) == 1
