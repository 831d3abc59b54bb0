"""Merges two changes to a text, and takes an earlier change back out. It is on difflib, as merge3 is GPL."""

from difflib import SequenceMatcher

from canon.errors import BadInputError
from canon.markdown.document import Document

_Hunk = tuple[int, int, list[str]]


def merge(base: str, ours: str, owners: str) -> tuple[str, bool]:
    """Return `base` with both sides' changes, and whether any overlapped. The owner wins an overlap."""
    newline = "\r\n" if "\r\n" in owners else "\n"
    old, mine, theirs = (_lines(text) for text in (base, ours, owners))
    their_hunks = _hunks(old, theirs)
    my_hunks = [hunk for hunk in _hunks(old, mine) if not any(_includes(other, hunk) for other in their_hunks)]
    kept = [hunk for hunk in my_hunks if not any(_overlap(hunk, other) for other in their_hunks)]
    # Applied to the owner's text, last first, so that their line ends stay as they saved them.
    merged = [f"{line}\n" for line in owners.removesuffix("\n").split("\n")] if owners else []
    if merged and not owners.endswith("\n"):
        merged[-1] = merged[-1].removesuffix("\n") + newline
    for start, end, lines in reversed(kept):
        shift = sum(len(new) - (last - first) for first, last, new in their_hunks if last <= start)
        merged[start + shift : end + shift] = [line + newline for line in lines]
    text = "".join(merged)
    return text if owners.endswith("\n") else text.removesuffix(newline), len(kept) < len(my_hunks)


def reverse(before: str, after: str, current: str) -> tuple[str, list[str]]:
    """Take the change from `before` to `after` out of `current`, and name the parts that stay as they changed again.

    Raises BadInputError if a frontmatter does not parse.
    """
    if current == after:
        return before, []
    old, new, now = Document(before), Document(after), Document(current)
    head, kept = _reverse_head(old, new, now)
    body, overlapped = merge(new.body, _with_heading_in_use(old, new, now), now.body)
    return head + body, [*kept, "its text"] if overlapped else kept


def _lines(text: str) -> list[str]:
    """Split a text into lines without their ends, which editors change unasked."""
    return [line.removesuffix("\r") for line in text.removesuffix("\n").split("\n")] if text else []


def _hunks(old: list[str], new: list[str]) -> list[_Hunk]:
    hunks: list[_Hunk] = []
    for tag, start, end, first, last in SequenceMatcher(None, old, new).get_opcodes():
        if tag == "replace" and end - start == last - first:
            # Line for line, so that two neighbouring keys changed by different sides do not collide.
            hunks += [(start + n, start + n + 1, [line]) for n, line in enumerate(new[first:last])]
        elif tag != "equal":
            hunks.append((start, end, new[first:last]))
    return hunks


def _includes(theirs: _Hunk, ours: _Hunk) -> bool:
    """Whether their change holds ours. After a crash they may have built on a text not known to be published."""
    remaining = iter(theirs[2])
    return theirs == ours or (theirs[:2] == ours[:2] and bool(ours[2]) and all(line in remaining for line in ours[2]))


def _overlap(ours: _Hunk, theirs: _Hunk) -> bool:
    both_begin_the_file = ours[:2] == theirs[:2] == (0, 0)
    return both_begin_the_file or (ours[0] < theirs[1] and theirs[0] < ours[1])


def _reverse_head(old: Document, new: Document, now: Document) -> tuple[str, list[str]]:
    """Reverse the frontmatter by keys, as a line means something else without its neighbour. Lines keep spelling."""
    was, became, has = old.fields, new.fields, now.fields
    wanted, kept = dict(has), []
    for name in (name for name in was | became if was.get(name) != became.get(name)):
        first, second, third = (fields.get(name) for fields in (was, became, has))
        if third in (first, second):
            wanted[name] = first
        elif isinstance(second, list) and isinstance(third, list) and isinstance(first, list | None):
            added = [item for item in second if item not in (first or [])]
            taken = [item for item in first or [] if item not in second and item not in third]
            wanted[name] = [item for item in third if item not in added] + taken
        else:
            kept.append(f"`{name}`")
    by_lines = Document(merge(_head(new), _head(old), _head(now))[0])
    if _says(by_lines, wanted):
        return by_lines.text, kept
    return _head(now.with_fields({name: value for name, value in wanted.items() if value != has.get(name)})), kept


def _head(document: Document) -> str:
    return document.text[: document.body_start]


def _says(head: Document, wanted: dict[str, object]) -> bool:
    try:
        fields = head.fields
    except BadInputError:
        return False
    return not head.body and all(fields.get(name) == wanted.get(name) for name in fields | wanted)


def _with_heading_in_use(old: Document, new: Document, now: Document) -> str:
    """Return the old body, and the heading that was appended to it if later lines now stand under that."""
    added = (block for block in new.blocks if block.start >= new.body_start + len(old.body) and block.raw.strip())
    first = next(added, None)
    if first and first.level and new.body.startswith(old.body):
        bullets_now, bullets_then = ({item.text for item in version.bullets(first.text)} for version in (now, new))
        if bullets_now - bullets_then:
            return new.text[new.body_start : first.end] + new.newline * 2
    return old.body
