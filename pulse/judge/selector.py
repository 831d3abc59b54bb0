"""Picks who judges. Nothing of a judge is loaded until a message needs judging."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cache

from adapters.errors import AdapterError
from adapters.sources.contract import Owner
from canon.store import Canon
from pulse.config import JudgeSettings
from pulse.home import Home
from pulse.judge.contract import Case, Judge, Opinion
from pulse.llm import LanguageModel, OverCapError

_LEAST_SECONDS = 5


@cache
def embedded_judge() -> Judge:
    from pulse.judge.embedded.judge import EmbeddedJudge

    return EmbeddedJudge()


def _embedded_with_facts() -> Judge:
    from pulse.judge.embedded.facts import WithFacts

    return WithFacts(embedded_judge())


@dataclass
class JudgeSelector:
    """The language model if there is one and it can be asked, else the embedded judge or, as configured, nobody."""

    model: LanguageModel
    now: datetime
    embedded: Callable[[], Judge] = _embedded_with_facts
    _stopped: bool = False

    @classmethod
    def of(
        cls, home: Home, canon: Canon, now: datetime, seconds_left: Callable[[], float] = lambda: 600
    ) -> "JudgeSelector":
        return cls(LanguageModel.of(home, canon, now, seconds_left), now)

    @classmethod
    def without_model(cls, now: datetime) -> "JudgeSelector":
        return cls(LanguageModel(settings=JudgeSettings.model_construct()), now)

    def opinions(self, cases: Sequence[Case], owner: Owner) -> list[Opinion | None]:
        """Judge each case. None for one that nobody could judge."""
        settings = self.model.settings
        found: dict[int, Opinion] = {}
        if settings.kind != "embedded":
            from pulse.judge.model_request import groups

            for places in groups(cases):
                found |= zip(places, self._ask_model([cases[place] for place in places], owner), strict=False)
        rest = [place for place in range(len(cases)) if place not in found]
        if rest and "embedded" in (settings.kind, settings.fallback):
            found |= zip(rest, self.embedded().judge([cases[place] for place in rest], owner), strict=True)
        return [found.get(place) for place in range(len(cases))]

    def _ask_model(self, cases: list[Case], owner: Owner) -> list[Opinion]:
        """Return the model's opinions, or none. After one failure it is not asked again in this wake."""
        from pulse.judge.model import ModelJudge

        if self._stopped or self.model.is_backing_off(self.now) or self.model.seconds_left() < _LEAST_SECONDS:
            return []
        try:
            opinions = ModelJudge(self.model).judge(cases, owner)
        except AdapterError as error:
            self._stopped = True
            if not isinstance(error, OverCapError) and self.model.seconds_left() >= _LEAST_SECONDS:
                self.model.note_outcome(error)
            return []
        self.model.note_outcome(None)
        return opinions
