"""Duplicates, hubs, quotations, filing and clusters, with the embedded model."""

import re

import pytest

from tests.tend.vaults import GUIDE, OTHERS, ai, fill, tend

WALK = "A short walk after a meal lowers blood sugar."
STROLL = "Blood sugar drops when you take a brief stroll after eating."
RECIPES = {
    "Kitchen/Focaccia.md": "Wet dough, lots of olive oil, and twenty minutes in a hot oven.",
    "Kitchen/Baguette.md": "Shape the dough, slash it, and bake it with steam until the crust is dark.",
    "Kitchen/Brioche.md": "Knead butter and eggs into the dough, let it rise, and bake it golden.",
}
BICYCLES = {
    "notes/Chain.md": "Wipe a bicycle chain after rain, and oil it link by link.",
    "notes/Tyres.md": "Pump up the bicycle tyres every month, so that they get fewer punctures.",
    "notes/Brakes.md": "Replace the brake pads of a bicycle before they scrape the rim.",
}


def knowledge(sam, notes):
    return tend(fill(sam, OTHERS | notes), "knowledge")


def suggestions(sam):
    return sam.read("meta/Suggestions.md") if (sam.vault / "meta/Suggestions.md").exists() else ""


def clusters(sam):
    lines = re.findall(r"^- \*\*(.*)\*\*: (.*)", sam.read("meta/Knowledge map.md"), re.MULTILINE)
    return {name: set(re.findall(r"\[\[(.*?)\]\]", links)) for name, links in lines}


def test_a_reworded_duplicate_is_suggested_and_notes_that_differ_in_a_particular_are_not(sam):
    pairs = {
        "Walk": (WALK, STROLL),
        "Loaf": ("Bake the loaf for 40 minutes in a hot oven.", "The loaf needs 25 minutes in a hot oven."),
        "Key": ("The spare key is with Ana next door.", "Our neighbour Bruno has the spare key."),
        "Rent": ("Marta pays the rent for the studio.", "Jonas pays the rent for the studio."),
        "Frost": ("Basilikum verträgt leichten Frost.", "Basilikum verträgt keinen leichten Frost."),
        "Bins": ("The bins are collected on Tuesday.", "They pick up the bins every Friday."),
        "Script": ("Кофе после обеда мешает спать ночью.", "Цепь надо смазывать после сильного дождя."),
    }
    notes = {
        f"notes/{name} {side}.md": ai(text) for name in pairs for side, text in zip("xy", pairs[name], strict=True)
    }
    report = knowledge(sam, notes)
    assert re.findall(r"- (.*) seem to say the same", suggestions(sam)) == ["[[Walk x]] and [[Walk y]]"]
    assert "[[Frost x]] and [[Frost y]] may disagree" in suggestions(sam) and "Merged" not in report["done"]


def test_copies_whose_titles_have_other_numbers_are_not_merged(sam):
    assert "Merged" not in knowledge(sam, {f"notes/Week {n}.md": ai(WALK) for n in (11, 12)})["done"]


@pytest.mark.parametrize(
    ("hub", "becomes", "is_suggested"),
    [
        (ai(f"Mine.\n\n{WALK}", "hub"), "Mine.\n\n![[Walking]]\n", False),
        (ai(f"![[Walking]]\n\n{WALK}", "hub"), "---\n![[Walking]]\n", False),
        (ai("Going for a short walk after a meal lowers your blood sugar.", "hub"), "![[Walking]]\n%% Going", False),
        (f"---\ntags: [moc]\n---\n{STROLL}\n", STROLL, True),
        (f"---\ntype: hub\n---\n{WALK}\n", WALK, True),
        (ai(f"{WALK} My dog likes it too.", "hub"), "dog likes it too.\n", False),
        (ai("A walk of 15 minutes after a meal lowers blood sugar.", "hub"), "sugar.\n", False),
        (ai("A short walk after a meal does not lower blood sugar.", "hub"), "sugar.\n", False),
    ],
)
def test_a_hub_embeds_only_what_it_repeats_and_only_if_it_is_pulses(sam, hub, becomes, is_suggested):
    knowledge(sam, {"notes/Walking.md": WALK, "notes/Body.md": hub})
    assert becomes in sam.read("notes/Body.md")
    assert ("[[Body]] repeats [[Walking]]" in suggestions(sam)) == is_suggested


