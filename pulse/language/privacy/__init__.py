"""What may be kept or passed on of someone's words: nothing that is an address, a number, a link or a secret.

`shapes` finds what is private by its form, and `named` what a cue word gives away. `secrets` applies both to a whole
conversation, and `veil` to what a language model is sent.
"""

from canon.text import one_line

MAX_CLAIM_CHARS = 100
MAX_FACT_CHARS = 150
HIDDEN = "…"


def claim_line(text: str, limit: int = MAX_CLAIM_CHARS) -> str:
    """Return a text as one short line, with all that it shows to be private hidden."""
    from pulse.language.privacy.secrets import masked  # An idle wake must not compile its patterns.

    # Where a secret is hidden already, the next word is not its cue's value.
    line = one_line(f" {HIDDEN}".join(map(masked, text[: 10 * limit].split(f" {HIDDEN}"))))
    return line if len(line) <= limit else line[:limit].rsplit(" ", 1)[0][: limit - 1] + HIDDEN


def person_name(name: str) -> str | None:
    """Return a display name as it may be stored, or None if it is only an address or a number."""
    line = one_line(name)
    # A plain name holds no number or address, and "Pin" and "Tan" are names too.
    if len(line) > 60 or not all(char.isalpha() or char in " -'’" for char in line):
        line = claim_line(name, 60).replace(HIDDEN, "")
    line = line.strip(" <>()\"'-,")
    return line if any(char.isalpha() for char in line) else None
