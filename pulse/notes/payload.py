"""A payload is what one source says for one note: a Log entry and its facts. This reads one, and scores its facts."""

import datetime
import json
import re
from decimal import ROUND_HALF_UP, Decimal
from typing import Annotated, Any, BinaryIO, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, ValidationError, model_validator

from canon.dates import parse_written_date
from canon.markdown.links import link_targets
from canon.markdown.note import key_name
from canon.state import Frozen
from canon.text import one_line
from pulse.errors import UsageError

_MAX_BYTES = 5_000_000
_MAX_ITEMS = 1_000
_VITAL_KINDS = ("commitment", "decision", "deadline", "term", "role", "health", "preference")
_PRIORS = {
    "0.9": """mail email imap maildir mbox eml gmail outlook-mail jsonl tg telegram telegram-export signal slack
              whatsapp whatsapp-export imessage sms calendar ics caldav gcal outlook-calendar gh github""",
    "0.85": "hlopya granola call calls meeting doc docs document gdrive gdoc drive dropbox file",
    "0.75": "obsidian vault",
    "0.45": "browser",
}
_PRIOR_OF = {scheme: Decimal(prior) for prior, schemes in _PRIORS.items() for scheme in schemes.split()}
_UNKNOWN_PRIOR = Decimal("0.6")
_HEARSAY_FACTOR = Decimal("0.85")
_WEIGHTS = {"importance": Decimal("0.45"), "durability": Decimal("0.30"), "confidence": Decimal("0.25")}
# What would start a source, a comment, HTML or an embed. Wikilinks and emphasis stay Markdown.
_ACTIVE = re.compile(r"\\.|((?<=src):|<(?=[A-Za-z!/?])|(?<=--)>|%(?=%)|!(?=\[))", re.IGNORECASE)
_URI = re.compile(r"[A-Za-z][\w+.-]*:(?://[^`]|[^\s`/])[^`]*")


def medium(source: str) -> str:
    """Return a reference's scheme, or the source that a vadimgest record came from."""
    scheme, _, rest = source.casefold().partition("://")
    return rest.partition("/")[0] if scheme == "vadimgest" else scheme


def as_line(text: str) -> str:
    """Return Markdown that stays within its place on one line of a note."""
    return _ACTIVE.sub(lambda found: f"\\{found[1]}" if found[1] else found[0], one_line(text))


def link_name(typed: str) -> str:
    """Return a name that can stand in a wikilink and in a file's name."""
    return one_line(re.sub(r'[/\\:*?"<>|#^\[\]`%]', " ", next(iter(link_targets(typed)), typed))).strip(". ")


def _read_text(value: object) -> object:
    """Take JSON's numbers, truth values and lists where text is meant."""
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return ", ".join(value)
    return str(value).lower() if isinstance(value, int | float) else value


def _read_word(value: object) -> object:
    return key_name(value) if isinstance(value, str) else value


def _read_names(value: object) -> object:
    return (link_targets(value) or value.split(",")) if isinstance(value, str) else value


def _read_key(typed: str) -> str:
    if not re.fullmatch(r"[^\W_][\w./]{0,99}", key_name(typed)):
        raise ValueError(f"{typed[:40]!r} is not a key; use letters, digits and underscores, as in next_action")
    return key_name(typed)


def _read_source(typed: str) -> str:
    sources = [part.strip("` ") for part in one_line(typed).split(" + ")]
    if len(sources) > 2 or not all(_URI.fullmatch(source) for source in sources):
        raise ValueError(f"{typed[:60]!r} is not a source; give a URI such as gmail://18e4 or owner-said://2026-03-02")
    return " + ".join(dict.fromkeys(sources))


def _read_day(value: object) -> object:
    moment = parse_written_date(value.strip()) if isinstance(value, str) else value
    if not isinstance(moment, datetime.date):
        raise ValueError("it should be a date such as 2026-03-06")
    return moment.date() if isinstance(moment, datetime.datetime) else moment


Route = Literal["state_log", "log_only", "skip"]
_Operation = Literal["ADD", "UPDATE", "DELETE", "LOG_ONLY", "NOOP"]
_Rating = Annotated[float, Field(ge=1, le=10)]
_Line = Annotated[str, Field(max_length=20_000), BeforeValidator(_read_text), AfterValidator(as_line)]
_Source = Annotated[str, Field(max_length=2_000), AfterValidator(_read_source)]
_LinkName = Annotated[str, Field(max_length=250), AfterValidator(link_name)]


