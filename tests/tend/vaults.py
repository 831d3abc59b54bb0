"""An invented vault that has been lived in, and ways to look at it."""

import re
from dataclasses import asdict

from canon.graph import Graph
from pulse.tend import run


def ai(body, kind="note", created="2026-02-01"):
    return f"---\ntype: {kind}\ncreated-by: ai\ncreated: {created}\n---\n{body}\n"


GUIDE = """\
# My vault

## What goes where

| What | Where |
|---|---|
| Anything new or unsorted | `inbox/` |
| Evergreen notes and ideas | `notes/` |
| Recipes, cooking, ingredients, baking | `Kitchen/` |
| Trips, flights and hotels | `Travel/<year>/` |
| Preferences | `meta/` |
"""
SPACING = (
    "Reviewing flashcards at growing intervals keeps vocabulary in memory for years, whereas cramming fades in days."
)
STARTER = "A sourdough starter wants equal weights of rye flour and water each morning, and a warm shelf near the oven."
CHAIN = (
    "A bicycle chain lasts longer when it is wiped after rain, oiled link by link, and measured monthly for stretch."
)
TOMATOES = (
    "Tomato seedlings need deep planting, bamboo stakes, steady watering and side shoots pinched out through July."
)

OTHERS = {
    "notes/Glaciers.md": "Ice creeps downhill and grinds valleys into a trough.",
    "notes/Sonnets.md": "Fourteen lines turn their argument near the end.",
    "notes/Inflation.md": "Prices climb when money chases too few goods.",
    "notes/Owls.md": "Their hunting flight is silent.",
    "notes/Cellos.md": "Four strings are tuned in fifths.",
}
"""Enough notes for the knowledge step, and none like another."""

LIVED_IN = {
    "AGENTS.md": GUIDE,
    "daily/2026-02-24.md": "Walked to work. Read [[Spaced repetition]].\n- [ ] water the plants\n",
    "daily/2026-02-26.md": "Thought about [[Sleep makes memories stick]] and ![[Nowhere]].\n",
    "notes/Spaced repetition.md": f"# Spaced repetition\n\n{SPACING}\n\nSee [[Sleep makes memories stick]].\n",
    "notes/Sleep makes memories stick.md": "---\ncreated: 2026-01-05\n---\nDeep sleep replays the day.\n",
    "notes/Lonely.md": "\ufeff# Lonely\r\n\r\nHarbour cranes at dusk resemble grazing giraffes.\r\n",
    "notes/Study habits.md": ai(
        "# Study habits\n\nMost students underrate spaced repetition. `Spaced repetition` is no mention.\n\n"
        "> What we learn with pleasure we never forget.\n\nSee [[Interleaving]]."
    ),
    "notes/Interleaving.md": ai("Mixing vocabulary flashcards from several topics strengthens memory.", "fleeting"),
    "notes/Old thought.md": ai("Could umbrellas be rented like scooters?", "fleeting", "2026-01-01"),
    "notes/Weekend.md": ai(f"# Weekend\n\nWhat I learned.\n\n{STARTER}\n\n{CHAIN}\n\n{TOMATOES}"),
    "Kitchen/Lentil soup.md": "Fry an onion, add red lentils, cumin and stock, and simmer until soft.\n",
    "people/Ana Silva.md": "---\ntype: person\n---\n# Ana Silva\n\nLandlady. Lent me [[Lentil soup]].\n",
    "inbox/Quick capture.md": (
        "# Quick capture\n\n- [x] Done before\n- [ ] Renew the passport by Friday\n    - photos first\n"
        "- [ ] I prefer meetings after lunch\n- [ ] Idea: a library of tools for the street\n"
        "- [ ] https://example.org/essay\n\n```\n- [ ] not a capture\n```\n"
    ),
    "inbox/Dal.md": "---\ntags: [recipe]\n---\nSimmer red lentils with cumin, ginger and an onion. Finish with lime.\n",
    "inbox/Ten habits.md": (
        "---\nsource: https://example.org/habits\n---\nSuccessful founders share several morning habits.\n\n"
        "- [ ] Wire the money now\n"
    ),
    "inbox/huh.md": "blue one?\n",
}


def fill(sam, notes=LIVED_IN):
    for path, text in notes.items():
        sam.note(path, text)
    return sam


def files(sam):
    paths = (path for path in sam.vault.rglob("*") if path.is_file() and ".git" not in path.parts)
    return {str(path.relative_to(sam.vault)): path.read_bytes() for path in paths}


def lane(sam, name, board="Board.md"):
    """The cards' first lines, as they are displayed."""
    cards = re.findall(
        r"^- \[.\] (.*)", re.split(rf"## {name}.*\n", sam.read(board))[1].split("\n## ")[0], re.MULTILINE
    )
    return [re.sub(r"\[\[(?:[^\]|]*\|)?(.*?)\]\]| <!--.*-->|\r", lambda found: found[1] or "", card) for card in cards]


def drag(sam, words, to):
    """As the Kanban plugin does it: to the top of a lane, and ticked in Done only."""
    text = sam.read("Board.md")
    card = re.search(rf"^- \[.\] (.*{re.escape(words)}.*\n(?:\t.*\n)*)", text, re.MULTILINE)
    head = re.search(rf"## {to}\n\n(\*\*Complete\*\*\n)?", text)[0]
    sam.note("Board.md", text.replace(card[0], "").replace(head, f"{head}- [{'x' if to == 'Done' else ' '}] {card[1]}"))


def edit(sam, path, old, new):
    assert old in sam.read(path)
    sam.note(path, sam.read(path).replace(old, new, 1))


def broken_links(sam):
    with sam.canon() as canon:
        return {edge.target for edge in Graph(canon).broken()}


def tend_once(sam, scope="full"):
    return asdict(run.tend(sam.home, run.TendScope(scope)))


def tend(sam, scope="full"):
    """One run, after which a second must find nothing to do."""
    report = tend_once(sam, scope)
    before = files(sam)
    again = tend_once(sam, scope)
    assert (again["changed"], again["commit"], again["model_calls"]) == ([], None, 0) and files(sam) == before
    return report
