"""Asks the configured language model: within its daily cap, with one more try after a bad answer."""

import logging
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

from pydantic import BaseModel, ValidationError

from adapters.errors import AdapterError
from adapters.sources.items import digest
from canon.state import Frozen, Space
from canon.store import Canon
from pulse.config import JudgeSettings
from pulse.home import Home
from pulse.home.secrets import Secret
from pulse.incidents import Backoff, Failure, Incident

if TYPE_CHECKING:
    from adapters.models import Model
    from pulse.language.privacy.veil import Veiled

log = logging.getLogger(__name__)
T = TypeVar("T")
Shape = TypeVar("Shape", bound=BaseModel)
_ABOUT_STAND_INS = "\n[hidden1], [hidden2]... stand for private values. Where you quote one, copy it as it is."
_BACKOFF = Backoff(timedelta(minutes=20), timedelta(hours=4))


class BadAnswerError(AdapterError):
    """The model answered, but not as it was asked to. `fault` says how, as in "left out lines"."""

    def __init__(self, fault: str = "was incomplete or not in the form asked for") -> None:
        fix = "If it goes on, choose a stronger model, and a server that supports structured output."
        super().__init__(f"the model twice gave an answer that {fault}", fix)
        self.fault = fault


class OverCapError(AdapterError):
    """The daily cap on requests is reached. That is no fault of the model's, so it opens no incident."""


class Usage(Frozen):
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(**{name: getattr(self, name) + getattr(other, name) for name in Usage.model_fields})


class ModelReport(Frozen):
    """How the model fared with one batch."""

    usage: Usage = Usage.model_construct()
    failure: Failure | None = None
    fingerprint: str = ""
    worked: bool = False


class ModelState(Frozen):
    """What the model has cost today, and what is wrong with it."""

    day: date | None = None
    usage: Usage = Usage.model_construct()
    incident: Incident | None = None
    ever_worked: bool = False


_STATE = Space("judge", ModelState)


@dataclass(kw_only=True)
class LanguageModel:
    """The one way to a language model. It writes nothing: the caller gives `take_report` to `save_model_report`."""

    settings: JudgeSettings
    state: ModelState = field(default_factory=ModelState.model_construct)
    secret: Secret | None = None
    seconds_left: Callable[[], float] = lambda: 600
    _report: ModelReport = field(default_factory=ModelReport.model_construct)
    _calls: int = 0

    @classmethod
    def of(cls, home: Home, canon: Canon, now: datetime, seconds_left: Callable[[], float]) -> "LanguageModel":
        if not has_model(home):
            return cls(settings=home.config.judge)
        state = model_state(canon, now.astimezone(home.config.zone).date())
        return cls(settings=home.config.judge, state=state, secret=model_secret(home), seconds_left=seconds_left)

    def ask(self, system: str, prompt: "Veiled", schema: dict[str, Any], parse: Callable[[str], T]) -> T:
        """Return what `parse` makes of the answer, or raise AdapterError. `parse` may raise BadAnswerError too."""
        if "[hidden" in prompt:
            system += _ABOUT_STAND_INS
        try:
            return self._ask_once(system, prompt, schema, parse)
        except BadAnswerError as error:
            log.info("the model's answer was refused, so it is asked once more")
            reminder = f"\nYour last answer {error.fault}. Answer again, in full, with only the JSON object."
            return self._ask_once(system + reminder, prompt, schema, parse)

    def is_backing_off(self, now: datetime) -> bool:
        return self.state.incident is not None and self.state.incident.holds_back(now, self._fingerprint)

    def note_outcome(self, error: AdapterError | None) -> None:
        """Report that judging worked or failed, which ends or continues the model's incident."""
        if error:
            log.warning("the model cannot be used: %s", error.cause)
            self._update_report(failure=Failure.of(error), fingerprint=self._fingerprint)
        else:
            self._update_report(worked=True)

    def take_report(self) -> ModelReport | None:
        """Return what happened since the last report, if anything did."""
        report = self._report
        self._report = ModelReport.model_construct()
        return report if report.model_fields_set else None

    @cached_property
    def adapter(self) -> "Model":
        from adapters.models import open_model  # An idle wake asks no model.

        return open_model(self.settings.for_model(), self.secret.read() if self.secret else None)

    def _ask_once(self, system: str, prompt: str, schema: dict[str, Any], parse: Callable[[str], T]) -> T:
        seconds = self.seconds_left()
        if seconds <= 0:
            raise AdapterError("there was no time left to ask the model", "If it goes on, choose a faster model.")
        if self.state.usage.calls + self._calls >= self.settings.daily_calls:
            raise OverCapError("the model's daily cap is reached", "Try again tomorrow, or raise `judge.daily_calls`.")
        adapter = self.adapter
        self._calls += 1
        self._update_report(usage=self._report.usage + Usage(calls=1))
        reply = adapter.ask(system, prompt, schema, seconds)
        tokens = Usage(input_tokens=reply.input_tokens, output_tokens=reply.output_tokens)
        self._update_report(usage=self._report.usage + tokens)
        log.debug("the model read %d tokens and wrote %d", reply.input_tokens, reply.output_tokens)
        try:
            return parse(_unwrapped(reply.text))
        except ValidationError:
            raise BadAnswerError from None

    def _update_report(self, **changes: object) -> None:
        self._report = self._report.model_copy(update=changes)

    @cached_property
    def _fingerprint(self) -> str:
        return digest(self.settings.for_model(), self.secret.version() if self.secret else None)


