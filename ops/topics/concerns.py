"""Reads the written concerns."""

import re
from pathlib import Path


def written_concerns() -> list[list[str]]:
    """Return the lines of each."""
    texts = (path.read_text(encoding="utf-8") for path in sorted(Path(__file__).parent.glob("concerns/*.txt")))
    blocks = (block.strip() for text in texts for block in re.split(r"\n\s*\n|\n--\n", text))
    return [block.splitlines() for block in blocks if block]
