"""Scores the search by meaning on `cases.txt`: `python -m ops.meaning.score [LEAST_SCORE]...`."""

import sys
from collections import defaultdict
from datetime import UTC, datetime
from pathlib import Path
from unittest import mock

from canon.database import Database
from canon.store import Canon, Change
from canon.vault import ScratchVault
from pulse.meaning import nearest, vectors
from pulse.meaning.search import search
from pulse.notes.index import search as search_words


def main() -> None:
    claims, wanted = _cases()
    canon = Canon(Database(None, lambda: datetime.now(UTC)), ScratchVault())
    notes = [Change(f"{title}.md", 0, _note(title, lines)) for title, lines in claims.items()]
    canon.commit(notes, author="owner", why="put")
    vectors.refresh(canon)
    asked = [query for query in wanted if not search_words(canon, query)]
    for least in map(float, sys.argv[1:] or [nearest.LEAST_SCORE]):
        with mock.patch.object(nearest, "LEAST_SCORE", least):
            found = {query: [hit.text for hit in search(canon, query).hits] for query in asked}
        answerable = [query for query in asked if wanted[query]]
        missed = [query for query in answerable if wanted[query] not in found[query]]
        noisy = [query for query in asked if not wanted[query] and found[query]]
        wrong = sum(text != wanted[query] for query in answerable for text in found[query])
        print(f"from {least}: finds {len(answerable) - len(missed)} of {len(answerable)}, with {wrong} other hits")
        print(f"  answers {len(noisy)} of {len(asked) - len(answerable)} that have no answer: {'; '.join(noisy)}")
        print(f"  misses: {'; '.join(missed)}")


def _cases() -> tuple[dict[str, list[str]], dict[str, str]]:
    """Return the claims by their note's title, and by query the claim that it should find, if any."""
    claims, wanted = defaultdict(list), {}
    for line in Path(__file__).with_name("cases.txt").read_text(encoding="utf-8").splitlines():
        if not line.startswith("#"):
            note, _, queries = line.partition("? ")
            title, _, claim = note.strip().partition(" | ")
            if claim:
                claims[title].append(claim)
            wanted |= dict.fromkeys(queries.split("; "), claim)
    return claims, wanted


def _note(title: str, claims: list[str]) -> str:
    kind = "person" if " " in title else "note"
    return f"---\ntype: {kind}\n---\n# {title}\n\n" + "\n\n".join(claims) + "\n"


if __name__ == "__main__":
    main()
