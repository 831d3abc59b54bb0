"""Reads and changes `config.toml`, keeping the owner's comments and layout. Also locks and writes the home's files."""

import fcntl
import math
import os
import tempfile
import time
import tomllib
from collections.abc import Iterator, Mapping, MutableMapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from pydantic import BaseModel, ValidationError

from pulse.config import CONFIG_VERSION, Config, explain
from pulse.errors import UsageError


def load(path: Path) -> Config:
    return _parse(path, _read(path))


def create(path: Path, config: Config) -> None:
    """Write what was chosen, and every default as a comment."""
    write_private(path, "\n".join(_commented_lines(config)) + "\n")


@contextmanager
def editing(path: Path) -> Iterator[MutableMapping[str, Any]]:
    """Yield the file as a mapping, and save it afterwards if it is still valid."""
    import tomlkit
    from tomlkit.exceptions import TOMLKitError

    _read(path)  # Without a home there is no place for the lock.
    with file_lock(path.with_suffix(".lock"), math.inf):
        try:
            document = tomlkit.parse(_read(path))
        except TOMLKitError as error:
            raise _not_toml(path, error) from None
        yield document
        text = tomlkit.dumps(document)
        _parse(path, text, "Nothing was changed.")
        write_private(path, text)


def put_table(config: MutableMapping[str, Any], section: str, name: str, values: Mapping[str, object]) -> None:
    """Set the table `[section.name]` to these values. A key whose value stays keeps its comment."""
    import tomlkit

    table = config.setdefault(section, tomlkit.table(is_super_table=True)).setdefault(name, tomlkit.table())
    for key in set(table) - set(values):
        del table[key]
    table.update({key: value for key, value in values.items() if table.get(key) != value})


def folder(typed: str, setting: str) -> Path:
    """Return the folder that the owner typed. An empty one is refused, since it would mean the current folder."""
    if not typed.strip() or "\0" in typed:
        raise UsageError(f"{setting} names no folder. Give one, such as ~/Pulse.")
    try:
        return Path(typed.strip()).expanduser()
    except RuntimeError:
        raise UsageError(f"{setting}: {typed} is in the home of an unknown user. Write it as ~/Pulse.") from None


def write_private(path: Path, text: str) -> None:
    """Replace a file in one step, with mode 0600."""
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", dir=path.parent, prefix=".", delete=False) as file:
        try:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
            Path(file.name).replace(path)
        finally:
            Path(file.name).unlink(missing_ok=True)


@contextmanager
def file_lock(path: Path, seconds: float) -> Iterator[bool]:
    """Lock a file, and yield whether that worked in time. The system releases the lock when its holder dies."""
    with path.open("a") as file:
        yield _wait_for_lock(file, time.monotonic() + seconds)


def _wait_for_lock(file: IO[str], deadline: float) -> bool:
    while True:
        with suppress(BlockingIOError):
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return True
        if time.monotonic() >= deadline:
            return False
        time.sleep(0.05)


def _read(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except FileNotFoundError:
        if path.with_name("restoring.json").exists():
            raise UsageError("A `pulse restore` was cut short. Run it again to finish it.") from None
        raise UsageError(f"There is no Pulse at {path.parent}. Run `pulse init`, or set PULSE_HOME.") from None
    except UnicodeDecodeError:
        raise UsageError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None


def _parse(path: Path, text: str, fix: str = "Correct it in that file.") -> Config:
    try:
        values = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise _not_toml(path, error) from None
    version = values.get("version")
    if isinstance(version, int) and version > CONFIG_VERSION:
        raise UsageError(f"{path} has format version {version}, from a newer Pulse. Upgrade Pulse.")
    if isinstance(values.get("vault"), str):  # Never relative to wherever cron starts.
        values["vault"] = path.parent / folder(values["vault"], f"{path}: `vault`")
    try:
        return Config.model_validate(values)
    except ValidationError as error:
        raise UsageError(f"{path}: {explain(error)}. {fix}") from None


def _not_toml(path: Path, error: Exception) -> UsageError:
    return UsageError(f"{path} is not valid TOML: {error}. Correct it in that file.")


def _commented_lines(section: BaseModel) -> Iterator[str]:
    import tomlkit

    values = section.model_dump(mode="json")
    for name, field in type(section).model_fields.items():
        inner = getattr(section, name)
        if isinstance(inner, BaseModel):
            yield f"\n[{name}]"
            yield from _commented_lines(inner)
        elif field.description and values[name] is not None:
            prefix = "" if name in section.model_fields_set else "# "
            yield f"{prefix}{name} = {tomlkit.item(values[name]).as_string()}  # {field.description}"
