"""Notes and payloads to try things on, and a maker of messy notes."""

from datetime import date

from hypothesis import strategies as st

from pulse.notes.payload import Payload

TODAY = date(2026, 3, 2)

ATLAS = """---
type: deal   # mine
stage: 4-proposal
---

# Atlas renewal

## State

Prose of the owner's.
- **stage:** 4-proposal · src: `gmail://aa11` · 2026-02-01 · score: 7.0
- **people:** [[Ana Silva]]

## Log

### 2026-02-01 — Proposal sent
- **src:** `gmail://aa11`
- **summary:** Sent.
- **facts-touched:** stage
"""

SAVED_AS = {
    "plain": lambda text: text,
    "bom": lambda text: f"\ufeff{text}",
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "capitals": lambda text: (
        text.replace("## State", "## STATE")
        .replace("## Log", "## log")
        .replace("type: deal", "Type: Deal")
        .replace("stage:", "Stage:")
        .replace("src:", "SRC:")
    ),
    "stars": lambda text: text.replace("\n- ", "\n* ").replace(":**", "**:"),
    "no-break spaces": lambda text: text.replace("## ", "##\xa0").replace(" · ", "\xa0· "),
    "spelled dates": lambda text: text.replace("2026-02-01", "1 Feb 2026"),
    "no last line end": lambda text: text.rstrip("\n"),
}


def fact(key, value="", **more):
    return {"key": key, "value": value, "score": 8, "route": "state_log", **more}


def payload(*facts, **more):
    said = {"date": "2026-03-02", "title": "Offer", "src": "gmail://bb22", "summary": "An offer.", "facts": facts}
    return Payload.model_validate(said | more)


def entry(day, summary, src="tg://1/2", more=""):
    return f"\n### {day} — News\n- **src:** `{src}`\n- **summary:** {summary}\n{more}"


def entity(kind="person", *, log="", extra="", **facts):
    """A sound note, whose facts are of 20 February."""
    cached = (key for key in ("stage", "last_contact", "follow_up", "next_action") if key in facts)
    head = "".join(f"{key}: {facts[key]}\n" for key in cached)
    state = "".join(f"- **{key}:** {value} · src: `tg://1/1` · 2026-02-20\n" for key, value in facts.items())
    return f"---\ntype: {kind}\n{head}---\n\n## State\n\n{state}{extra}\n## Log\n{log}"


_PIECES = [
    *("## State", "## Log", "## History", "## Notes", "# Title", "### Aside", "#### Detail", "", "", "```", "---"),
    *("## 2026-01-20 Trip", "### 2026-01-10 — Call", "### 2026-01-10 — Call", "### 2026-04-01", "#### 2026-02-02"),
    *("Prose {}.", "Prose {}.", "  - nested {}", "- plain {}", "- **budget:** {}", "- **src:** `tg://1/{}`"),
    *("- **stage:** {} · src: `tg://1/2` · 2026-01-10", "<!--\n## Log {}\n-->", "~~~\n## State {}\n~~~", "a\u2028{}"),
]
_HEADS = ["", "---\ntype: deal\n---\n", "---\ntags: [person]\nnext_action: Send deck - then call — soon\n---\n"]


@st.composite
def messy_notes(draw):
    pieces = draw(st.lists(st.sampled_from(_PIECES), max_size=25))
    text = draw(st.sampled_from(_HEADS)) + "Intro\n" + "".join(f"{piece.format(n)}\n" for n, piece in enumerate(pieces))
    return SAVED_AS[draw(st.sampled_from(["plain", "bom", "crlf", "no last line end"]))](text)
