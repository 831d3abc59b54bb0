"""Hand edits made during a wake: noted as the wake comes upon them, and made again at the same points of a replay.

A *look* is one use of a file, or one scan of the vault. The same wake takes the same looks, so they serve as its clock.
"""

from collections import Counter
from collections.abc import Sequence

from canon.hand_edits import digest_of
from canon.records import Records
from canon.vault import Listing, Vault
from pulse.frozen import Frozen

_SCAN = ""
_PLAIN_NOTE = "select min(kind = 'note') from revisions where record in (select number from records where path = ?)"


class ManualEdit(Frozen):
    look: tuple[str, int]
    """What was looked at, and how often by then."""
    path: str
    text: str | None
    """None if the file was gone."""


class _CountingVault(Vault):
    def __init__(self, base: Vault) -> None:
        super().__init__(base.root)
        self.base = base
        self.look = (_SCAN, 0)
        self._looks: Counter[str] = Counter()

    def count(self, what: str) -> None:
        self._looks[what] += 1
        self.look = what, self._looks[what]

    def listing(self) -> Listing:
        self.count(_SCAN)
        return self.base.listing()

    def attachments(self) -> list[str]:
        return self.base.attachments()

    def read(self, path: str) -> bytes | None:
        self.count(path)
        return self.base.read(path)

    def read_listed(self, path: str) -> bytes | None:
        return self.base.read(path)

    def replace(self, path: str, content: bytes, expected: bytes | None) -> bool:
        self.count(path)
        return self.base.replace(path, content, expected)

    def move(self, path: str, to: str) -> bool:
        return self.base.move(path, to)

    def remove(self, path: str, expected: bytes) -> bool:
        return self.base.remove(path, expected)

    def discard(self, leftover: str) -> None:
        self.base.discard(leftover)


class WatchedVault(_CountingVault):
    """Notes each file that is not as the wake last knew it."""

    def __init__(self, base: Vault, records: Records) -> None:
        super().__init__(base)
        self.records = records
        self._edits: list[ManualEdit] = []
        self._digests: dict[str, str | None] = {}

    @property
    def edits(self) -> list[ManualEdit]:
        """Without those of plain notes, which no wake reads."""
        return [edit for edit in self._edits if not self.records.db.value(_PLAIN_NOTE, edit.path)]

    def listing(self) -> Listing:
        listing = super().listing()
        for (path,) in self.records.db.rows("select path from records where published and missing_since is null"):
            if path not in listing.stats and path not in listing.evicted:
                self._compare(path, None)
        return listing

    def read(self, path: str) -> bytes | None:
        self._compare(path, content := super().read(path))
        return content

    def read_listed(self, path: str) -> bytes | None:
        if (content := super().read_listed(path)) is not None:  # A scan takes no notice of a file that goes meanwhile.
            self._compare(path, content)
        return content

    def replace(self, path: str, content: bytes, expected: bytes | None) -> bool:
        if replaced := super().replace(path, content, expected):
            self._digests[path] = digest_of(content)
        else:
            self._compare(path, self.base.read(path))
        return replaced

    def _compare(self, path: str, content: bytes | None) -> None:
        if path not in self._digests:
            record = self.records.at(path)
            self._digests[path] = record.digest if record and not record.missing_since else None
        if (found := None if content is None else digest_of(content)) != self._digests[path]:
            text = None if content is None else content.decode(errors="replace")
            self._edits.append(ManualEdit(look=self.look, path=path, text=text))
            self._digests[path] = found


class EditedVault(_CountingVault):
    """A scratch vault in which the owner does again what they did."""

    def __init__(self, base: Vault, edits: Sequence[ManualEdit]) -> None:
        super().__init__(base)
        self._edits = edits

    def count(self, what: str) -> None:
        super().count(what)
        for edit in self._edits:
            if edit.look == self.look:
                found = self.base.read(edit.path)
                if edit.text is None:
                    self.base.remove(edit.path, found or b"")
                else:
                    self.base.replace(edit.path, edit.text.encode(), found)

    def replace(self, path: str, content: bytes, expected: bytes | None) -> bool:
        return self.read(path) == expected and self.base.replace(path, content, expected)
