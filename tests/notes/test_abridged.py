from datetime import date

import pytest

from canon.markdown.abridged import Abridged
from pulse.notes.payload import Fact, Payload
from pulse.notes.writer import abridged_for, with_payload

HEAD = """---
type: person
---

## State

- **role:** Chef · src: `tg://1/60`

## Log

"""


def entry(number):
    scores = "- **fact-scores:** `diet=(deleted)`\n" * (number == 70)
    heading = f"### 2026-02-{1 + number // 4:02} — Ask {number}"
    return (
        f"{heading}\n- **src:** `tg://1/{number}`\n- **summary:** Ana asked: [[task-{number}|the lease]].\n{scores}\n"
    )


def note(extras):
    return HEAD + "".join(entry(number) + extras.get(number, "") for number in reversed(range(100)))


NOTES = {
    "plain": note({}),
    "crlf": "\ufeff" + note({}).replace("\n", "\r\n"),
    "the owner's lines": note({90: "  - mine\n\n", 50: "%%\n\n", 30: "%%\n\n", 20: "## Old\n\n", 10: "```\n"}),
}


@pytest.mark.parametrize("text", NOTES.values(), ids=NOTES)
@pytest.mark.parametrize(
    ("day", "source"), [(28, "tg://2/1"), (12, "tg://2/1"), (9, "tg://2/1"), (21, "tg://1/81"), (1, "tg://1/0")]
)
def test_a_write_to_an_abridged_note_is_the_write_to_the_whole(text, day, source):
    facts = tuple(Fact(key=key, value="New", score=8, route="state_log") for key in ("role", "diet", "city"))
    payload = Payload(date=date(2026, 2, day), title="News", src=source, summary="Told.", facts=facts)
    short = abridged_for(text, [source], payload.date, date(2026, 3, 2))
    assert len(short.text) < len(text) / 4
    written = short.restore(with_payload(short.text, payload, path="people/Ana.md"))
    assert written == with_payload(text, payload, path="people/Ana.md")


def test_a_note_that_holds_the_mark_of_a_fold_is_left_whole():
    text = note({50: "### 2026-02-13 — \ufdd40\n\n"})
    assert Abridged(text).text == text


def test_a_follow_up_that_is_due_is_decided_from_the_whole_log():
    text = note({}).replace("person\n", "person\nfollow_up: 2026-03-01\n")
    assert abridged_for(text, [], date(2026, 3, 2), date(2026, 3, 2)).text == text