class _LenientModel(Frozen):
    """Takes its keys in any spelling, and a null as a key that is left out."""

    @model_validator(mode="before")
    @classmethod
    def _normalize_keys(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        fields = {_read_word(name): value for name, value in given.items()}
        if len(fields) < len(given):
            raise ValueError("it has one key in two spellings")
        return {name: value for name, value in fields.items() if value is not None}


class Fact(_LenientModel):
    """A value for one key of State. It gives `score` and `route`, or `importance`, `confidence` and `durability`."""

    key: Annotated[str, AfterValidator(_read_key)]
    value: _Line = ""
    operation: Annotated[_Operation, BeforeValidator(lambda typed: str(_read_word(typed)).upper())] = "UPDATE"
    score: Annotated[float, Field(ge=0, le=10)] | None = None
    route: Annotated[Route, BeforeValidator(_read_word)] | None = None
    importance: _Rating | None = None
    confidence: _Rating | None = None
    durability: _Rating | None = None
    hearsay: bool = False
    """It is about a third party."""
    kind: Annotated[str, AfterValidator(key_name)] = ""
    """A fact of one of `_VITAL_KINDS` is routed by its confidence alone. Without a kind, the key's words tell."""

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        ratings = (self.importance, self.confidence, self.durability)
        scored = None not in ratings or None not in (self.score, self.route)
        if self.operation in ("DELETE", "NOOP") and (scored or not any(ratings)):
            return self
        if not scored:
            raise ValueError("give `score` and `route`, or `importance`, `confidence` and `durability`")
        if not self.value:
            raise ValueError("`value` is missing; to remove a fact, give the operation DELETE")
        return self

    def score_and_route(self, sources: tuple[str, ...]) -> tuple[float | None, Route]:
        """Return its score, and where it is written."""
        score, route = self.score, self.route
        if self.importance and self.confidence and self.durability:
            if score is None:
                score = self._salience(sources)
            route = route or self._route_for(score, self.confidence)
        if self.operation == "NOOP" or route == "skip":
            return score, "skip"
        if self.operation == "LOG_ONLY":
            return score, "log_only"
        return score, route or "state_log"

    def _salience(self, sources: tuple[str, ...]) -> float:
        # In decimals, because a binary 5.95 would round down and miss State.
        rating = sum(weight * Decimal(str(getattr(self, name))) for name, weight in _WEIGHTS.items())
        exact = max(map(_prior, sources)) * rating
        if self.hearsay:
            exact *= _HEARSAY_FACTOR
        return float(exact.quantize(Decimal("0.1"), ROUND_HALF_UP))

    def _route_for(self, score: float, confidence: float) -> Route:
        is_vital = any(word.removesuffix("s") in _VITAL_KINDS for word in (self.kind or self.key).split("_"))
        if confidence >= 7 and (is_vital or score >= 6):
            return "state_log"
        return "log_only" if confidence >= 5 and (is_vital or score >= 3.5) else "skip"


class Payload(_LenientModel):
    date: Annotated[datetime.date, BeforeValidator(_read_day)]
    title: Annotated[_Line, Field(min_length=1)]
    src: _Source
    mentions: Annotated[tuple[_LinkName, ...], Field(max_length=_MAX_ITEMS), BeforeValidator(_read_names)] = ()
    summary: _Line = ""
    facts: Annotated[tuple[Fact, ...], Field(max_length=_MAX_ITEMS)] = ()
    type: Annotated[str, AfterValidator(one_line)] = ""
    """For a note that does not exist yet. Without it, the folder's name tells."""
    extends: _Source | None = None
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


def read_payload(file: BinaryIO, name: str) -> Payload:
    """Read a payload from JSON. Raises UsageError, which names the file and the cause."""
    content = file.read(_MAX_BYTES + 1)
    try:
        if len(content) > _MAX_BYTES:
            raise ValueError(f"it is larger than {_MAX_BYTES // 1_000_000} MB")
        return Payload.model_validate(json.loads(content, object_pairs_hook=_without_repeats))
    except ValidationError as error:
        cause = _explain(error)
    except UnicodeDecodeError:
        cause = "it is not UTF-8 text"
    except json.JSONDecodeError as error:
        cause = f"it is not valid JSON at line {error.lineno}, column {error.colno} ({error.msg})"
    except RecursionError:
        cause = "it nests too deeply"
    except ValueError as error:
        cause = str(error)
    raise UsageError(f"{name} was not used: {cause}. `pulse notes write --help` shows a payload.")


def _prior(source: str) -> Decimal:
    """Return how far a source is trusted. What the owner said is trusted fully."""
    return Decimal(1) if medium(source).endswith("-said") else _PRIOR_OF.get(medium(source), _UNKNOWN_PRIOR)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for name, value in pairs:
        if name in fields:
            raise ValueError(f"it has the key `{name[:40]}` twice")
        fields[name] = value
    return fields


def _explain(error: ValidationError) -> str:
    problems = error.errors()
    first = next((problem for problem in problems if problem["type"] == "extra_forbidden"), problems[0])
    place = "".join(f"[{step}]" if isinstance(step, int) else f".{step[:40]}" for step in first["loc"]).lstrip(".")
    message = first["msg"].removeprefix("Value error, ")
    cause = {
        "extra_forbidden": "there is no such key",
        "missing": "it is missing",
        "model_type": "it should be one JSON object",
        "tuple_type": "it should be a list",
    }.get(first["type"], message[0].lower() + message[1:])
    return f"`{place}`: {cause}" if place else cause
