"""Makes more replies of the written ones: with each other's slots, joined, with a remark, and typed less well."""

import random
import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from datetime import date, timedelta
from pathlib import Path

from ops.replies.lines import MARK, NAME, Line, Part
from pulse.replies.context import ERRANDS

_JOINS = {"en": "and also then", "fr": "et puis", "nl": "en ook", "de": "und", "es": "y"}
_STAND_ALONE = ("chat", "yes", "no", "thanks", "undo", "leave", "when", "meant", "likewise", "pick", "cannot", "help")
_BRIEF = ("yes", "no", "thanks", "leave", "pick")
_END_IN_FREE_TEXT = ("draft", "chase", "note", "fact", "remember", "send", "part")
_DATED = (*ERRANDS, "move", "snooze", "when")
_REMARKS = Path(__file__).with_name("remarks")
_PLAIN_WORD = re.compile(r"(?<![\[\w])[^\W\d]{4,}")


class Variations:
    def __init__(self, lines: Sequence[Line], chance: random.Random) -> None:
        self.chance = chance
        self.names = [name for line in lines for part in line.parts for name in NAME.findall(part.marked)]
        self.fillings: dict[tuple[object, ...], list[tuple[str, str]]] = defaultdict(list)
        self.remarks = {path.stem: path.read_text(encoding="utf-8").splitlines() for path in _REMARKS.glob("*.txt")}
        self.clauses: dict[str, list[Part]] = defaultdict(list)
        for line in lines:
            if len(line.parts) == 1 and line.parts[0].intent not in _STAND_ALONE:
                self.clauses[line.language].append(line.parts[0])
            for part in line.parts:
                for found in MARK.finditer(part.marked):
                    self.fillings[_place(line.language, part, found)].append((found["words"], part.deed))

    def of(self, line: Line) -> Line:
        parts = list(line.parts)
        if parts[0].intent not in _STAND_ALONE and len(parts) == 1 and self._one_in(9):
            parts = self._joined(parts[0], line.language)
        parts = [self._refilled(line.language, part) for part in parts]
        if self._one_in(7):
            parts = self._with_remark(parts, line.language)
        habits = [habit for habit, odds in ((_lower, 4), (_unpunctuated, 8), (_unaccented, 8)) if self._one_in(odds)]
        for habit in (*habits, self._mistyped):
            parts = [part._replace(marked=habit(part.marked)) for part in parts]
        if self._one_in(4):
            capital = re.sub(r"^(\[\w |<)?(\w)", lambda start: (start[1] or "") + start[2].upper(), parts[0].marked)
            parts[0] = parts[0]._replace(marked=capital)
        if self._one_in(6) and parts[-1].marked[-1] not in ".?!":
            parts[-1] = parts[-1]._replace(marked=parts[-1].marked + self.chance.choice("...!"))
        return Line(line.language, tuple(part for part in parts if part.marked.strip()) or line.parts)

    def _one_in(self, odds: int) -> bool:
        return self.chance.randrange(odds) == 0

    def _joined(self, first: Part, language: str) -> list[Part]:
        parts = [first]
        for part in self.chance.choices(self.clauses[language], k=1 + self._one_in(4)):
            sign = "" if parts[-1].marked[-1] in ".?!" else self.chance.choice([",", ",", ".", ";", ""])
            word = self.chance.choice(_JOINS[language].split()) + " " if not sign or self._one_in(3) else ""
            parts[-1] = parts[-1]._replace(marked=parts[-1].marked + sign)
            parts.append(part._replace(marked=word + part.marked))
        return parts

    def _with_remark(self, parts: list[Part], language: str) -> list[Part]:
        remark, first, last = self.chance.choice(self.remarks[language]), parts[0], parts[-1]
        sign = self.chance.choice([",", ",", ",", ".", " -"])
        if self._one_in(2) and first.intent not in _BRIEF:
            return [first._replace(marked=f"{remark}{sign} {first.marked}"), *parts[1:]]
        if last.intent in (*_BRIEF, *_END_IN_FREE_TEXT):
            return parts
        sign = "" if last.marked[-1] in ".?!" else sign
        return [*parts[:-1], last._replace(marked=f"{last.marked}{sign} {remark}")]

    def _written_out(self) -> str:
        """Return a date in digits, which few of the written replies have."""
        day = date(2026, 1, 1) + timedelta(days=self.chance.randrange(1000))
        hour = f"{self.chance.randrange(24)}:{self.chance.choice(['00', '15', '30'])}"
        spelling = self.chance.choice([f"{day}", f"{day}", f"{day.day}.{day.month}.{day.year}"])
        return spelling + self.chance.choice(["", f" {hour}", f" at {hour.partition(':')[0]}"])

    def _refilled(self, language: str, part: Part) -> Part:
        deed = part.deed

        def other(found: re.Match[str]) -> str:
            nonlocal deed
            fillings = self.fillings.get(_place(language, part, found))
            if not fillings or self._one_in(3):
                return found[0]
            if found["mark"] == "w" and part.intent in _DATED and part.marked.count("[w ") == 1 and self._one_in(40):
                return found[0] if re.search(r"\[[ed] ", part.marked) else f"[w {self._written_out()}]"
            words, its_deed = self.chance.choice(fillings)
            if found["mark"] == "x" and part.intent in ERRANDS:
                deed = its_deed
            return f"[{found['mark']} {words}]"

        marked = MARK.sub(other, part.marked)
        marked = NAME.sub(lambda name: name[0] if self._one_in(3) else f"<{self.chance.choice(self.names)}>", marked)
        return Part(part.intent, deed, marked)

    def _mistyped(self, marked: str) -> str:
        def slip(word: re.Match[str]) -> str:
            if not self._one_in(30):
                return word[0]
            at = self.chance.randrange(1, len(word[0]) - 1)
            head, this, following, rest = word[0][:at], word[0][at], word[0][at + 1], word[0][at + 2 :]
            return head + self.chance.choice([following, following + this, this + this + following]) + rest

        return _PLAIN_WORD.sub(slip, marked)


def _place(language: str, part: Part, found: re.Match[str]) -> tuple[object, ...]:
    """Return what two slots must share for the words of one to fit in the other."""
    mark, words = found["mark"], found["words"]
    if mark == "t":
        is_whom = part.intent in ("no_reply", "make_task", "ignore") or bool(re.match(r"#?\d", words))
        return language, mark, part.intent if is_whom or part.intent == "did" else "", part.deed, words[0].isdigit()
    if part.marked.count(f"[{mark} ") > 1:  # A piece of something fits only where it stands.
        return language, part.marked, found.start()
    if mark == "x":
        before = re.findall(r"[\w']+", MARK.sub("", part.marked[: found.start()]).lower())
        after = part.marked[found.end() :].strip()[:2] if language in ("nl", "de") else ""
        is_english_verb = language == "en" and part.intent in ERRANDS and before[-1:] in ([], ["to"])
        return (language, mark) if is_english_verb else (language, mark, part.intent, *before[-1:], after)
    return language, mark, part.intent


def _lower(marked: str) -> str:
    return marked.lower()


def _unpunctuated(marked: str) -> str:
    """Leave out commas and stops. A question mark may be all that makes a question, so it stays."""
    return re.sub(r"[,.;!](?= |$)", "", marked)


def _unaccented(marked: str) -> str:
    return "".join(char for char in unicodedata.normalize("NFD", marked) if not "\u0300" <= char < "\u0370")
