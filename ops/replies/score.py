"""Says each case of `cases/` to a resident, and counts the outcomes: `python -m ops.replies.score FILE [-v]`."""

import argparse
import json
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tests.replies.busy_week import busy_week
from tests.resident import Resident

Json = dict[str, Any]
_WATCHED = ("status", "due", "remind_at", "next_actor")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path)
    parser.add_argument("-v", "--verbose", action="store_true", help="show each case that is not right")
    options = parser.parse_args()
    outcomes: dict[str, Counter[str]] = defaultdict(Counter)
    with tempfile.TemporaryDirectory() as folder:
        original = busy_week(Path(folder))
        before = _tasks(original)
        for case in map(json.loads, options.cases.read_text(encoding="utf-8").splitlines()):
            group = case.get("language", "replies")
            if "remind_at" in case:
                case = {"say": [case["say"]], "new": [case]}
            with tempfile.TemporaryDirectory() as copy:
                outcome, remark = _outcome(original.copied_to(Path(copy)), before, case)
            outcomes[group][outcome] += 1
            if options.verbose and outcome != "right":
                print(outcome, case["say"], remark)
    for group, counts in outcomes.items():
        shares = (f"{counts[name] / counts.total():.1%} {name}" for name in ("right", "refused", "wrong"))
        print(f"{group}, {counts.total()} cases:", ", ".join(shares))


def _outcome(sam: Resident, before: Json, case: Json) -> tuple[str, str]:
    """A case with a fault is wrong if a Task changed, and otherwise refused."""
    *_, answer = (sam.run("say", "--", turn, code=None).out for turn in case["say"])
    after = _tasks(sam)
    faults = [*_word_faults(answer, case.get("answer", []), case.get("not_answer", []))]
    faults += _task_faults(before, after, case)
    if not (faults := faults or list(_firing_faults(sam, case.get("fires", [])))):
        return "right", ""
    return "refused" if after == before else "wrong", f"{faults}: {' '.join(answer.split())[:200]}"


def _tasks(sam: Resident) -> Json:
    return {task["id"]: {key: task[key] for key in ("title", *_WATCHED)} for task in sam.tasks("--all")}


def _task_faults(before: Json, after: Json, case: Json) -> Iterator[str]:
    made = [after[name] for name in after.keys() - before.keys()]
    if len(made) != len(case.get("new", [])):
        yield f"{len(made)} new Tasks"
    for wanted in case.get("new", []):
        if made and all(list(_field_faults(task, wanted)) for task in made):
            yield from _field_faults(made[0], wanted)
    for name, was in before.items():
        changes = [fields for word, fields in case.get("set", {}).items() if word in was["title"].lower()]
        kept = {key: was[key] for key in (["status"] if changes else _WATCHED)}
        yield from _field_faults(after[name], kept | dict(*changes[:1]))


def _field_faults(task: Json, wanted: Json) -> Iterator[str]:
    yield from _word_faults(task["title"], wanted.get("title", []), wanted.get("not_title", []))
    for key in wanted.keys() & _WATCHED:
        if not (task[key] is None if wanted[key] is None else (task[key] or "").startswith(wanted[key])):
            yield f"{key} is not {wanted[key]}"


def _word_faults(text: str, needed: list[str], barred: list[str]) -> Iterator[str]:
    yield from (f"lacks {word}" for word in needed if word.casefold() not in text.casefold())
    yield from (f"has {word}" for word in barred if word.casefold() in text.casefold())


def _firing_faults(sam: Resident, moments: list[str]) -> Iterator[str]:
    for earlier, moment in enumerate(moments):
        sam.wake(moment)
        if len(sam.said("reminder")) != earlier + 1:
            yield f"not one reminder by {moment}"


if __name__ == "__main__":
    main()
