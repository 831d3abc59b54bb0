"""Tells a copy of a file, as sync tools and file managers make one, from a file that only has a like name."""

import hashlib
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from canon.dates import read_day
from canon.errors import BadInputError
from canon.kinds import declared_id, field_text, file_stem
from canon.markdown.document import Document
from canon.text import WORD, caseless, name_key

_CONFLICT = (
    r"(?:[ck]onfli[cktz]|conflit|motstridig|bercanggah|case\ clash"
    r"|конфлікт|конфликт|競合|問題のある|冲突|衝突|충돌|ขัดแย้ง)"
)
_COPY = r"(?:[ck][oó]p(?:y|i[aej]?)|exemplaar|копия|копія|コピー|副本|複本|사본|สำเนา|salinan)"
_DAY = r"\d{4}-?\d\d-?\d\d"
# The long patterns are compiled on first use, since most wakes meet no copy.
_STAMP = rf"""(?ix)
        (?: \.sync-conflict-\d{{8}}-\d{{6}}(?:-\w+)?                    # Syncthing
           | _conflict-\d{{8}}-\d{{6}}                                   # ownCloud
           | _[^_]+_\w{{3}}-\d\d-\d{{6}}-\d{{4}}_[a-z]*conflict(?:_\d+)?  # Synology Drive
           | (?:\.conflict\d+|\.\.path[12])                              # rclone bisync
           | (?-i:[._](?:BACKUP|BASE|LOCAL|REMOTE)[._]\d+)               # git mergetool
           | \ \((?:conflicted\ copy|(?:sf)?conflict(?:\ \S+@\S+)?\ {_DAY}[\d -]*+|case\ clash\ from\ {_DAY}[\d ]*+)\)
           | \ \((?=[^()]*{_CONFLICT})(?=[^()]*{_COPY})(?=[^()]*{_DAY})  # Dropbox, Nextcloud, Obsidian Sync
             (?:[^()]|\([^()]*\))*+\)
         ) (?:\ \(\d+\))? (?=\.md$)
         | (?<=\.md) (?:\.conflict\d+|\.\.path[12]|\.orig)$              # rclone and git, after the extension"""
_MAY_BE_STAMPED = re.compile(r"\)\.md$|[cC]onflict|\.\.path|[._](?:BA|LO|RE)|\.orig$")
_MAY_BE_TYPED = rf"(?ix) (?: \((?![^()]*(?:conflicted\ copy|{_DAY}[ -]?\d\d))[^()]*\) | _[A-Z]+_\d+ ) \.md$"
"""Matches the stamps that have neither a time of day nor words that only a tool uses."""
_DEVICE = (
    r"(?<![a-z])(?:macbook\w*|i?mac(?:mini)?|mb[ap]|laptop|desktop|workstation|computer|pc|i?phone|ipad|tablet|android"
    r"|pixel|galaxy|thinkpad|surface|xps|nuc|nas)(?![a-z])"
)
_NEVER_TYPED = rf"(?ix: (?:[-_]|[ ]?[(\[]).*{_DEVICE}.* | [ ]\((?=.*{_CONFLICT}).*{_DAY}.*\) | ~\S+ )"
"""A host's name, a dated conflict or git's branch: not what someone adds to a file that they mean to rewrite."""
_LIKE_A_TOOL = rf"""(?ix) [ _-]?\(\d\d?\) | [ _-]\d | {_NEVER_TYPED}
       | [ _-]*[(\[]?(?:\w+\ )?{_CONFLICT}\w*[)\]]?[ _(\d)]* | [ _(の-]*{_COPY}[ _(\d)]* | {_COPY}(?:\ \w+)?\ """
_SET_APART = re.compile(r" ?[-_.(\[]| \d+$")
_NAME_BREAK = re.compile(r"[ ._(\[~の-]")
_COPY_OF = rf"(?i){_COPY}(?: \w{{1,3}})? "


@dataclass(frozen=True, slots=True)
class Traits:
    """What is compared of a file, to tell whether it descends from another."""

    path: str
    text: str
    id: str
    """Empty unless the file declares one."""
    heading: str
    """Empty if only its name gives it a title."""
    lines: frozenset[str]
    """Those of its body, apart from headings."""
    due: str = ""

    @classmethod
    def of(cls, path: str, text: str) -> "Traits":
        document = Document(text)
        lines = frozenset(line for line in map(str.strip, document.body.splitlines()) if line and line[0] != "#")
        try:
            fields, heading = document.fields, name_key(document.title or "")
        except BadInputError:
            return cls(path, comparable(text), "", "", lines)
        due = field_text(fields.get("due"))
        return cls(path, comparable(text), declared_id(fields), heading, lines, due and str(read_day(due) or due))

    @property
    def title(self) -> str:
        return self.heading or name_key(file_stem(self.path))

    def shares_body(self, other: "Traits") -> bool:
        """Whether half of the shorter body is in the other. An empty one is in any."""
        return 2 * len(self.lines & other.lines) >= min(len(self.lines), len(other.lines))


