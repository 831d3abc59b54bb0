"""The settings that may hold a secret: takes them out of a backup, and says after a restore what is missing."""

import re
import tomllib
from collections.abc import Iterator, Mapping, MutableMapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from adapters.errors import AdapterError
from pulse.admin.channels import channel_lacks_login
from pulse.admin.sources import source_lacks_login
from pulse.errors import PulseError
from pulse.home import Home, config_file

Key = tuple[str, ...]
_ENTRY_TABLES = ("sources", "channels")
_SECRET_KEY = re.compile(r"(?:.*_)?(?:password|passphrase|pass|token|key|client_secret|topic|webhook|authorization)")
_PUBLIC_URL_KINDS = ("caldav", "github", "slack", "telegram")
_RANDOM_WORD = r"(?<![\w/.~-])(?=[\w-]*\d)(?=[\w-]*[a-z])[\w-]{20,}"
_SECRET_IN_COMMAND = re.compile(
    rf"://|\b(?:curl|wget|ntfy|apprise|bearer)\b|(?:token|key|secret|pass(?:word)?|auth\w*|topic)[=: ]|{_RANDOM_WORD}",
    re.IGNORECASE,
)
# `pass show mail` only says where a secret is.
_SECRET_IN_PLACE = re.compile(rf"^command:.*(?:\b(?:echo|printf)\b|https?://|{_RANDOM_WORD})", re.IGNORECASE)
_SECRET_IN_COMMENT = re.compile(
    rf"\w+://\S+|\bntfy\.sh/\S+|\b\w*(?:token|key|secret|pass|password|topic|url|command) *[=:] *\S.*|{_RANDOM_WORD}",
    re.IGNORECASE,
)
_STRING_OR_COMMENT = re.compile(r'''"""(?:\\.|.)*?"""|\'\'\'.*?\'\'\'|"(?:\\.|[^"\\])*"|'[^']*'|#[^\n]*''', re.DOTALL)


def without_secrets(text: str) -> tuple[str, list[Key]]:
    """Return a configuration without what may be a secret, and the settings that lost their value."""
    import tomlkit

    settings = tomlkit.parse(text)
    withheld = list(_secret_settings(settings.unwrap()))
    for key in withheld:
        table = _table(settings, key)
        if table.get("kind", "").lower() == "ntfy" and key[-1] == "url":
            table["url"] = _server(table["url"])
        else:
            del table[key[-1]]
    return _STRING_OR_COMMENT.sub(_blanked_if_comment, tomlkit.dumps(settings)), withheld


def take_back(restored: Path, present: Path, withheld: Sequence[Key]) -> list[Key]:
    """Fill in withheld settings from the configuration that a restore replaces. Returns those that it lacks."""
    try:
        had = tomllib.loads(present.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError):
        return list(withheld)
    missing = []
    with config_file.editing(restored) as settings:
        for key in withheld:
            ours, theirs = _table(settings, key), _table(had, key)
            if key[-1] in theirs and ours.get("kind") == theirs.get("kind"):
                ours[key[-1]] = theirs[key[-1]]
            else:
                missing.append(key)
    return missing


def stored_secrets(home: Home) -> list[str]:
    """Return the names of the secrets in a home's own store."""
    return sorted(file.name for file in home.path.glob("secrets/*") if not file.name.startswith("."))


def steps_to_set_up(home: Home, withheld: Sequence[Key], secrets: Sequence[str]) -> list[str]:
    """Return a sentence for each setting and each secret that a restored home lacks, with the command for it."""
    steps = [_step_for_setting(home, key) for key in withheld]
    lacking = set(secrets).union(_needed_secrets(home)).difference(stored_secrets(home))
    steps += filter(None, (_step_for_secret(home, name) for name in sorted(lacking)))
    return list(dict.fromkeys(steps))


