import pytest

from pulse.tend.stances import contradicted
from tests.tend.vaults import GUIDE, drag, edit, fill, lane, tend

RULES = [
    "Write all notes in English.",
    "Always add tags to every note.",
    "Recipes, cooking, baking: Kitchen/",
    "No more than 3 cards may be in progress.",
    "Write dates as YYYY-MM-DD.",
    "Never schedule meetings in the morning.",
]


@pytest.mark.parametrize(
    ("wish", "rule"),
    [
        ("I prefer my notes in Dutch.", RULES[0]),
        ("Never add tags to my notes.", RULES[1]),
        ("Always file recipes under Food/.", RULES[2]),
        ("Keep at most five cards in progress.", RULES[3]),
        ("I prefer dates as DD/MM/YYYY.", RULES[4]),
        ("I prefer meetings in the morning rather than the afternoon.", RULES[5]),
        ("Never write my notes in Dutch.", None),
        ("Always file invoices under Money/.", None),
        ("Always file cake recipes under Kitchen/Cakes/.", None),
        ("I prefer meetings after lunch.", None),
    ],
)
def test_a_wish_contradicts_a_rule_on_its_subject_that_wants_otherwise(wish, rule):
    assert contradicted(wish, RULES) == rule


def test_a_preference_is_filed_and_raised_once_if_the_guide_says_otherwise(sam):
    guide = f"{GUIDE}\n## Style\n\n- Write all notes\n  in English.\n"
    captures = "- [ ] Always file recipes under Food/\n- [ ] Buy a recipe book\n"
    items = {"inbox/Taal.md": "Schrijf mijn notities altijd in het Nederlands.\n", "inbox/Inbox.md": captures}
    report = tend(fill(sam, {"AGENTS.md": guide, **items}), "inbox")
    assert [path.partition("/")[0] for path in report["done"]["Filed"]] == ["meta", "meta"]
    assert [task["title"] for task in sam.tasks()] == ["Buy a recipe book"] and sam.read("AGENTS.md") == guide
    folder, language = lane(sam, "Blocked")
    assert "Food/" in folder and "Kitchen/" in folder and "“Write all notes in English.” in AGENTS.md" in language
    drag(sam, "Food/", "Done")
    tend(sam, "inbox")
    assert lane(sam, "Blocked") == [language]
    edit(sam, "AGENTS.md", "English", "Dutch")
    tend(sam, "inbox")
    assert lane(sam, "Blocked") == []


@pytest.mark.parametrize(
    "rule",
    [
        "Schrijf alle notities in het Nederlands.",
        "Schreibe alle Notizen auf Deutsch.",
        "Rédige toutes les notes en français.",
        "Escribe todas las notas en español.",
        "Write all notes in Dutch.",
    ],
)
def test_a_wish_for_another_language_is_found_in_any_of_the_five(rule):
    wishes = [
        "Ik wil mijn notities liever in het Engels.",
        "Ich bevorzuge englische Notizen.",
        "J'aimerais que mes notes soient en anglais.",
        "Prefiero mis notas en inglés.",
        "I want my notes in English.",
    ]
    others = ["Ik kijk films liever in het Engels.", "Je préfère lire les romans en anglais."]
    assert [wish for wish in wishes + others if contradicted(wish, [rule])] == wishes
