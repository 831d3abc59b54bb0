"""Which files of a vault may hold a secret. No backup and no commit takes them."""

import re
import zipfile
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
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
_DATA = r"(?:\.(?:json|ya?ml|toml|ini|cfg|conf|txt|csv|pickle))?"
_SECRET_NAME = re.compile(
    r"id_(?:rsa|dsa|ecdsa|ed25519)(?:_sk)?|.*\.(?:pem|p8|p12|pfx|ppk|jks|keystore|ovpn|1pux|1pif)|rclone\.conf"
    r"|(?:.*\.)?env|\.env\..*|\.?env\.(?:prod|production|dev|development|staging|test)|[._]netrc|\.pgpass"
    rf"|\.?(?:secrets?|tokens?){_DATA}|client_secret.*\.json"
    rf"|(?:.*[-_. ])?(?:credentials?|api[-_ ]?keys?|service[-_]account){_DATA}"
    r"|(?:.*[-_. ])?(?:passwords?|(?:recovery|backup|2fa)[-_ ]?(?:codes?|keys?|phrase)|seed[-_ ]?phrase|emergency kit)"
    r"(?:[-_ ][^.]*)?(?:\.(?:json|ya?ml|toml|ini|cfg|conf|txt|csv|xlsx?|ods|numbers|docx?|odt|pages|rtf|pdf))?"
    r"|(?:bitwarden|lastpass|1password|keepass|dashlane|nordpass|proton[-_ ]?pass|enpass).*\.(?:json|csv|xml|zip|txt)",
    re.IGNORECASE,
)
# Such as "Design tokens.json". That is reason enough to keep it from a backup, but not to raise an alarm.
_DOUBTFUL_NAME = re.compile(rf".*[-_. ](?:secrets?|tokens?){_DATA}", re.IGNORECASE)
_COPY_ENDINGS = re.compile(r"(?:\.(?:bak|backup|old|orig|local|save|copy|tmp|\d+)|~)+$", re.IGNORECASE)
_PLUGIN_DATA = re.compile(r"\.obsidian/plugins/[^/]+/data\.json")
_PRIVATE_KEY = re.compile(rb"-----BEGIN [A-Z ]*PRIVATE KEY|AGE-SECRET-KEY-1|PuTTY-User-Key-File")
# A value that is computed, or that only says where the secret is, does not count.
_ASSIGNED_SECRET = re.compile(
    rb"""(?:token|secret|passw(?:or)?d|passphrase|(?:api|access|secret|private)[-_ ]?key) ["']? [ \t]* [:=] [ \t]*
         (?: (["']) [^\s"'$<{] [^\n"']{2,2000}+ \1
           | (?!(?:read|write|none|null|true|false|str|string)\b) [^\s"'$<{(\[,;=] [^\s"'(\[,;]{2,2000}+
             [ \t]*+ (?:\#|\r?$) )""",
    re.IGNORECASE | re.VERBOSE | re.MULTILINE,
)
_ZIP_HEADER_BYTES = 30
SNIFFED_BYTES = 65_536


def is_hidden(path: str) -> bool:
    return path.startswith(".") or "/." in path


def is_visible_markdown(path: str) -> bool:
    return path.lower().endswith(".md") and not is_hidden(path)


def may_hold_harmless_files(folder: str) -> bool:
    """Whether a folder is worth looking into. Any other is private as a whole."""
    return not is_hidden(folder) or bool(re.fullmatch(r"(?:[^./][^/]*/)*\.plans|\.obsidian(?:/[^/]+){0,2}", folder))


def is_private(root: Path, path: str) -> bool:
    """Whether a file is hidden, or there is any sign of a secret in it."""
    if is_hidden(path):
        return not _is_known_to_be_harmless(path)
    if is_visible_markdown(path):
        return False
    if _DOUBTFUL_NAME.fullmatch(_plain_name(path)):
        return True
    start = _start_of(root / path)
    return shows_secret(path, start) or (start.startswith(b"PK") and is_backup(root / path))


def shows_secret(path: str, start: bytes) -> bool:
    """Whether a file's name or its first `SNIFFED_BYTES` are those of a key, a credential or a backup."""
    if _is_known_to_be_harmless(path):
        return False
    name = _plain_name(path)
    if _SECRET_NAME.fullmatch(name) or _PLUGIN_DATA.fullmatch(path):
        return True
    if start.startswith(b"PK"):  # Also a Keynote file, whose name ends in .key too.
        return begins_a_backup(start)
    if name.lower().endswith(".key") or _PRIVATE_KEY.search(start):
        return True
    text = start.replace(b"\0", b"") if start.startswith((BOM_UTF16_LE, BOM_UTF16_BE)) else start
    is_small_text = len(start) < SNIFFED_BYTES and b"\0" not in text
    return is_small_text and bool(_ASSIGNED_SECRET.search(text))


def begins_a_backup(start: bytes) -> bool:
    return start.startswith(b"PK") and start.startswith(BACKUP_MANIFEST.encode(), _ZIP_HEADER_BYTES)


def is_backup(file: Path) -> bool:
    with suppress(zipfile.BadZipFile, OSError, ValueError, NotImplementedError), zipfile.ZipFile(file) as archive:
        return BACKUP_MANIFEST in archive.namelist()
    return False


def _is_known_to_be_harmless(path: str) -> bool:
    return is_visible_markdown(path) or bool(PLAN.fullmatch(path) or _HARMLESS_HIDDEN.fullmatch(path))


def _plain_name(path: str) -> str:
    return _COPY_ENDINGS.sub("", path.rpartition("/")[2])


def _start_of(file: Path) -> bytes:
    with suppress(OSError):
        if file.is_file():
            with file.open("rb") as opened:
                return opened.read(SNIFFED_BYTES)
    return b""
