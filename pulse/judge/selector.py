"""Picks who judges. Nothing of a judge is loaded until a message needs judging."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from typing import TYPE_CHECKING

from adapters.errors import AdapterError
from adapters.sources.contract import Owner
from canon.store import Canon
from pulse.config import JudgeSettings
from pulse.home import Home
from pulse.judge.contract import Case, Judge, Opinion
from pulse.llm import LanguageModel, OverCapError

if TYPE_CHECKING:
    from pulse.judge.embedded.notices import NoticeReader

log = logging.getLogger(__name__)
_LEAST_SECONDS = 5


@cache
def embedded_judge() -> Judge:
    from pulse.judge.embedded.judge import EmbeddedJudge

    return EmbeddedJudge()


@cache
def notice_reader() -> "NoticeReader":
    """Return what reads machines' notices, whichever judge is set: bulk mail never goes to a language model."""
    from pulse.judge.embedded.notices import NoticeReader

    return NoticeReader()


@dataclass
class JudgeSelector:
    """Uses the language model if one can be asked, else the embedded judge or, as configured, nobody."""

    model: LanguageModel
    now: datetime
    embedded: Callable[[], Judge] = embedded_judge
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
        found = {} if settings.kind == "embedded" else self._ask_model(cases, owner)
        if found:
            found |= self._with_unseen_parts(cases, found, owner)
            found |= self._with_expectations(cases, found, owner)
        rest = [index for index in range(len(cases)) if index not in found]
        if rest and "embedded" in (settings.kind, settings.fallback):
            found |= zip(rest, self.embedded().judge([cases[index] for index in rest], owner), strict=True)
        return [found.get(index) for index in range(len(cases))]

    def _with_unseen_parts(self, cases: Sequence[Case], found: dict[int, Opinion], owner: Owner) -> dict[int, Opinion]:
        """Add what the embedded judge finds in the middle of long messages, of which a model is shown the ends."""
        from pulse.judge.model import shown_text

        shown = {index: shown_text(cases[index].message) for index in found}
        long = [index for index in found if len(shown[index]) < len(cases[index].message.text.strip())]
        seconds = self.embedded().judge([cases[index] for index in long], owner) if long else []
        fuller = {}
        for index, second in zip(long, seconds, strict=True):
            text = cases[index].message.text
            missed = [one for one in second.proposals if one.span.quote in text and one.span.quote not in shown[index]]
            fuller[index] = found[index].model_copy(update={"proposals": (*found[index].proposals, *missed)})
        return fuller

    def _with_expectations(self, cases: Sequence[Case], found: dict[int, Opinion], owner: Owner) -> dict[int, Opinion]:
        """Add how much the embedded judge hears asked, so that what the model misses can still be a loose end."""
        received = [index for index in found if not cases[index].message.from_owner]
        seconds = self.embedded().judge([cases[index] for index in received], owner) if received else []
        return {
            index: found[index].model_copy(update={"expectation": second.expectation})
            for index, second in zip(received, seconds, strict=True)
        }

    def _ask_model(self, cases: Sequence[Case], owner: Owner) -> dict[int, Opinion]:
        """Return by index the opinions that the model gave. After one failure it is not asked again in this wake."""
        from pulse.judge.model import ModelJudge, groups

        found: dict[int, Opinion] = {}
        for group in groups(cases):
            if self._stopped or self.model.is_backing_off(self.now) or self.model.seconds_left() < _LEAST_SECONDS:
                break
            try:
                found |= zip(group, ModelJudge(self.model).judge([cases[index] for index in group], owner), strict=True)
                self.model.note_outcome(None)
            except AdapterError as error:
                self._stopped = True
                if not isinstance(error, OverCapError) and self.model.seconds_left() >= _LEAST_SECONDS:
                    self.model.note_outcome(error)
        log.debug("the model judged %d of %d messages", len(found), len(cases))
        return found
