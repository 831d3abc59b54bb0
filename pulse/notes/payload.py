"""What one source says for one note: a Log entry and its facts, each scored for how much it matters."""

import datetime
import json
import re
from collections.abc import Iterable
from decimal import ROUND_HALF_UP, Decimal
from typing import Annotated, Any, BinaryIO, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, ValidationError, model_validator

from canon.dates import parse_written_date
from canon.markdown.note import key_name, link_targets
from canon.state import Frozen
from canon.text import one_line
from pulse.errors import UsageError

Route = Literal["state_log", "log_only", "skip"]
VITAL_KINDS = ("commitment", "decision", "deadline", "term", "role", "health", "preference")
"""Facts that need only the confidence."""
_PRIORS = {
    "0.9": """mail email imap maildir mbox eml gmail outlook-mail jsonl tg telegram telegram-export signal slack
              whatsapp whatsapp-export imessage sms calendar ics caldav gcal outlook-calendar gh github""",
    "0.85": "hlopya granola call calls meeting doc docs document gdrive gdoc drive dropbox file",
    "0.75": "obsidian vault",
    "0.45": "browser",
}
_PRIOR_OF = {scheme: Decimal(prior) for prior, schemes in _PRIORS.items() for scheme in schemes.split()}
_UNKNOWN, _HEARSAY = Decimal("0.6"), Decimal("0.85")
_WEIGHTS = Decimal("0.45"), Decimal("0.30"), Decimal("0.25")
MAX_TEXT_CHARS = 20_000
MAX_ITEMS = 1_000
# What would start a source, a comment, HTML or an embed. Wikilinks and emphasis stay Markdown.
_ACTIVE = re.compile(r"\\.|((?<=src):|<(?=[A-Za-z!/?])|(?<=--)>|%(?=%)|!(?=\[))", re.IGNORECASE)
_URI = re.compile(r"[A-Za-z][\w+.-]*:(?://[^`]|[^\s`/])[^`]*")
Rating = Annotated[float, Field(ge=1, le=10)]
Operation = Literal["ADD", "UPDATE", "DELETE", "LOG_ONLY", "NOOP"]
MAX_BYTES = 5_000_000


def medium(source: str) -> str:
    """A reference's scheme, or the source that a vadimgest record came from."""
    scheme, _, rest = source.casefold().partition("://")
    return rest.partition("/")[0] if scheme == "vadimgest" else scheme


def prior(source: str) -> Decimal:
    return Decimal(1) if medium(source).endswith("-said") else _PRIOR_OF.get(medium(source), _UNKNOWN)


def salience(
    sources: Iterable[str], *, importance: float, durability: float, confidence: float, hearsay: bool = False
) -> float:
    """In decimals, because a binary 5.95 would round down and miss State."""
    inputs = (Decimal(str(number)) for number in (importance, durability, confidence))
    weighed = sum(weight * number for weight, number in zip(_WEIGHTS, inputs, strict=True))
    exact = max(map(prior, sources)) * weighed * (_HEARSAY if hearsay else 1)
    return float(exact.quantize(Decimal("0.1"), ROUND_HALF_UP))


def route_for(fact_score: float, confidence: float, *, vital: bool = False) -> Route:
    if confidence >= 7 and (vital or fact_score >= 6):
        return "state_log"
    return "log_only" if confidence >= 5 and (vital or fact_score >= 3.5) else "skip"


def search_weight(fact_score: float | None) -> float:
    """A fact without a score is neutral."""
    return 1 if fact_score is None else 0.85 + 0.03 * fact_score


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
    route: Annotated[Route, BeforeValidator(_word)] | None = None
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

    def weighed(self, sources: tuple[str, ...]) -> tuple[float | None, Route]:
        """Its score, and where it is written."""
        score, route = self.score, self.route
        if self.importance and self.confidence and self.durability:
            ratings = {"importance": self.importance, "confidence": self.confidence, "durability": self.durability}
            score = salience(sources, **ratings, hearsay=self.hearsay) if score is None else score
            vital = any(word.removesuffix("s") in VITAL_KINDS for word in (self.kind or self.key).split("_"))
            route = route or route_for(score, self.confidence, vital=vital)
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


def read_payload(file: BinaryIO, name: str) -> Payload:
    content = file.read(MAX_BYTES + 1)
    try:
        if len(content) > MAX_BYTES:
            raise ValueError(f"it is larger than {MAX_BYTES // 1_000_000} MB")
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
