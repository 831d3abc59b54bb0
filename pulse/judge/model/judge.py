"""Asks a language model about each group of cases."""

from collections.abc import Callable, Sequence

from adapters.models.contract import Model, ModelError, Reply
from adapters.sources.contract import Owner
from pulse.judge.contract import Case, JudgeError, Opinion
from pulse.judge.model import answer
from pulse.judge.model.instructions import SECOND_TRY, SYSTEM
from pulse.judge.model.request import Request, groups


class ModelJudge:
    name = "model"

    def __init__(
        self,
        model: Model,
        *,
        seconds_left: Callable[[], float],
        before_call: Callable[[], None],
        after_call: Callable[[Reply], None],
    ) -> None:
        """`before_call` may forbid a call by raising JudgeError. `after_call` sees every reply, valid or not."""
        self._model = model
        self._seconds_left = seconds_left
        self._before_call = before_call
        self._after_call = after_call

    def judge(self, cases: Sequence[Case], owner: Owner) -> list[Opinion]:
        opinions: dict[int, Opinion] = {}
        for places in groups(cases):
            request = Request([cases[place] for place in places], owner.name)
            opinions.update(zip(places, self._opinions(request), strict=True))
        return [opinions[place] for place in range(len(cases))]

    def _opinions(self, request: Request) -> list[Opinion]:
        for reminder in ("", SECOND_TRY):
            if opinions := answer.parse_opinions(self._ask(request, reminder).text, request):
                return opinions
        raise JudgeError(
            "the model twice gave an answer that was incomplete or not in the form asked for",
            "If it goes on, choose a model and a server that support structured output.",
        )

    def _ask(self, request: Request, reminder: str) -> Reply:
        seconds = self._seconds_left()
        if seconds <= 0:
            raise JudgeError("the wake had no time left to ask the model", "If it goes on, choose a faster model.")
        self._before_call()
        try:
            reply = self._model.ask(SYSTEM + reminder, request.prompt, answer.answer_schema(request), seconds)
        except ModelError as error:
            raise JudgeError(error.cause, error.fix, lasting=error.lasting, retry_after=error.retry_after) from None
        self._after_call(reply)
        return reply
