"""What a wake costs, as a child process of the installed `pulse`.

bench_wake.py idle     an idle wake, against the floor of importing pydantic, sqlite-utils and typer
bench_wake.py ledger   the same with 100,000 messages read, of which 700 in the last week
bench_wake.py first    a first wake over 10,000 invented mails, 500 of them recent and personal
"""

import json
import random
import re
import statistics
import subprocess
import sys
from datetime import timedelta
from pathlib import Path

from scratch_home import INTERVAL, MONDAY, PULSE, Cost, Scratch, print_head, print_row, scratch_home, settle

FLOOR = [sys.executable, "-c", "from pydantic import BaseModel; import sqlite_utils, typer"]
HEAVY = {"httpx", "onnxruntime", "numpy", "apprise", "mcp", "dateparser", "icalendar", "rich"}
THREADS = Path(__file__).with_name("judge") / "threads"
RUNS = 15
MAILS, RECENT = 10_000, 500
MESSAGES, LAST_WEEK = 100_000, 700
CHAT = ("Did you see the photos?", "The lift is working again", "Lovely, thanks!", "See you on Sunday")


def idle() -> None:
    print_head("Tasks", "Entity notes", "Connected", "Floors", "CPU", "Memory", "Heavy imports")
    for tasks, people, connected in ((100, 0, False), (10_000, 0, False), (100, 0, True), (100, 10_000, True)):
        with scratch_home() as scratch:
            scratch.add_tasks(tasks)
            scratch.add_people(people)
            (scratch.connect if connected else scratch.add_feed)()
            settle()
            scratch.pulse("wake")
            floors, cost = _idle_cost(scratch)
            print_row(
                *(f"{tasks:,}", f"{people:,}", "feed, Maildir, calendar, channel" if connected else "feed"),
                *(f"{floors:.2f}", f"{cost.cpu:.2f} s", f"{cost.megabytes:.0f} MB", _heavy_imports(scratch)),
            )


def ledger() -> None:
    with scratch_home() as scratch:
        scratch.add_feed()
        chance = random.Random(1)
        (scratch.root / "feed.jsonl").write_text("".join(_chat_line(n, chance) for n in range(MESSAGES)))
        settle()
        scratch.pulse("wake", "--budget", "3000,3000")
        floors, cost = _idle_cost(scratch)
    print_head("Messages", "Floors", "CPU", "Memory")
    print_row(f"{MESSAGES:,}", f"{floors:.2f}", f"{cost.cpu:.2f} s", f"{cost.megabytes:.0f} MB")


def _chat_line(number: int, chance: random.Random) -> str:
    """Half of the chat is with one person, and the owner writes a third of it."""
    left = MESSAGES - number
    sent = MONDAY - timedelta(minutes=14 * left, days=0 if left <= LAST_WEEK else 15)
    person = "Ana Silva" if number % 2 else f"Person {chance.randrange(300)}"
    line = {"id": number, "thread": person, "at": sent.isoformat(), "medium": "chat", "text": chance.choice(CHAT)}
    writer = {"sender": "Sam Rivera", "from_owner": True, "to": person} if number % 3 == 0 else {"sender": person}
    return f"{json.dumps(line | writer)}\n"


def _idle_cost(scratch: Scratch) -> tuple[float, Cost]:
    pairs = [(_next_wake(scratch), scratch.measure(*FLOOR)) for _ in range(RUNS)]
    return statistics.median(wake.cpu / floor.cpu for wake, floor in pairs), Cost.median(wake for wake, _ in pairs)


def _next_wake(scratch: Scratch) -> Cost:
    scratch.now += INTERVAL
    return scratch.pulse("wake")


def _heavy_imports(scratch: Scratch) -> str:
    env = {**scratch.env, "PYTHONPROFILEIMPORTTIME": "1"}
    report = subprocess.run([*PULSE, "wake"], env=env, capture_output=True, text=True, check=True).stderr
    return ", ".join(sorted(HEAVY.intersection(report.split()))) or "none"


def first() -> None:
    with scratch_home() as scratch:
        _fill(scratch.add_maildir())
        cost = scratch.pulse("wake")
        log = subprocess.run([*PULSE, "log", "--json"], env=scratch.env, capture_output=True, check=True).stdout
    [account] = json.loads(log)
    [source] = account["sources"]
    print_head("Mails read", "Judged", "Tasks made", "Outcome", "Time", "CPU", "Memory")
    print_row(
        *(f"{source['items']:,}", account["judged"], len(account["created"]), source["outcome"]),
        *(f"{cost.wall:.0f} s", f"{cost.cpu:.0f} s", f"{cost.megabytes:.0f} MB"),
    )


def _fill(maildir: Path) -> None:
    """Twenty sentences a mail, and an ask in every fifth."""
    chance = random.Random(1)
    said = re.findall(
        r"(?m)^\w+: (.+)", "".join(path.read_text(encoding="utf-8") for path in sorted(THREADS.glob("office-*")))
    )
    sentences = [one.strip() for line in said for one in re.findall(r"[A-Z][^.?!¶{]{25,}[.?!](?: \{\w+\})?", line)]
    plain, asks = [one for one in sentences if "{" not in one], [one[:-5] for one in sentences if one.endswith("{R1}")]
    for n in range(MAILS):
        day = f"{chance.randint(20, 28)} Feb 2026" if n < RECENT else f"{chance.randint(1, 28)} Jun 2025"
        paragraphs = [" ".join(chance.sample(plain, 4)) for _ in range(5)] + [chance.choice(asks)] * (n % 5 == 0)
        head = f"Received: by mx\nFrom: Person {n % 300} <p{n % 300}@mail.example>\nTo: sam@rivera.example\n"
        head += f"Date: {day} 09:{n % 60:02}:00 +0100\nMessage-ID: <{n}@mail.example>\nSubject: Note {n}"
        (maildir / f"cur/{n}:2,S").write_text("\n\n".join([head, "Hi Sam,", *paragraphs]) + "\n", encoding="utf-8")


if __name__ == "__main__":
    benchmark = {"idle": idle, "ledger": ledger, "first": first}.get(" ".join(sys.argv[1:]))
    if benchmark is None:
        raise SystemExit(__doc__)
    benchmark()
