"""Whether ten times the job costs about ten times as much, as child processes of the installed `pulse`.

bench_growth.py mail [SIZE] [CASE]...      a first read of SIZE old mails (100,000), against a tenth of them
bench_growth.py person [SIZE] [CASE]...    SIZE messages of one person (2,000), against a tenth of them
"""

import json
import sqlite3
import sys
from collections.abc import Callable, Iterator
from contextlib import closing
from datetime import timedelta
from functools import partial
from typing import NamedTuple

from scratch_home import INTERVAL, MONDAY, Cost, Scratch, print_head, print_row, scratch_home

MESSAGES_A_WAKE = 20
ASKS = ["Please review the {} by Friday."]
MIX = [
    *ASKS,
    "Haha, the {} was a good one.",
    "I'll send you the {} tomorrow.",
    "Thanks, that works for me.",
    "FYI, I have moved to {}.",
    "Never mind the {}, I no longer need it.",
    "Could you send me the signed lease?",
    "Lovely weather here today.",
]


class Growth(NamedTuple):
    cost: Cost
    wakes: int
    tasks: int
    database_bytes: int


def old_mails(count: int) -> Iterator[str]:
    """Yield mails of last year, from 500 people, in threads of three."""
    for n in range(count):
        day = MONDAY - timedelta(days=400) + timedelta(minutes=n)
        head = f"Received: by mx\nFrom: Person {n % 500} <p{n % 500}@mail.example>\nTo: sam@rivera.example\n"
        head += f"Date: {day:%a, %d %b %Y %H:%M:%S %z}\nMessage-ID: <{n}@mail.example>\nSubject: Note {n // 3}\n"
        if n % 3:
            head += f"In-Reply-To: <{n - 1}@mail.example>\n"
        yield f"{head}\nHi Sam,\n\n{'Here is what we spoke about last week. ' * 20}\n"


def read_maildir(scratch: Scratch, count: int) -> list[Cost]:
    folder = scratch.add_maildir()
    for n, mail in enumerate(old_mails(count)):
        (folder / f"cur/{1_600_000_000 + n}.M{n}.host:2,S").write_text(mail)
    return [scratch.pulse("wake")]


def read_eml(scratch: Scratch, count: int) -> list[Cost]:
    folder = scratch.root / "saved"
    folder.mkdir()
    scratch.pulse("source", "add", "mail", "eml", f"path={folder}")
    for n, mail in enumerate(old_mails(count)):
        (folder / f"{n}.eml").write_text(mail)
    return [scratch.pulse("wake")]


def read_mbox(scratch: Scratch, count: int) -> list[Cost]:
    path = scratch.root / "all.mbox"
    path.touch()
    scratch.pulse("source", "add", "mail", "mbox", f"path={path}")
    with path.open("w") as file:
        file.writelines(f"From - Mon Jan 27 09:00:00 2025\n{mail}\n" for mail in old_mails(count))
    return [scratch.pulse("wake")]


def hear(scratch: Scratch, count: int, *, texts: list[str], one_thread: bool, one_wake: bool) -> list[Cost]:
    scratch.add_feed()
    costs = []
    step = count if one_wake else MESSAGES_A_WAKE
    for first in range(0, count, step):
        with (scratch.root / "feed.jsonl").open("a") as feed:
            for n in range(first, first + step):
                at = scratch.now - timedelta(seconds=first + step - n)
                line = {"id": f"m{n}", "thread": "chat" if one_thread else f"m{n}", "at": at.isoformat()}
                line |= {"sender": "Ana Silva", "text": texts[n % len(texts)].format(_thing(n))}
                print(json.dumps(line), file=feed)
        costs.append(scratch.pulse("wake"))
        scratch.now += INTERVAL
    return costs


def _thing(number: int) -> str:
    """Invent two words that no other number has."""
    word = "".join("bdfgklmnpr"[int(digit)] + vowel for digit, vowel in zip(f"{number:04}", "aeio", strict=False))
    return f"{word}x {word[::-1]}z"


Case = Callable[[Scratch, int], list[Cost]]
MAIL: dict[str, Case] = {"maildir": read_maildir, "mbox": read_mbox, "eml": read_eml}
PERSON: dict[str, Case] = {
    f"{kind}-{threads}-{wakes}": partial(hear, texts=texts, one_thread=threads == "thread", one_wake=wakes == "wake")
    for wakes in ("wake", "wakes")
    for kind, texts in (("asks", ASKS), ("mix", MIX))
    for threads in ("threads", "thread")
}


def measure(case: Case, size: int) -> Growth:
    with scratch_home() as scratch:
        # A busy machine must not cut a wake short. Its time is printed, to be held against the usual 420 s.
        for limit in ("watchdog", "hard", "soft", "poll"):
            scratch.pulse("config", "set", f"wake.{limit}_seconds", "3600")
        costs = case(scratch, size)
        [database] = scratch.home.glob("*.db")
        with closing(sqlite3.connect(database)) as connection:
            [(read,)] = connection.execute("select count(*) from evidence")
        if read != size:
            raise SystemExit(f"Only {read:,} of {size:,} messages were read in time.")
        wall, cpu = sum(cost.wall for cost in costs), sum(cost.cpu for cost in costs)
        total = Cost(wall, cpu, max(cost.megabytes for cost in costs))
        return Growth(total, len(costs), len(list(scratch.root.glob("vault/tasks/*.md"))) - 1, database.stat().st_size)


def compare(cases: dict[str, Case], size: int) -> None:
    print_head("Case", "Messages", "Wakes", "Tasks", "Time", "CPU", "Memory", "Database", "CPU ratio", "Database ratio")
    for name, case in cases.items():
        small = measure(case, size // 10)
        print_row(name, f"{size // 10:,}", *_cells(small), "", "")
        large = measure(case, size)
        ratios = large.cost.cpu / small.cost.cpu, large.database_bytes / small.database_bytes
        print_row(name, f"{size:,}", *_cells(large), *(f"{ratio:.1f}" for ratio in ratios))


def _cells(growth: Growth) -> list[object]:
    cost = growth.cost
    figures = [f"{cost.wall:.0f} s", f"{cost.cpu:.1f} s", f"{cost.megabytes:.0f} MB"]
    return [growth.wakes, f"{growth.tasks:,}", *figures, f"{growth.database_bytes / 2**20:.1f} MB"]


def main(job: str = "", *arguments: str) -> None:
    if job not in ("mail", "person"):
        raise SystemExit(__doc__)
    cases, size = (MAIL, 100_000) if job == "mail" else (PERSON, 2000)
    names = list(arguments)
    if names and names[0].isdigit():
        size = int(names.pop(0))
    if not set(names) <= cases.keys():
        raise SystemExit(f"The cases are {', '.join(cases)}.")
    compare({name: cases[name] for name in names or cases}, size)


if __name__ == "__main__":
    main(*sys.argv[1:])
