"""The `vadimgest` source: the files in which that program collects messages from many services."""

import json
import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path

from adapters.sources.contract import Batch, Checkpoint, Names, PathSettings, Source
from adapters.sources.items import Message, digest
from adapters.sources.lines import Feed, FileLine, LineFile
from adapters.sources.local import UnreadableItemError, reading
from adapters.sources.people import without_handles
from adapters.sources.vadimgest.authors import Authors


class VadimgestSettings(PathSettings):
    me: Names = ()


class VadimgestSource(Source[VadimgestSettings]):
    settings_model = VadimgestSettings
    mirror = True

    @classmethod
    def discover(cls) -> list[dict[str, str]]:
        data_home = os.environ.get("XDG_DATA_HOME") or "~/.local/share"
        for place in filter(
            None, (os.environ.get("VADIMGEST_DATA_DIR"), _configured_folder(), f"{data_home}/vadimgest")
        ):
            folder = Path(os.path.expandvars(place)).expanduser()
            with suppress(OSError):
                if (folder / "sources").is_dir():
                    return [{"path": str(folder)}]
        return []

    def freeze(self) -> None:
        for feed in self._feeds.values():
            feed.file.freeze()

    def poll(self, checkpoint: Checkpoint) -> Batch:
        cursors = _cursors(checkpoint.cursor)  # One for each file.
        waiting = list(self._feeds.items())
        batch = Batch(cursor=None)
        while waiting and not (batch.messages or batch.set_aside or batch.more):
            name, feed = waiting.pop(0)
            batch = feed.poll(cursors.get(name), self.visit.stale_before)
            cursors[name] = batch.cursor or ""
        more = batch.more or any(feed.has_more(cursors.get(name)) for name, feed in waiting)
        return replace(batch, cursor=json.dumps(cursors, sort_keys=True), more=more)

    def context(self, message: Message, checkpoint: Checkpoint) -> list[Message]:
        feeds = [feed for feed in self._feeds.values() if message.key in feed.polled] or self._feeds.values()
        return next(filter(None, (feed.context(message) for feed in feeds)), [])

    def fetch(self, message_id: str, checkpoint: Checkpoint) -> Message | None:
        return next((message for feed in self._feeds.values() for message in feed.find(message_id)), None)

    @cached_property
    def _feeds(self) -> dict[str, Feed]:
        path = self.settings.path
        with reading(path, "vadimgest data"):
            path.stat()
            folder = path / "sources" if (path / "sources").is_dir() else path
            files = sorted(filter(_is_log, folder.iterdir())) if path.is_dir() else [path]
        feeds = {}
        for file in files:
            reader = partial(self._read, Authors(file, self.visit))
            feeds[digest(file.name)] = Feed(LineFile(file, needs_newline=True), reader, without_handles(file.name))
        return feeds

    def _read(self, authors: Authors, line: FileLine) -> Iterable[Message | UnreadableItemError]:
        from adapters.sources.vadimgest.records import read_record

        return read_record({"_source": authors.file.stem} | line.record(), self.visit, self.settings.me, authors)


def _is_log(path: Path) -> bool:
    return path.suffix.lower() == ".jsonl" and not path.name.startswith(".") and path.is_file()


def _cursors(cursor: str | None) -> dict[str, str]:
    with suppress(ValueError):
        cursors = json.loads(cursor or "{}")
        if isinstance(cursors, dict):
            return {name: str(value) for name, value in cursors.items()}
    return {}


def _configured_folder() -> str | None:
    """Return the data folder that vadimgest's own configuration names."""
    import yaml

    config_home = os.environ.get("XDG_CONFIG_HOME") or "~/.config"
    usual = f"{config_home}/vadimgest/config.yaml", "~/.vadimgest/config.yaml"
    for file in filter(None, (os.environ.get("VADIMGEST_CONFIG"), *usual)):
        with suppress(OSError, yaml.YAMLError, RecursionError):
            # The base loader expands no merge key, and an alias stays one object, so the cost is the file's size.
            config = yaml.load(Path(file).expanduser().read_bytes(), yaml.BaseLoader)
            folder = config.get("data_dir") if isinstance(config, dict) else None
            return folder if isinstance(folder, str) and folder not in ("~", "null") else None
    return None
