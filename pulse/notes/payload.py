"""What one source says for one note: a Log entry and its facts."""

import datetime
import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from canon.dates import parse_written_date
from canon.note_words import key_name, link_targets
from canon.text import one_line
from pulse.frozen import Frozen
from pulse.notes import score as scoring

MAX_TEXT_CHARS = 20_000
MAX_ITEMS = 1_000

# What would start a source, a comment, HTML or an embed. Wikilinks and emphasis stay Markdown.
_ACTIVE = re.compile(r"\\.|((?<=src):|<(?=[A-Za-z!/?])|(?<=--)>|%(?=%)|!(?=\[))", re.IGNORECASE)
_URI = re.compile(r"[A-Za-z][\w+.-]*:(?://[^`]|[^\s`/])[^`]*")


def as_line(text: str) -> str:
    """Markdown that stays within its place on one line of a note."""
    return _ACTIVE.sub(lambda found: f"\\{found[1]}" if found[1] else found[0], one_line(text))


def _spelled(value: object) -> object:
    """JSON's numbers, truth values and lists are welcome where text is meant."""
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return ", ".join(value)
    return str(value).lower() if isinstance(value, int | float) else "" if value is None else value


def _word(value: object) -> object:
    return key_name(value) if isinstance(value, str) else value


def _key(typed: str) -> str:
    if not re.fullmatch(r"[^\W_][\w./]{0,99}", key := key_name(typed)):
        raise ValueError(f"{typed[:40]!r} is not a key; use letters, digits and underscores, as in next_action")
    return key


def _source(typed: str) -> str:
    sources = [part.strip("` ") for part in one_line(typed).split(" + ")]
    if len(sources) > 2 or not all(_URI.fullmatch(source) for source in sources):
        raise ValueError(f"{typed[:60]!r} is not a source; give a URI such as gmail://18e4 or owner-said://2026-03-02")
    return " + ".join(dict.fromkeys(sources))


def _day(value: object) -> object:
    if not isinstance(value, str | datetime.date):
        raise ValueError("it should be a date such as 2026-03-06")
    moment = parse_written_date(value.strip()) if isinstance(value, str) else value
    return moment.date() if isinstance(moment, datetime.datetime) else moment


def link_name(typed: str) -> str:
    """A name that can stand in a wikilink and in a file's name."""
    return one_line(re.sub(r'[/\\:*?"<>|#^\[\]`%]', " ", next(iter(link_targets(typed)), typed))).strip(". ")


def _listed(value: object) -> object:
    return link_targets(value) or value.split(",") if isinstance(value, str) else () if value is None else value


Line = Annotated[str, Field(max_length=MAX_TEXT_CHARS), BeforeValidator(_spelled), AfterValidator(as_line)]
Source = Annotated[str, Field(max_length=2_000), AfterValidator(_source)]
Rating = Annotated[float, Field(ge=1, le=10)]
Operation = Literal["ADD", "UPDATE", "DELETE", "LOG_ONLY", "NOOP"]


class _Typed(Frozen):
    @model_validator(mode="before")
    @classmethod
    def _in_any_case(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        fields = {_word(name): value for name, value in given.items()}
        if len(fields) < len(given):
            raise ValueError("it has one key in two spellings")
        return {name: value for name, value in fields.items() if value is not None}


class Fact(_Typed):
    """It gives `score` and `route`, or `importance`, `confidence` and `durability`."""

    key: Annotated[str, AfterValidator(_key)]
    value: Line = ""
    operation: Annotated[Operation, BeforeValidator(lambda typed: str(_word(typed)).upper())] = "UPDATE"
    score: Annotated[float, Field(ge=0, le=10)] | None = None
    route: Annotated[scoring.Route, BeforeValidator(_word)] | None = None
    importance: Rating | None = None
    confidence: Rating | None = None
    durability: Rating | None = None
    hearsay: bool = False
    """It is about a third party."""
    kind: Annotated[str, AfterValidator(key_name)] = ""
    """One of `VITAL_KINDS` needs only the confidence. Without it, the key's words tell."""

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        ratings = (self.importance, self.confidence, self.durability)
        scored = None not in ratings or None not in (self.score, self.route)
        if self.operation in ("DELETE", "NOOP") and (scored or not any(ratings)):
            return self
        if not scored:
            raise ValueError("give `score` and `route`, or `importance`, `confidence` and `durability`")
        if not self.value:
            raise ValueError("`value` is missing; to remove a fact, give the operation DELETE")
        return self

    def weighed(self, sources: tuple[str, ...]) -> tuple[float | None, scoring.Route]:
        """Its score, and where it is written."""
        score, route = self.score, self.route
        if self.importance and self.confidence and self.durability:
            ratings = {"importance": self.importance, "confidence": self.confidence, "durability": self.durability}
            score = scoring.score(sources, **ratings, hearsay=self.hearsay) if score is None else score
            vital = any(word.removesuffix("s") in scoring.VITAL_KINDS for word in (self.kind or self.key).split("_"))
            route = route or scoring.route(score, self.confidence, vital=vital)
        if self.operation == "NOOP" or route == "skip":
            return score, "skip"
        return score, "log_only" if self.operation == "LOG_ONLY" else route or "state_log"


class Payload(_Typed):
    date: Annotated[datetime.date, BeforeValidator(_day)]
    title: Annotated[Line, Field(min_length=1)]
    src: Source
    mentions: Annotated[
        tuple[Annotated[str, Field(max_length=250), AfterValidator(link_name)], ...],
        Field(max_length=MAX_ITEMS),
        BeforeValidator(_listed),
    ] = ()
    summary: Line = ""
    facts: Annotated[tuple[Fact, ...], Field(max_length=MAX_ITEMS)] = ()
    type: Annotated[str, AfterValidator(one_line)] = ""
    """For a note that does not exist yet. Without it, the folder's name tells."""
    extends: Source | None = None
    """The source of an earlier entry on the same event, into which this one merges."""

    @model_validator(mode="after")
    def _has_each_key_once(self) -> Self:
        keys = [fact.key for fact in self.facts if fact.operation != "NOOP"]
        if twice := next((key for key in keys if keys.count(key) > 1), None):
            raise ValueError(f"it has two facts with the key `{twice}`; join them or give each its own key")
        return self

    @property
    def sources(self) -> tuple[str, ...]:
        return tuple(self.src.split(" + "))
