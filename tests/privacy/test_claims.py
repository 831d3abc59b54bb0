import zlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from canon.text import escape
from pulse.language.privacy import MAX_CLAIM_CHARS, claim_line, person_name
from tests.judge.scripted import Scripted
from tests.resident import LEASE, at, files_under


@pytest.mark.parametrize(
    ("title", "secret"),
    [
        ("Mail bo@lind.example the plan", "lind.example"),
        ("Call Bo on +32 470 12 34 56", "470"),
        ("Call Bo on (555) 123-4567", "4567"),
        ("Enter the code 4821 at the gate", "4821"),
        ("Send Ana the code from the bank, 481 516", "516"),
        ("Type 481516 into the form", "481516"),
        ("Log in with password: hunter2", "hunter2"),
        ("Pay into BE71 0961 2345 6769", "0961"),
        ("Open https://example.com/reset?token=abc", "token"),
        ("Use sk-4f9a8b7c6d5e4f3a2b1c0d9e", "4f9a"),
    ],
)
def test_a_claim_holds_no_address_number_or_code(title, secret):
    line = claim_line(title)
    assert secret not in line and line.split()[0] == title.split()[0]


@pytest.mark.parametrize(
    "title", ["Pay invoice 20431", "Send the 2025-2026 budget", "Transfer €12500 to Ana", "Review the code of conduct"]
)
def test_what_makes_a_title_useful_is_kept(title):
    assert claim_line(title) == title


@given(st.text(max_size=400))
def test_a_claim_is_one_short_printable_line(text):
    line = claim_line(text)
    assert len(line) <= MAX_CLAIM_CHARS and len(line.splitlines()) <= 1 and "\x1b" not in line


def test_a_name_that_is_only_an_address_or_number_is_none():
    assert [person_name(name) for name in ("+32 470 12 34 56", "ana@silva.example", "Ana")] == [None, None, "Ana"]


def test_nothing_stored_holds_a_body_even_if_the_judge_repeats_one(sam):
    body = f"The zebra escaped. {LEASE} Ring 0470 12 34 56 or ana@silva.example, door code 48151623."
    sam.hear("+32470123456", body, address="ana@silva.example")
    judge = Scripted()
    title = "Send the signed lease, ring 0470 12 34 56 or ana@silva.example, door code 48151623"
    message_id = sam.json("judge", sam.feed())[0]["id"]
    assert message_id == "+32470123456"
    judge.judge = lambda cases, owner: Scripted().on(cases[0].message.id, "request", title).judge(cases, owner)
    assert len(sam.wake(at("09:00"), judge=judge).created) == 1
    with sam.canon() as canon:
        recordings = [zlib.decompress(packed) for (packed,) in canon.db.rows("select recording from wakes")]
    for content in [*files_under(sam.vault).values(), *files_under(sam.home.path).values(), *recordings]:
        assert not [
            secret for secret in (b"zebra", b"0470 12", b"32470123456", b"ana@", b"48151623") if secret in content
        ]


def test_other_peoples_words_stay_text(sam):
    title = "Send [[Secrets]] ![x](y) <img src=z> `rm` #tag \x1b[31m: {a}"
    sam.hear("m", f"Please {title}", sender="Ana <b>\n---\nstatus: done")
    sam.wake(at("09:00"), judge=Scripted().on("m", "request", title))
    [task] = sam.tasks()
    assert task["status"] == "todo" and task["title"] == title.replace("\x1b", "")
    assert f"# {escape(title)}" in sam.read(task["path"])
    for page in ("NOW.md", "Portfolio.md"):
        assert "[[Secrets]]" not in sam.read(page) and " <img" not in sam.read(page)
    assert "\x1b" not in sam.run("chat").out + sam.run("status").out