def comparable(text: str) -> str:
    """Return a text without what editors and git change unasked: a BOM, and line ends."""
    return text.removeprefix("\ufeff").replace("\r\n", "\n").rstrip("\n")


def path_key(path: str) -> str:
    """Return a digest by which the state can name a file. A path may hold the name of someone to be forgotten."""
    return hashlib.sha256(path.encode(errors="replace")).hexdigest()[:16]


def stamped_original(path: str) -> str | None:
    """Return the path of which this is a copy, if its name has a stamp that only a sync tool or git writes."""
    if not _MAY_BE_STAMPED.search(path):
        return None
    folder, slash, name = path.rpartition("/")
    original, stamps = re.subn(_STAMP, "", name)
    if not stamps:
        return None
    return stamped_original(folder + slash + original) or folder + slash + original


def may_be_typed(path: str) -> bool:
    """Whether a stamped name is one that a person might give, such as `Meeting (conflict 2026-03-05).md`."""
    return bool(re.search(_MAY_BE_TYPED, path))


def shorter_names(path: str) -> Iterator[str]:
    """Yield the names that a file's name may extend, longest first, beginning with its own."""
    stem = file_stem(path)
    yield stem
    if prefix := re.match(_COPY_OF, stem):
        yield stem[prefix.end() :]
    for found in reversed(list(_NAME_BREAK.finditer(stem, 1))):
        yield stem[: found.start()]


def name_addition(path: str, other: str) -> str | None:
    """Return what one file's name adds to the other's, in any letter case. None if neither extends the other."""
    shorter, longer = sorted((path, other), key=lambda name: len(caseless(file_stem(name))))
    wanted = caseless(file_stem(shorter))
    shared = next((name for name in shorter_names(longer) if caseless(name) == wanted), None)
    return None if shared is None else file_stem(longer).replace(shared, "", 1)


def is_copy(file: Traits, revisions: Sequence[Traits], *, has_namesakes: bool = False) -> bool:
    """Whether a file is a copy of one of a record's revisions, edited or not.

    With `has_namesakes`, as among people, the same title counts only together with the same words.
    """
    if file.due and all(file.due != revision.due for revision in revisions):
        # The next one of a kind, such as this month's rent. Only an id can say otherwise.
        revisions = [revision for revision in revisions if file.id and file.id == revision.id]
    additions = {name_addition(file.path, path) for path in {revision.path for revision in revisions}}
    return any(
        _descends(file, revision, addition, has_namesakes=has_namesakes)
        for addition in additions
        for revision in revisions
    )


def _descends(file: Traits, revision: Traits, addition: str | None, *, has_namesakes: bool) -> bool:
    if file.id and file.id == revision.id:
        if file.heading == revision.heading and (file.heading or file.shares_body(revision)):
            return True
        return addition is not None and (_is_by_a_host(file, addition) or _is_reworded(file, revision))
    if addition is None or (file.id and revision.id):
        return False
    if file.heading != revision.heading:
        return _is_by_a_host(file, addition) and _is_reworded(file, revision)
    is_like_a_tool = not addition or bool(re.fullmatch(_LIKE_A_TOOL, addition))
    if file.text == revision.text:
        return is_like_a_tool or bool(file.heading)
    # OneDrive adds a hyphen and any host name, but so does a name such as call-ana.md beside call.md.
    if not is_like_a_tool and not _SET_APART.match(addition):
        return False
    if not file.heading:  # An edited Task has nothing left to show where it came from. A list or a person has lines.
        return has_namesakes and bool(file.lines & revision.lines) and file.shares_body(revision)
    return file.shares_body(revision) or (is_like_a_tool and not has_namesakes)


def _is_by_a_host(file: Traits, addition: str) -> bool:
    """Whether no person added this to the name. They did if the heading says it too, as in Fix-laptop.md."""
    is_in_heading = set(WORD.findall(caseless(addition))) <= set(WORD.findall(file.heading))
    return bool(re.fullmatch(_NEVER_TYPED, addition)) and not is_in_heading


def _is_reworded(file: Traits, revision: Traits) -> bool:
    """Whether a heading only gained or lost words. Where one is replaced, the file served as a template."""
    ours, theirs = (set(WORD.findall(one.heading)) for one in (file, revision))
    return bool(ours and theirs) and (ours <= theirs or theirs <= ours)


def traits_of(revisions: Iterable[tuple[str, str]]) -> list[Traits]:
    return [Traits.of(path, text) for path, text in dict.fromkeys(revisions)]
