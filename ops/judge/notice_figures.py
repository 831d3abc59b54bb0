"""Prints the notice head's figures: `python -m ops.judge.notice_figures DATA`. It needs no torch."""

import argparse
import json
import time
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, date, datetime
from pathlib import Path
from zoneinfo import ZoneInfo

from adapters.sources.contract import Owner
from adapters.sources.items import Message
from adapters.sources.jsonl import read_line, with_own_words
from adapters.sources.lines import FileLine
from adapters.sources.mail.parse import parse_mail
from ops.judge import enron
from ops.judge.notice_texts import MESSAGES
from pulse.judge.embedded.encoder import MODEL_FOLDER
from pulse.judge.embedded.notices import NoticeReader
from pulse.judge.headers import is_forward, is_reply

WRITTEN_AT = datetime(2026, 3, 2, 9, tzinfo=ZoneInfo("Europe/Brussels"))
"""When each message of the two sets was sent."""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with mailboxes/ and mail/")
    parser.add_argument("--model", type=Path, default=MODEL_FOLDER)
    options = parser.parse_args()
    reader = NoticeReader(options.model)
    for name in ("tune.txt", "test.txt"):
        for (expected, outcome), count in sorted(outcomes(reader, name).items()):
            print(f"{name}, {expected}: {count} {outcome}")
    print_lines(reader, "cases/test.jsonl", list(_conversations()))
    print_lines(reader, "mail/", list(_loose_mail(options.data / "mail")))
    print_lines(reader, "lewis-a", [letter.message for letter in enron.mailbox(options.data / "mailboxes", "lewis-a")])


def outcomes(reader: NoticeReader, name: str) -> Counter[tuple[str, str]]:
    """Count a file's messages by their label and by what was made of them."""
    counts: Counter[tuple[str, str]] = Counter()
    for line in (MESSAGES / name).read_text(encoding="utf-8").splitlines():
        label, subject, text = line.split("\t")
        expected, _, day = label.partition(" ")
        notice = reader.notice(subject, text, WRITTEN_AT)
        outcome = "none" if notice is None else "due" if notice.due else "settled"
        if notice and notice.due and day and notice.due != date.fromisoformat(day):
            outcome = "due on a wrong day"
        if outcome != "due" and reader.is_offer(subject, text):
            outcome = "offer"
        counts[expected, outcome] += 1
    return counts


def print_lines(reader: NoticeReader, name: str, messages: list[Message]) -> None:
    """Print each line that some messages would get, to be read and judged."""
    messages = [
        one for one in messages if not (one.from_owner or is_forward(one) or (is_reply(one) and not one.direct))
    ]
    started, lines = time.process_time(), 0
    for message in messages:
        notice = reader.notice(message.subject, message.text, message.at)
        if notice and notice.due:
            lines += 1
            print(f"  {message.at:%F} {message.sender.name}: {message.subject} ({notice.due})")
    each = (time.process_time() - started) / len(messages)
    print(f"{name}: {lines} lines from {len(messages)} messages, at {each * 1000:.0f} ms of CPU each")


def _conversations() -> Iterator[Message]:
    """Yield the messages of the judge's test conversations as a feed gives them, apart from bulk."""
    owner = Owner(name="Sam Rivera", addresses=frozenset(), zone=ZoneInfo("Europe/Brussels"))
    for case in enron.read_lines(MESSAGES.with_name("cases") / "test.jsonl"):
        for row in case["messages"]:
            if not row.get("bulk"):
                yield with_own_words(read_line(FileLine(0, 0, json.dumps(row).encode()), owner))


def _loose_mail(folder: Path) -> Iterator[Message]:
    owner = Owner(name="", addresses=frozenset(), zone=enron.ZONE)
    for path in sorted(folder.glob("*/*")):
        yield parse_mail(path.read_bytes(), owner=owner, arrived=datetime(2002, 1, 1, tzinfo=UTC)).message


if __name__ == "__main__":
    main()