@pytest.mark.parametrize(
    ("quotation", "linked"),
    [
        ("> Ask Ada Byron.\n> — Mary Shelley, in a letter", "> Ask Ada Byron.\n> — [[Mary Shelley]], in a letter"),
        ("> Beware. -- M. Shelley", "> Beware. -- [[Mary Shelley|M. Shelley]]"),
        ("> Beware.\n\n— Shelley", "— [[Mary Shelley|Shelley]]"),
        ("> [!quote] Mary Shelley\n> Beware.", "> [!quote] [[Mary Shelley]]\n"),
        ("“Beware.” — Shelley (1818)", "— [[Mary Shelley|Shelley]] (1818)"),
        ("> Beware.\n> — Percy Shelley", "> — Percy Shelley\n"),
        ("> Beware.\n> — P. Shelley", "> — P. Shelley\n"),
    ],
)
def test_a_quotation_links_to_its_authors_note(sam, quotation, linked):
    people = {"people/Mary Shelley.md": "A novelist.", "people/Ada Byron.md": "A mathematician."}
    knowledge(sam, people | {"notes/Fear.md": ai(quotation), "notes/Mine.md": quotation})
    assert linked in sam.read("notes/Fear.md") and sam.read("notes/Mine.md") == quotation
    assert ("[[Mine]] mentions [[Mary Shelley]]" in suggestions(sam)) == ("[[" in linked)


def test_an_item_is_filed_by_a_folders_description_or_by_what_it_holds(sam):
    items = {
        "inbox/Lisbon.md": "Stay in Alfama, take the tram early, and go to Sintra by train for a day.",
        "inbox/Stamppot.md": "Kook de aardappelen met de boerenkool en stamp ze met boter en melk.",
        "inbox/Spokes.md": "A wobbling bike wheel is trued by tightening its spokes.",
        "inbox/Fugue.md": "Each voice enters with the subject while the others weave around it.",
    }
    shed = {path.replace("notes/", "Shed/"): text for path, text in BICYCLES.items()}
    report = tend(fill(sam, {"AGENTS.md": f"{GUIDE}| Odds and ends | `Shed/` |\n", **shed, **items}), "inbox")
    assert set(report["done"]["Filed"]) == {"Travel/Lisbon", "Kitchen/Stamppot", "Shed/Spokes", "notes/Fugue"}
    assert "[[Tyres]]" in sam.read("Shed/Spokes.md") and "related" not in sam.read("notes/Fugue.md")


def test_notes_in_another_script_are_related_by_their_words(sam):
    notes = {"notes/茶.md": "绿茶要用八十度的水冲泡", "notes/车.md": "自行车链条下雨以后需要上油"}
    tend(fill(sam, notes | {"inbox/泡.md": "绿茶要用温水冲泡才好喝"}), "inbox")
    assert re.findall(r"\[\[(.)\]\]", sam.read("notes/泡.md")) == ["茶"]


def test_the_map_names_clusters_which_stay_as_notes_are_added(sam):
    tend(fill(sam, RECIPES | BICYCLES), "knowledge")
    before = clusters(sam)
    assert sorted(map(sorted, before.values())) == [["Baguette", "Brioche", "Focaccia"], ["Brakes", "Chain", "Tyres"]]
    [cycling] = [name for name in before if "bicycle" in name.lower()]
    tend(fill(sam, {"notes/Spokes.md": "A wobbling bike wheel is trued by tightening its spokes."}), "knowledge")
    assert clusters(sam) == before | {cycling: before[cycling] | {"Spokes"}}


def test_german_nouns_are_not_taken_for_names(sam):
    one, other = (
        "Kleine Commits machen die Fehlersuche leichter.",
        "Mit kleinen Commits lassen sich Fehler leichter finden.",
    )
    knowledge(sam, {"notes/Commits.md": one, "notes/Suche.md": other})
    assert "[[Commits]] and [[Suche]] seem to say the same" in suggestions(sam)


def test_templates_and_notes_without_prose_are_neither_compared_nor_clustered(sam):
    frame = "## Trips\n\n![[Owls]]\n\n- Best time to go:\n\n```dataview\nlist from #trips by day\n```\n"
    prompt = "Write here what you saw and whom you met."
    notes = {f"Places/{name}.md": frame for name in ("Kyoto", "Osaka")}
    notes |= {f"Places/{name}.md": prompt for name in ("Ghent", "Bruges")}
    notes |= {"Work/_Templates/Visit.md": prompt, "Work/_Templates/City.md": f"{frame}![[Gone.png]]"}
    tend(fill(sam, OTHERS | notes | {"Work/Daily/2026-02-01.md": "Rain.", "README.md": "Mine."}))
    assert not clusters(sam) and "same" not in suggestions(sam)
    assert "- At the top of the vault: 1 note" in sam.read("meta/Knowledge map.md")
    assert not re.search("Visit|City|README|2026-02-01", sam.read("meta/Vault health.md"))
