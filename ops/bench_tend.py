"""What `pulse tend` costs as a vault grows.

bench_tend.py scale [NOTES]...    over invented notes, a fifth of them Pulse's own: a first run, a second, one a day
                                  later, and one after five edits and a new note. Each in seconds of CPU
"""

import random
import sys
from datetime import timedelta
from itertools import accumulate
from pathlib import Path

from scratch_home import print_head, print_row, scratch_home, settle

SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aiou"]


def fill_vault(root: Path, notes: int) -> None:
    """Words follow Zipf's law. Notes link to and mention each other, and some are in the inbox or are Tasks."""
    chance = random.Random(1)
    words = ["".join(chance.choices(SYLLABLES, k=chance.randint(2, 4))) for _ in range(30_000)]
    weights = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))
    names = [f"{chance.choice(words).title()} {chance.choice(words)} {number}" for number in range(notes)]
    files = {}
    for number, name in enumerate(names):
        body = "\n\n".join(" ".join(chance.choices(words, cum_weights=weights, k=50)) + "." for _ in range(3))
        text = f"# {name}\n\n{body}\n\nSee [[{chance.choice(names)}]] and {chance.choice(names)}.\n"
        if number % 50 == 1:
            files[f"inbox/{name}.md"] = f"{text}\n- [ ] Answer {name}\n"
        elif number % 50 == 2:
            files[f"tasks/{name}.md"] = f"---\nstatus: todo\n---\n{text}"
        else:
            head = "---\ntype: fleeting\ncreated-by: ai\ncreated: 2026-01-05\n---\n" * (number % 5 == 0)
            files[f"notes/{number % 20}/{name}.md"] = head + text
    for path, text in files.items():
        (root / "vault" / path).parent.mkdir(parents=True, exist_ok=True)
        (root / "vault" / path).write_text(text, encoding="utf-8")


def edit_vault(root: Path) -> None:
    for number, file in enumerate(sorted((root / "vault/notes/3").iterdir())[:5]):
        file.write_text(
            f"{file.read_text(encoding='utf-8')}\nThe hedge was cut back {number} times.\n", encoding="utf-8"
        )
    (root / "vault/notes/Hedges.md").write_text("Beech keeps its dead leaves all winter.\n", encoding="utf-8")


def scale(sizes: list[int]) -> None:
    print_head(
        "Notes", "First run", "Second", "A day later", "After edits", "Second to first", "Memory, first and second"
    )
    for size in sizes:
        with scratch_home() as scratch:
            fill_vault(scratch.root, size)
            first = scratch.pulse("tend")
            settle()
            second = scratch.pulse("tend")
            scratch.now += timedelta(days=1)
            later = scratch.pulse("tend")
            edit_vault(scratch.root)
            edited = scratch.pulse("tend")
        times = (f"{cost.cpu:.1f} s" for cost in (first, second, later, edited))
        memory = f"{first.megabytes:.0f} MB, {second.megabytes:.0f} MB"
        print_row(f"{size:,}", *times, f"{second.cpu / first.cpu:.1%}", memory)


if __name__ == "__main__":
    numbers = [int(word) for word in sys.argv[2:]]
    if sys.argv[1:2] == ["scale"]:
        scale(numbers or [1000, 10_000])
    else:
        raise SystemExit(__doc__)
