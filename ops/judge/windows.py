"""Writes the test windows of `mail/windows.jsonl` in full: `python -m ops.judge.windows MAILBOXES FOLDER`.

Each file has a line for every mail of two weeks of one mailbox, with its keywords spelt out. They quote real mail, so
write them outside the repository.
"""

import json
import sys
from datetime import date, timedelta
from pathlib import Path
from typing import Any

from ops.judge import enron

WINDOWS = Path(__file__).with_name("mail") / "windows.jsonl"


def write_windows(mailboxes: Path, folder: Path) -> None:
    windows = enron.read_lines(WINDOWS)
    letters = {owner: enron.mailbox(mailboxes, owner) for owner in {window["owner"] for window in windows}}
    folder.mkdir(parents=True, exist_ok=True)
    for window in windows:
        first, labels = date.fromisoformat(window["from"]), {row["id"]: row for row in window["labels"]}
        rows = [
            _spelt(letter, labels.get(letter.id, {"id": letter.id, "label": "none"}))
            for letter in letters[window["owner"]]
            if first <= letter.message.at.astimezone(enron.ZONE).date() < first + timedelta(weeks=2)
        ]
        lines = "".join(f"{json.dumps(row)}\n" for row in rows)
        (folder / f"labels-{window['owner']}_{first}.jsonl").write_text(lines, encoding="utf-8")


def _spelt(letter: enron.Letter, row: dict[str, Any]) -> dict[str, Any]:
    texts = {"subject": letter.message.subject, "text": letter.body}
    keywords = [" ".join(texts[part][start:end].split()) for part, start, end in row.get("keywords", ())]
    return {"owner": letter.mailbox, **row, **({"keywords": keywords} if "keywords" in row else {})}


if __name__ == "__main__":
    write_windows(*map(Path, sys.argv[1:]))
