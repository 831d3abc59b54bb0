"""The `whatsapp-export` source: the text that the app's "Export chat" makes."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from pathlib import Path
from typing import Annotated, Literal

from adapters.sources.contract import AnyCase
from adapters.sources.exports import Export, ExportSettings, ExportSource, UnreadableExportError, check_size

MAX_TEXT_BYTES = 32_000_000
_TOO_LARGE = "Delete its oldest lines."
# A look at all history has no staleness to go by, and still need not ask about dates that long ago.
_RECENT = timedelta(days=90)


class WhatsAppExportSettings(ExportSettings):
    dates: Annotated[Literal["dmy", "mdy", "ymd"] | None, AnyCase] = None


class WhatsAppExportSource(ExportSource[WhatsAppExportSettings]):
    settings_model = WhatsAppExportSettings
    what = "WhatsApp export"

    def exports_in(self, folder: Path) -> Iterable[Path]:
        """Yield the exports. An unpacked one is a folder, in which other text files are attachments."""
        for path in folder.iterdir():
            if path.is_dir():
                yield from filter(_is_named_as_chat, path.glob("*.[tT][xX][tT]"))
            elif path.suffix.lower() in (".txt", ".zip") and not path.name.startswith("."):
                yield path

    def read(self, path: Path, since: datetime) -> Export:
        from adapters.sources.whatsapp_export.transcript import Dating, read_export

        owner = self.visit.owner
        relevant_from = max(self.visit.stale_before, self.visit.now - _RECENT)
        dating = Dating(self.visit.now.astimezone(owner.zone).date(), relevant_from.date(), self.settings.dates)
        named, data = _unpacked(path)
        return read_export(data.decode("utf-8-sig", "surrogateescape"), named, owner, self.settings.me, dating)


def _is_named_as_chat(path: Path) -> bool:
    return not path.name.startswith(".") and (path.stem == "_chat" or "whatsapp" in path.stem.lower())


def _unpacked(path: Path) -> tuple[Path, bytes]:
    """Return the path that best names the chat, and its text. No attachment is opened."""
    import zipfile
    import zlib

    with path.open("rb") as file:
        if file.read(2) != b"PK" and path.suffix.lower() != ".zip":
            check_size(path.stat().st_size, MAX_TEXT_BYTES, _TOO_LARGE)
            return path, path.read_bytes()
    try:
        with zipfile.ZipFile(path) as archive:
            texts = [entry for entry in archive.infolist() if entry.filename.lower().endswith(".txt")]
            chats = [entry for entry in texts if _is_named_as_chat(Path(entry.filename))] or texts
            if len(chats) != 1:
                raise UnreadableExportError("it does not hold exactly one chat", "Unpack it, and set path= to that.")
            check_size(chats[0].file_size, MAX_TEXT_BYTES, _TOO_LARGE)
            with archive.open(chats[0]) as member:
                return path.with_suffix("") / chats[0].filename, member.read(MAX_TEXT_BYTES)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError):
        raise UnreadableExportError("the archive is damaged, unfinished or locked", "Export the chat again.") from None
