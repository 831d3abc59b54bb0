"""Lists the facts that Pulse writes, for someone to check: `python -m ops.memory.noted CASES.jsonl|MAILBOX.jsonl.gz`.

Each case is printed with the facts that it should give. A mailbox is lived through, a wake for each week with mail.
"""

import argparse
import json
import tempfile
from datetime import datetime, timedelta
from itertools import groupby
from pathlib import Path

from canon.markdown.note import Note
from ops.judge.enron import ZONE, read_lines
from tests.resident import Resident, at


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+")
    for path in parser.parse_args().files:
        with tempfile.TemporaryDirectory() as folder:
            (_live_through if path.suffix == ".gz" else _converse)(path, Path(folder))


def _converse(path: Path, folder: Path) -> None:
    empty = Resident(folder / "empty")
    for case in read_lines(path):
        sam = empty.copied_to(folder / case["id"])
        about = {"thread": "talk", "medium": case["medium"], "subject": case.get("subject", "")}
        sam.write("said", case["sam"], at("08:00"), to=case["person"], **about)
        sam.hear("reply", case["reply"], at("08:30"), sender=case["person"], **about)
        sam.wake(at("09:00"))
        written = _facts(sam)
        if written or case["facts"]:
            print(case["id"], json.dumps(case["reply"], ensure_ascii=False))
            print(*(f"  meant  {fact['topic']}: {fact['what']}\n" for fact in case["facts"]), sep="", end="")
            print(*(f"  wrote  {fact}\n" for fact in written), sep="", end="")


def _live_through(path: Path, folder: Path) -> None:
    owner = json.loads(path.with_name("owners.json").read_text(encoding="utf-8"))[path.name.split(".")[0]]
    mails = read_lines(path)
    sam = Resident(folder, zone=ZONE.key, now=mails[0]["at"])
    sam.run("config", "set", "owner.name", owner["name"])
    sam.run("config", "set", "owner.addresses", ",".join(owner["addresses"]))
    for part in ("new", "cur", "tmp"):
        (folder / "Maildir/.Sent" / part).mkdir(parents=True)
        (folder / "Maildir" / part).mkdir()
    sam.run("source", "add", "mail", "maildir", f"path={folder}/Maildir")
    sam.wake()
    printed: set[str] = set()
    for _, week in groupby(mails, lambda mail: datetime.fromisoformat(mail["at"]).isocalendar()[:2]):
        for mail in week:
            sent = datetime.fromisoformat(mail["at"])
            name = f"{'.Sent/cur' if mail['sent'] else 'new'}/{sent.timestamp():.0f}.mail"
            (folder / "Maildir" / name).write_bytes(mail["raw"].encode("latin-1"))
        sam.wake((sent + timedelta(hours=1)).isoformat())
        for fact in sorted(set(_facts(sam)) - printed):
            print(path.name, fact, flush=True)
            printed.add(fact)


def _facts(sam: Resident) -> list[str]:
    notes = {path.stem: Note(path.read_text(encoding="utf-8")) for path in sam.vault.glob("people/*.md")}
    facts = ((name, bullet) for name, note in notes.items() for bullet in note.bullets)
    return [f"{name}, {fact.day}, {fact.key}: {fact.value}" for name, fact in facts if fact.key != "last_contact"]


if __name__ == "__main__":
    main()
