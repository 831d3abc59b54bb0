"""Picks who judges. Nothing of a judge is loaded until a message needs judging."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache, cached_property

from adapters.errors import AdapterError
from adapters.models import ModelError
from adapters.sources.contract import Owner
from adapters.sources.items import digest
from canon.store import Canon
from pulse.config import JudgeSettings
from pulse.home import Home
from pulse.home.secrets import Secret, SecretError
from pulse.judge.contract import Case, Judge, Opinion
from pulse.llm import JudgeReport, ModelFailure, ModelState, Usage, model_secret, model_state

_LEAST_SECONDS = 5


@cache
def embedded_judge() -> Judge:
    from pulse.judge.embedded.judge import EmbeddedJudge

    return EmbeddedJudge()


def _embedded_with_facts() -> Judge:
    from pulse.judge.embedded.facts import WithFacts

    return WithFacts(embedded_judge())


class _OverCapError(ModelError):
    pass


@dataclass(kw_only=True)
class JudgeSelector:
    """The language model if there is one and it can be asked, else the embedded judge or, as configured, nobody."""

    settings: JudgeSettings
    now: datetime
    state: ModelState = field(default_factory=ModelState.model_construct)
    secret: Secret | None = None
    seconds_left: Callable[[], float] = lambda: 600
    embedded: Callable[[], Judge] = _embedded_with_facts
    _report: JudgeReport = field(default_factory=JudgeReport.model_construct)
    _calls: int = 0
    _stopped: bool = False

    def opinions(self, cases: Sequence[Case], owner: Owner) -> list[Opinion | None]:
        """None for a case that nobody could judge."""
        found: dict[int, Opinion] = {}
        if self.settings.kind != "embedded":
            from pulse.judge.model_request import groups

            for places in groups(cases):
                found |= zip(places, self._ask_model([cases[place] for place in places], owner), strict=False)
        rest = [place for place in range(len(cases)) if place not in found]
        if rest and (self.settings.kind == "embedded" or self.settings.fallback == "embedded"):
            found |= zip(rest, self.embedded().judge([cases[place] for place in rest], owner), strict=True)
        return [found.get(place) for place in range(len(cases))]

    @classmethod
    def of(cls, home: Home, canon: Canon, now: datetime, seconds_left: Callable[[], float]) -> "JudgeSelector":
        settings = home.config.judge
        if settings.kind == "embedded":
            return cls(settings=settings, now=now)
        state = model_state(canon, now.astimezone(home.config.zone).date())
        return cls(settings=settings, now=now, state=state, secret=model_secret(home), seconds_left=seconds_left)

    def take_report(self) -> JudgeReport | None:
        """What happened since the last report, if anything did."""
        report, self._report = self._report, JudgeReport.model_construct()
        return report if report.model_fields_set else None

    def _ask_model(self, cases: list[Case], owner: Owner) -> list[Opinion]:
        if self._stopped or self._backing_off or self.seconds_left() < _LEAST_SECONDS:
            return []
        try:
            opinions = self._model.judge(cases, owner)
        except (ModelError, SecretError) as error:
            self._stopped = True
            if not isinstance(error, _OverCapError) and self.seconds_left() >= _LEAST_SECONDS:
                self._note(failure=self._failure(error))
            return []
        self._note(worked=True)
        return opinions

    @cached_property
    def _model(self) -> Judge:
        from adapters.models import ModelReply, open_model
        from pulse.judge.model import ModelJudge

        def count(reply: ModelReply) -> None:
            self._note(
                usage=self._report.usage + Usage(input_tokens=reply.input_tokens, output_tokens=reply.output_tokens)
            )

        model = open_model(self.settings.for_model(), self.secret.read() if self.secret else None)
        return ModelJudge(model, seconds_left=self.seconds_left, before_call=self._count_call, after_call=count)

    def _count_call(self) -> None:
        if self.state.usage.calls + self._calls >= self.settings.daily_calls:
            raise _OverCapError("the daily cap is reached", "")
        self._calls += 1
        self._note(usage=self._report.usage + Usage(calls=1))

    def _note(self, **changes: object) -> None:
        self._report = self._report.model_copy(update=changes)

    @property
    def _backing_off(self) -> bool:
        incident = self.state.incident
        return (
            incident is not None
            and incident.began <= self.now < incident.retry_at
            and incident.failure.fingerprint == self._fingerprint
        )

    @cached_property
    def _fingerprint(self) -> str:
        return digest(self.settings.for_model(), self.secret and self.secret.version())

    def _failure(self, error: AdapterError) -> ModelFailure:
        return ModelFailure(
            cause=error.cause,
            fix=error.fix,
            lasting=error.permanent,
            retry_after=error.retry_after,
            fingerprint=self._fingerprint,
        )