def consult(
    home: Home,
    canon: Canon,
    system: str,
    prompt: str,
    shape: type[Shape],
    seconds: float = 120,
    check: Callable[[Shape], None] = lambda _: None,
) -> Shape:
    """Ask one question outside a wake's judging, and outside any transaction. Raises AdapterError.

    The owner sees a failure on the spot, so it opens no incident. Hosted providers need a shape that forbids extra
    keys and has no defaults. `check` may refuse an answer with BadAnswerError.

    The model is sent a stand-in for each secret in the prompt, and the caller gets the answer with the secrets back.
    """
    from pulse.language.privacy.veil import Veil

    veil = Veil()

    def parse(text: str) -> Shape:
        answer = veil.restore(shape.model_validate_json(text))
        check(answer)
        return answer

    model = LanguageModel.of(home, canon, home.clock(), lambda: seconds)
    try:
        return model.ask(system, veil.hide_prompt(prompt), shape.model_json_schema(), parse)
    finally:
        if report := model.take_report():
            save_model_report(canon, report, "", home.clock(), home.today())


def has_model(home: Home) -> bool:
    return home.config.judge.kind != "embedded"


def model_secret(home: Home) -> Secret:
    return Secret(home.path, "model", "pulse model login", home.config.judge.secret)


def model_state(canon: Canon, today: date) -> ModelState:
    """Return the stored state, with its usage back at zero on a new day."""
    state = canon.state.get(_STATE, "model") or ModelState()
    return state if state.day == today else state.model_copy(update={"day": today, "usage": Usage()})


def save_model_report(canon: Canon, report: ModelReport, wake_id: str, now: datetime, today: date) -> None:
    """Add a report's usage to today's, and begin, continue or end the model's incident."""
    with canon.transaction():
        state = model_state(canon, today)
        incident = None if report.worked else state.incident
        if report.failure:
            incident = _BACKOFF.after(
                incident, report.failure, now=now, fingerprint=report.fingerprint, wake_id=wake_id
            )
        usage = state.usage + report.usage
        ever_worked = state.ever_worked or report.worked
        canon.state.put(_STATE, "model", ModelState(day=today, usage=usage, incident=incident, ever_worked=ever_worked))


def _unwrapped(text: str) -> str:
    """Take off the thinking and the code fence that a server which ignores the schema lets through."""
    bare = re.sub(r"(?s)\A\s*<think>.*?</think>", "", text).strip().removeprefix("```json").strip("`")
    return bare.encode(errors="replace").decode()
