"""Hides secrets from a language model, and puts them back into its answer."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, NewType, TypeVar

from pydantic import BaseModel

from pulse.language.privacy import HIDDEN
from pulse.language.privacy.secrets import secrets_in

T = TypeVar("T")
Veiled = NewType("Veiled", str)
"""A prompt whose texts have been through a `Veil`. A language model is sent nothing else."""

STAND_IN = re.compile(r"\[hidden\d{1,9}\]")
_JSON_STRING = re.compile(r'"(?:[^"\\]|\\.)*+"(:?)')


class Veil:
    """The stand-ins of one question. Each secret has its own, so that two different ones never look alike."""

    def __init__(self) -> None:
        self._stand_ins: dict[str, str] = {}
        self._secrets: dict[str, str] = {}

    def hide(self, texts: Sequence[str]) -> list[str]:
        """Return texts that follow each other, with stand-ins."""
        # What only looks like a stand-in gets one too, or it would come back as some secret.
        secrets = secrets_in(tuple(texts), STAND_IN)
        return [secrets.replaced(index, self._stand_in) for index in range(len(texts))]

    def hide_prompt(self, prompt: str) -> Veiled:
        """Return a prompt with stand-ins. If its lines are JSON they stay so, and their texts are read as texts."""
        if not _is_json_lines(prompt):
            return Veiled(self.hide([prompt])[0])
        hidden = iter(self.hide(list(_json_texts(prompt))))

        def swap(string: re.Match[str]) -> str:
            return string[0] if string[1] else json.dumps(next(hidden), ensure_ascii=False)

        return Veiled(_JSON_STRING.sub(swap, prompt))

    def restore(self, answer: T) -> T:
        """Return a text, a list or a parsed answer, with each secret back in its stand-in's place."""
        restored: Any = answer
        if isinstance(answer, str):
            restored = STAND_IN.sub(lambda found: self._secrets.get(found[0], HIDDEN), answer)
        elif isinstance(answer, list):
            restored = [self.restore(part) for part in answer]
        elif isinstance(answer, BaseModel):
            restored = answer.model_copy(update={name: self.restore(part) for name, part in answer})
        return restored  # type: ignore[no-any-return]

    def _stand_in(self, secret: str) -> str:
        stand_in = self._stand_ins.setdefault(secret, f"[hidden{len(self._stand_ins) + 1}]")
        self._secrets[stand_in] = secret
        return stand_in


def _is_json_lines(prompt: str) -> bool:
    try:
        return all(isinstance(json.loads(line), dict | list) for line in prompt.split("\n"))
    except ValueError:
        return False


def _json_texts(prompt: str) -> Iterator[str]:
    """Yield the strings that are values. The keys are Pulse's own words."""
    return (json.loads(string[0]) for string in _JSON_STRING.finditer(prompt) if not string[1])
