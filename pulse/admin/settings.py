"""Changes the settings: one by its key, the entry of a source or channel, and the language model."""

import re
from collections.abc import Mapping
from typing import Any, Literal, TypeVar

from pydantic import BaseModel, ValidationError

from adapters.errors import AdapterError
from adapters.models import ModelReply, ModelSettings
from pulse.config import ENTRY_NAME, Config, explain
from pulse.errors import PulseError, UsageError
from pulse.home import Home, config_file
from pulse.home.secrets import Secret
from pulse.llm import LanguageModel, model_secret

WHAT_IS_SENT = "The words of new personal messages, with their threads, related Tasks' titles and MIND.md,"
_SETTINGS_OF_ONE_MODEL = ("model", "url", "program", "timeout", "secret")
_PING_SCHEMA = {
    "type": "object",
    "properties": {"ok": {"type": "boolean"}},
    "required": ["ok"],
    "additionalProperties": False,
}
Section = Literal["sources", "channels"]
Shape = TypeVar("Shape", bound=BaseModel)


def setting_value(home: Home, key: str) -> object:
    value: Any = home.config.model_dump(mode="json")
    for name in key.split("."):
        if not isinstance(value, dict) or not (name in value or name.lower() in value):
            raise _no_setting(key)
        value = value[name if name in value else name.lower()]
    return value


def change_setting(home: Home, key: str, typed: str) -> None:
    if key.partition(".")[0] == "sources":
        raise UsageError("A source is changed with `pulse source set NAME KEY=VALUE`.")
    *sections, name = key.split(".")
    with config_file.editing(home.config_path) as settings:
        table: Any = settings
        for section in sections:
            table = table.setdefault(section, {})
            if not isinstance(table, Mapping):
                raise _no_setting(key)
        table[name] = _number_or_text(key, typed)


def read_pairs(pairs: list[str]) -> dict[str, str]:
    """Read KEY=VALUE arguments."""
    settings = {}
    for pair in pairs:
        if "=" not in pair:
            raise UsageError(f"{pair!r} is not a setting. Write KEY=VALUE, as in path={pair}.")
        key, value = pair.split("=", 1)
        settings[key.strip().lower().replace("-", "_")] = value
    return settings


def validated(shape: type[Shape], values: Mapping[str, object]) -> Shape:
    """Validate what the owner typed. Raises UsageError."""
    try:
        return shape.model_validate(values)
    except ValidationError as error:
        raise UsageError(f"{explain(error)}.") from None


def entry_values(name: str, typed: Mapping[str, object], *, refusal: str, example: str) -> dict[str, object]:
    """Check the name of a source or channel, and return its values. An empty one takes a setting off."""
    if not re.fullmatch(ENTRY_NAME, name):
        raise UsageError(f"{refusal} Use up to 40 letters, digits, dots and dashes, as in {example}.")
    return {key: value for key, value in typed.items() if value != ""}


def write_entry(home: Home, section: Section, name: str, values: Mapping[str, object]) -> None:
    with config_file.editing(home.config_path) as settings:
        config_file.put_table(settings, section, name, values)


def remove_entry(home: Home, section: Section, name: str, secret: Secret) -> None:
    with config_file.editing(home.config_path) as settings:
        del settings[section][name]
    secret.remove()


def choose_model(home: Home, kind: str, typed: Mapping[str, str]) -> Home:
    """Judge with another model from now on, and return the home as it is then."""
    previous = home.config.judge
    with config_file.editing(home.config_path) as settings:
        table = settings.setdefault("judge", {})
        for name in _SETTINGS_OF_ONE_MODEL:
            table.pop(name, None)
        table.update({"kind": kind, **typed})
        if typed.get("daily_calls", "").isdecimal():
            table["daily_calls"] = int(typed["daily_calls"])
    changed = home.reloaded()
    if (changed.config.judge.kind, changed.config.judge.url) != (previous.kind, previous.url):
        model_secret(home).remove()  # One provider's key must not reach another.
    return changed


def try_model(home: Home) -> ModelReply:
    """Ask the model a question that holds nothing of the owner's."""
    try:
        model = LanguageModel(settings=home.config.judge, secret=model_secret(home)).adapter
        return model.ask("Answer in JSON.", 'Say {"ok": true}.', _PING_SCHEMA, home.config.judge.for_model().timeout)
    except AdapterError as error:
        raise PulseError(f"The model cannot be used: {error.cause}. {error.fix}") from None


def destination(settings: ModelSettings) -> str:
    """Say where the words that a model reads go."""
    return settings.address or f"the {settings.kind} program and its provider"


def _number_or_text(key: str, typed: str) -> object:
    """Return a number only where the setting is one, since a name or a phone number may be all digits too."""
    kind: Any = Config
    for name in key.split("."):
        field = getattr(kind, "model_fields", {}).get(name)
        kind = getattr(field, "annotation", None)
    if kind in (int, float) and re.fullmatch(r"\d{1,15}(\.\d+)?", typed):
        return float(typed) if "." in typed else int(typed)
    return typed


def _no_setting(key: str) -> UsageError:
    return UsageError(f"{key!r} is not a setting. `pulse config` lists them.")
