"""Which files of a vault may hold a secret. No backup and no commit takes them."""

import re
import zipfile
from contextlib import suppress
from pathlib import Path

BACKUP_MANIFEST = "pulse-backup.json"
PLAN = re.compile(r"(?:[^./][^/]*/)*\.plans/[^./][^/]*\.md")
"""The only hidden files that Pulse writes in a vault."""
# A hidden file counts as private unless it is known not to be: any program may keep a token in its own.
_HARMLESS_HIDDEN = re.compile(
    r"(?:[^./][^/]*/)*\.git(?:ignore|attributes|keep)"
    r"|\.obsidian/(?:app|appearance|backlink|bookmarks|canvas|command-palette|community-plugins|core-plugins"
    r"|core-plugins-migration|daily-notes|graph|hotkeys|note-composer|page-preview|switcher|templates|types"
    r"|zk-prefixer)\.json"
    r"|\.obsidian/snippets/[^/]+\.css"
    r"|\.obsidian/(?:plugins|themes)/[^/]+/(?:main\.js|manifest\.json|styles\.css|theme\.css)"
    # These say how the board writes a date and a status, and have no account.
    r"|\.obsidian/plugins/(?:obsidian-kanban|obsidian-tasks-plugin|nldates-obsidian)/data\.json"
)
_SECRET_NAME = re.compile(
    r"id_(?:rsa|dsa|ecdsa|ed25519)(?:_sk)?|.*\.(?:env|pem|p8|p12|pfx|ppk|jks|keystore|ovpn)|_netrc|rclone\.conf"
    r"|(?:.*[-_. ])?(?:credentials?|secrets?|tokens?|passwords?|api[-_ ]?keys?|service[-_]account)"
    r"(?:\.(?:json|ya?ml|toml|ini|cfg|conf|txt|csv|pickle))?|client_secret.*\.json",
    re.IGNORECASE,
)
_PRIVATE_KEY = re.compile(rb"-----BEGIN [A-Z ]*PRIVATE KEY|AGE-SECRET-KEY-1|PuTTY-User-Key-File")
_ZIP_HEADER_BYTES = 30
_SNIFFED_BYTES = 16_384


def is_hidden(path: str) -> bool:
    return path.startswith(".") or "/." in path


def is_visible_markdown(path: str) -> bool:
    return path.lower().endswith(".md") and not is_hidden(path)


def may_hold_harmless_files(folder: str) -> bool:
    """Whether a folder is worth looking into. Any other is private as a whole."""
    return not is_hidden(folder) or bool(re.fullmatch(r"(?:[^./][^/]*/)*\.plans|\.obsidian(?:/[^/]+){0,2}", folder))


def is_private(root: Path, path: str, content: bytes | None = None) -> bool:
    """Whether a file is hidden, is named or written like a key, or is a backup. `content` is that of a past one."""
    if is_hidden(path):
        return not (PLAN.fullmatch(path) or _HARMLESS_HIDDEN.fullmatch(path))
    if is_visible_markdown(path):
        return False
    if _SECRET_NAME.fullmatch(path.rpartition("/")[2]):
        return True
    start = _start_of(root / path) if content is None else content[:_SNIFFED_BYTES]
    if start.startswith(b"PK"):  # Also a Keynote file, whose name ends in .key too.
        return start.startswith(BACKUP_MANIFEST.encode(), _ZIP_HEADER_BYTES) or is_backup(root / path)
    return path.lower().endswith(".key") or bool(_PRIVATE_KEY.search(start))


def is_backup(file: Path) -> bool:
    with suppress(zipfile.BadZipFile, OSError, ValueError, NotImplementedError), zipfile.ZipFile(file) as archive:
        return BACKUP_MANIFEST in archive.namelist()
    return False


def _start_of(file: Path) -> bytes:
    with suppress(OSError):
        if file.is_file():
            with file.open("rb") as opened:
                return opened.read(_SNIFFED_BYTES)
    return b""
