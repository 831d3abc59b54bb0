"""Carries a reply's change of settings to `config.toml`, which cannot take part in the reply's transaction.

The change is committed with the answer, written afterwards, and only then crossed off. The reply's signal is pending
until that is done, so after a crash the next wake writes it before it delivers the answer.
"""

from collections.abc import Mapping

from canon.state import Frozen, Space
from canon.store import Canon
from pulse.config import Config
from pulse.errors import UsageError
from pulse.home import Home, config_file

Values = dict[str, str | bool]
"""By keys such as `voice.morning`."""


class UnsavedSettings(Frozen):
    answer: str
    """The key of the answer that tells of them."""
    values: Values


_UNSAVED = Space("unsaved-settings", UnsavedSettings)


def with_values(config: Config, values: Mapping[str, str | bool]) -> Config:
    """Return the settings as they would be. Raises ValidationError."""
    settings = {name: getattr(config, name) for name in Config.model_fields}
    for key, value in values.items():
        section, name = key.split(".")
        settings[section] = {**dict(settings[section]), name: value}
    return Config.model_validate(settings)


def save_later(canon: Canon, answer_key: str, values: Values) -> None:
    earlier = canon.state.get(_UNSAVED, "")
    merged = earlier.values | values if earlier else values
    canon.state.put(_UNSAVED, "", UnsavedSettings(answer=answer_key, values=merged))


def save_settings(home: Home, canon: Canon) -> None:
    """Write what replies have committed, and have the home go by it. Call it outside any transaction."""
    with canon.db.lock():
        unsaved = canon.state.get(_UNSAVED, "")
        if unsaved is None:
            return
        if canon.db.path is None:  # A dry run, on a copy of canon.
            home.config = with_values(home.config, unsaved.values)
        else:
            _write(home, canon, unsaved)
        canon.state.put(_UNSAVED, "", None)


def _write(home: Home, canon: Canon, unsaved: UnsavedSettings) -> None:
    try:
        with config_file.editing(home.config_path) as settings:
            for key, value in unsaved.values.items():
                section, name = key.split(".")
                settings.setdefault(section, {})[name] = value
    except UsageError as error:  # The file was edited by hand since the reply was checked against it.
        with canon.db.transaction():
            canon.conversation.reword(unsaved.answer, f"I could not change that setting. {error}")
    else:
        home.config = config_file.load(home.config_path)
