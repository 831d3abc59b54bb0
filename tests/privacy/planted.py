"""Reads a file of planted secrets."""

import re
from pathlib import Path

from pulse.language.privacy.secrets import Secrets

MARKED = re.compile("⟦(.*?)⟧", re.DOTALL)
TABLE = Path(__file__).with_suffix(".txt")


def cases(path=TABLE):
    lines = path.read_text(encoding="utf-8").splitlines()
    return [line.replace("¶", "\n") for line in lines if line and not line.startswith("#")]


def remarked(case):
    """Return a case with the marks around what Pulse finds, in place of its own."""
    texts = MARKED.sub(r"\1", case).split("‖")
    secrets = Secrets(texts)
    return "‖".join(secrets.replaced(index, "⟦{}⟧".format) for index in range(len(texts)))