def _secret_settings(settings: Mapping[str, Any]) -> Iterator[Key]:
    tables: dict[Key, Mapping[str, Any]] = {(name,): settings.get(name, {}) for name in ("push", "hands", "judge")}
    tables |= {(group, name): entry for group in _ENTRY_TABLES for name, entry in settings.get(group, {}).items()}
    for place, table in tables.items():
        kind = str(table.get("kind", "")).lower()
        for name, value in table.items():
            if value and _may_be_secret(kind if place[0] in _ENTRY_TABLES else place[0], name, str(value)):
                yield (*place, name)


def _may_be_secret(kind: str, name: str, value: str) -> bool:
    if name == "secret":
        return bool(_SECRET_IN_PLACE.search(value))
    if name == "command":
        return bool(_SECRET_IN_COMMAND.search(value))
    if _SECRET_KEY.fullmatch(name.lower()):
        return True
    is_address = name.endswith("url") or ("://" in value and name != "calendars")
    if is_address and kind == "ntfy":
        return _server(value) != value.rstrip("/")
    if is_address and kind in (*_PUBLIC_URL_KINDS, "judge"):
        return "?" in value or bool(re.search(r"//[^/]*@", value))
    return is_address


def _server(url: str) -> str:
    with suppress(ValueError):
        parts = urlsplit(url if "://" in url else f"https://{url}")
        return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"
    return ""


def _blanked_if_comment(part: re.Match[str]) -> str:
    """An old address or token often lives on in a comment."""
    if not part[0].startswith("#") or re.match(r'# \w+ = ""  # ', part[0]):
        return part[0]
    return _SECRET_IN_COMMENT.sub("(left out)", part[0])


def _table(settings: MutableMapping[str, Any], key: Key) -> MutableMapping[str, Any]:
    table: MutableMapping[str, Any] = settings
    for name in key[:-1]:
        table = table.get(name, {})
    return table


def _needed_secrets(home: Home) -> Iterator[str]:
    """Yield those that the settings show to be needed, for a backup that lists none."""
    for noun, entries, lacks_login in (
        ("source", home.config.sources, source_lacks_login),
        ("channel", home.config.channels, channel_lacks_login),
    ):
        for name in entries:
            with suppress(PulseError, AdapterError, LookupError):  # Its settings are incomplete, which is told apart.
                if lacks_login(home, name):
                    yield f"{noun}-{name}"
    if home.config.judge.kind in ("openai", "anthropic") and not home.config.judge.secret:
        yield "model"


def _step_for_setting(home: Home, key: Key) -> str:
    *place, setting = key
    if place[0] not in _ENTRY_TABLES:
        name = ".".join(key)
        return _step_for_model() if name == "judge.secret" else f"`{name}`: run `pulse config set {name} VALUE`."
    noun, name = place[0].removesuffix("s"), place[1]
    entry = getattr(home.config, place[0]).get(name)
    kind = entry.kind if entry else ""
    if (kind, setting) == ("ntfy", "url"):
        return _step_for_topic(name)
    if setting == "secret" or (kind, setting) == ("ics", "url"):
        return _step_for_login(noun, name)
    return f"The {setting} of the {noun} {name}: run `pulse {noun} set {name} {setting}=VALUE`."


def _step_for_secret(home: Home, stored_as: str) -> str | None:
    noun, _, name = stored_as.partition("-")
    if noun == "model" and home.config.judge.kind != "embedded":
        return _step_for_model()
    if noun == "topic" and name in home.config.channels:
        return _step_for_topic(name)
    if noun in ("source", "channel") and name in getattr(home.config, f"{noun}s"):
        return _step_for_login(noun, name)
    return None


def _step_for_model() -> str:
    return "The language model's key: run `pulse model login`."


def _step_for_login(noun: str, name: str) -> str:
    return f"The secret of the {noun} {name}: run `pulse {noun} login {name}`."


def _step_for_topic(name: str) -> str:
    command = f"pulse channel set {name}"
    return f"The topic of the channel {name}: run `{command} url=ADDRESS` with the old one, or `{command}` for a new."
