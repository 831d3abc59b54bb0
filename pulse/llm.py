"""Asks the configured language model, within its daily cap, and keeps what that cost and what went wrong."""

from datetime import date, datetime, timedelta
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from adapters.models import ModelError
from canon.state import Frozen
from canon.store import Canon
from pulse.home import Home
from pulse.home.secrets import Secret, SecretError

_FIRST_BACK_OFF = timedelta(minutes=20)
_MAX_BACK_OFF = timedelta(hours=4)
Shape = TypeVar("Shape", bound=BaseModel)


class Usage(Frozen):
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(**{name: getattr(self, name) + getattr(other, name) for name in Usage.model_fields})


class ModelFailure(Frozen):
    cause: str
    fix: str
    lasting: bool = False
    retry_after: float | None = None
    fingerprint: str
    """Of the model's settings and its key's version. When that changes, it is tried again at once."""


class JudgeReport(Frozen):
    """How the model fared with one batch."""

    usage: Usage = Usage.model_construct()
    failure: ModelFailure | None = None
    worked: bool = False


class ModelIncident(Frozen):
    failure: ModelFailure
    began: datetime
    first_wake: str
    attempts: int
    retry_at: datetime


class ModelState(Frozen):
    day: date | None = None
    usage: Usage = Usage.model_construct()
    incident: ModelIncident | None = None
    ever_worked: bool = False


def model_state(canon: Canon, today: date) -> ModelState:
    state = ModelState.model_validate(canon.state.get("judge", "model") or {})
    return state if state.day == today else state.model_copy(update={"day": today, "usage": Usage()})


def keep_report(canon: Canon, report: JudgeReport, wake_id: str, now: datetime, today: date) -> None:
    with canon.transaction():
        state = model_state(canon, today)
        incident = None if report.worked else state.incident
        if failure := report.failure:
            attempts = incident.attempts + 1 if incident else 1
            back_off = min(_FIRST_BACK_OFF * (1 << min(attempts - 1, 8)), _MAX_BACK_OFF)
            incident = ModelIncident(
                failure=failure,
                began=incident.began if incident else now,
                first_wake=incident.first_wake if incident else wake_id,
                attempts=attempts,
                retry_at=now + max(back_off, timedelta(seconds=min(failure.retry_after or 0, 86400))),
            )
        state = ModelState(
            day=today,
            usage=state.usage + report.usage,
            incident=incident,
            ever_worked=state.ever_worked or report.worked,
        )
        canon.state.put("judge", "model", state.model_dump(mode="json", exclude_defaults=True))


def has_model(home: Home) -> bool:
    return home.config.judge.kind != "embedded"


def consult(home: Home, canon: Canon, system: str, prompt: str, shape: type[Shape], seconds: float = 120) -> Shape:
    """Raises ModelError. Hosted providers need a shape that forbids extra keys and has no defaults.

    Call it outside any transaction: it may take minutes.
    """
    from adapters.models import open_model

    def count(usage: Usage) -> None:
        keep_report(canon, JudgeReport(usage=usage), "", home.clock(), home.today())

    settings = home.config.judge
    if model_state(canon, home.today()).usage.calls >= settings.daily_calls:
        raise ModelError("the model's daily cap is reached", "Try again tomorrow, or raise `judge.daily_calls`.")
    count(Usage(calls=1))
    try:
        model = open_model(settings.for_model(), model_secret(home).read())
        reply = model.ask(system, prompt, shape.model_json_schema(), seconds)
    except (ModelError, SecretError) as error:
        raise ModelError(error.cause, error.fix) from None
    count(Usage(input_tokens=reply.input_tokens, output_tokens=reply.output_tokens))
    try:
        return shape.model_validate_json(reply.text)
    except ValidationError:
        fix = "If it goes on, choose a model and a server that support structured output."
        raise ModelError("the model's answer was not in the form asked for", fix) from None


def model_secret(home: Home) -> Secret:
    return Secret(home.path, "model", "pulse model login", home.config.judge.secret)
