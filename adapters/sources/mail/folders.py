"""What a mail folder's name says about the mail in it. A folder is named by its path, as in "Work/Clients"."""

import re
import unicodedata
from collections.abc import Sequence

from adapters.sources.contract import matches

_SENT = re.compile(
    r"sent(?: ?(?:items|mail|messages))?(?: ?\d+)?|gesendet(?:e (?:elemente|objekte|nachrichten))?|"
    r"(?:[ée]l[ée]ments |messages |objets |courriers? )?envoy[ée]s?|verstuurd(?:e (?:items|berichten))?|"
    r"(?:elementos |itens |e mails |mensajes |mensagens |correo |correio )?enviad[oa]s?|posta inviata|inviat[ai]|"
    r"verzonden(?: items| berichten)?|sendte?(?: post| elementer)?|skicka(?:t|de)(?: objekt)?|lähetetyt|"
    r"(?:elementy )?wysłane|odeslan[áé](?: pošta)?|elküldött(?: elemek| levelek)?|gönderilmiş (?:öğeler|postalar)|"
    r"(?:elemente )?trimise|отправленные|надіслані|απεσταλμένα|送信済み\w*|已发送\w*|已发邮件|寄件備份|보낸 ?편지함"
)
_DISCARDED = re.compile(
    r"drafts?|trash|bin|deleted(?: items| messages)?|junk(?: e ?mail| mail)?|spam|bulk mail|outbox|templates|"
    r"unsent messages|entwürfe|papierkorb|gelöscht(?:e (?:elemente|objekte))?|spamverdacht|brouillons|corbeille|"
    r"éléments supprimés|(?:courrier )?indésirables?|borradores|papelera|elementos eliminados|correo no deseado|"
    r"rascunhos|lixeira|lixo(?: eletrônico)?|itens excluídos|bozze|cestino|posta (?:eliminata|indesiderata)|"
    r"concepten|prullenbak|verwijderde items|ongewenste e mail|utkast|kladder|papperskorg(?:en)?|papirkurv|"
    r"skräppost|luonnokset|roskakori|roskaposti|kosz|wersje robocze|koš|koncepty|черновики|корзина|удал[её]нные|"
    r"спам|下書き|ゴミ箱|迷惑メール|草稿箱?|垃圾邮件|已删除\w*"
)
_MODIFIED_UTF7 = re.compile(r"&([A-Za-z\d+,]*)-")

_ADDRESS = re.compile(r"[^\s/@]+@[^\s/]+")
_NUMBER = re.compile(r"\d(?:[ -]?\d){8,}")


def folder_name(parts: Sequence[str]) -> str:
    """Name a folder by its path on disk, where Maildir++ writes ".Work.Clients" and IMAP writes "é" as "&AOk-"."""
    levels = [level for part in parts for level in (part[1:].split(".") if part.startswith(".") else [part])]
    return unicodedata.normalize("NFC", _MODIFIED_UTF7.sub(_from_utf7, "/".join(levels)))


def is_sent(folder: str) -> bool:
    return any(map(_SENT.fullmatch, _levels(folder)))


def is_discarded(folder: str) -> bool:
    """Whether it holds drafts, trash or junk."""
    return any(map(_DISCARDED.fullmatch, _levels(folder)))


def is_named(patterns: Sequence[str], folder: str) -> bool:
    """Whether a pattern names the folder or one above it, by its path or by its own name."""
    levels = folder.split("/")
    paths = [separator.join(levels[:end]) for separator in "/." for end in range(1, len(levels) + 1)]
    return matches([pattern.removeprefix(".") for pattern in patterns], *levels, *paths)


def shown(path: object) -> str:
    """Return a path fit to be stored. Account folders are often named by their address."""
    return _ADDRESS.sub("…", str(path).encode(errors="replace").decode())


def shown_name(name: str) -> str:
    """Return a file's name fit to be stored. It may also hold a phone number."""
    return _NUMBER.sub("…", shown(name))


def _levels(folder: str) -> list[str]:
    return [re.sub(r"[_-]", " ", level).strip() for level in re.split(r"[/.]", folder.lower())]


def _from_utf7(match: re.Match[str]) -> str:
    """Decode one escape. imapclient's decoder would load the whole client in an idle poll, and fails on "Q&A-list"."""
    return f"+{match[1].replace(',', '/')}-".encode().decode("utf-7", errors="replace") if match[1] else "&"
