"""What `pulse tend` costs as a vault grows.

bench_tend.py scale [NOTES]...    a first and a second run over invented notes, a fifth of them Pulse's own
"""

import random
import sys
from itertools import accumulate
from pathlib import Path

from scratch_home import print_head, print_row, scratch_home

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


def scale(sizes: list[int]) -> None:
    costs = []
    print_head("Notes", "First run", "CPU", "Memory", "Second run, CPU")
    for size in sizes:
        with scratch_home() as scratch:
            fill_vault(scratch.root, size)
            first, second = scratch.pulse("tend"), scratch.pulse("tend")
        costs.append(first)
        print_row(
            f"{size:,}", f"{first.wall:.0f} s", f"{first.cpu:.1f} s", f"{first.megabytes:.0f} MB", f"{second.cpu:.1f} s"
        )
    print(f"\nLast to first: {costs[-1].wall / costs[0].wall:.1f} times, {costs[-1].cpu / costs[0].cpu:.1f} in CPU")


if __name__ == "__main__":
    numbers = [int(word) for word in sys.argv[2:]]
    if sys.argv[1:2] == ["scale"]:
        scale(numbers or [1000, 10_000])
    else:
        raise SystemExit(__doc__)
