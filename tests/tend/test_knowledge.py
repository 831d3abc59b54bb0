import pytest

from tests.tend.vaults import CHAIN, LIVED_IN, SPACING, STARTER, TOMATOES, ai, broken_links, files, fill, lane, tend

NOTES = {path: text for path, text in LIVED_IN.items() if not path.startswith("inbox/")}
COFFEE = "Coffee after noon {} my deep sleep. I tracked espresso, bedtime and waking for a month."
COMPOST = "Compost needs brown leaves, green clippings, air and a little moisture to heat up."
HUB = "Flashcards reviewed at growing intervals keep vocabulary in memory for years."
PAIRS = {
    "notes/Coffee.md": COFFEE.format("ruins"),
    "notes/Espresso.md": ai(COFFEE.format("never ruins")),
    "notes/Compost.md": ai(COMPOST),
    "notes/Composting.md": ai(f"{COMPOST}\n\nTurn it weekly."),
    "notes/Learning.md": ai(f"[[Spaced repetition]]\n\n{HUB}", "hub"),
}


def knowledge(sam, notes=None):
    return tend(fill(sam, NOTES | (notes or {})), "knowledge")


def sensible(shown):
    if "paragraphs" in shown:
        titles = ("Sourdough starter", "Bicycle chain", "Tomato seedlings")
        return {"atoms": [{"title": title, "paragraphs": [number]} for number, title in enumerate(titles, 1)]}
    if "paragraph" in shown:
        return {"only_repeats": True}
    relation = {"Coffee": "contradiction", "Compost": "duplicates"}.get(shown["first"]["title"], "different")
    return {"relation": relation, "first_sentence": 0, "second_sentence": 0}


def test_without_a_model_what_code_can_do_is_done_and_the_rest_suggested(sam):
    report = knowledge(sam, PAIRS | {"notes/Mine.md": "On spaced repetition.\n\n> A quote.\n"})
    habits, promoted = sam.read("notes/Study habits.md"), sam.read("notes/Interleaving.md")
    assert "underrate [[Spaced repetition|spaced repetition]]. `Spaced repetition` is" in habits
    assert "never forget.\n\n^" in habits and "type: permanent" in promoted and promoted.count("[[") == 2
    assert "[[Interleaving]]" in sam.read("notes/Learning.md")
    for line in (
        "[[Weekend]] seems to hold several",
        "[[Compost]] and [[Composting]] seem to say the same",
        "[[Coffee]] and [[Espresso]] may disagree",
        "[[Mine]] mentions [[Spaced repetition]]",
        "[[Sleep makes memories stick]] could be an evergreen",
        "[[Old thought]] is fleeting, and nothing links",
    ):
        assert line in sam.read("meta/Suggestions.md")
    assert not {"notes/Mine.md", "notes/Spaced repetition.md", "notes/Weekend.md"} & set(report["changed"])
    assert "[[Spaced repetition]], from" in sam.read("meta/Knowledge map.md") and len(lane(sam, "Blocked")) == 2
    assert sam.read("AGENTS.md").startswith(NOTES["AGENTS.md"]) and "pulse:begin" in sam.read("AGENTS.md")


def test_below_five_notes_nothing_is_touched(sam):
    assert tend(fill(sam, dict(list(PAIRS.items())[:4])), "knowledge")["changed"] == []


def test_exact_copies_are_merged_with_no_model_and_not_again_after_an_undo(sam):
    report = knowledge(sam, {"notes/A.md": ai(COMPOST), "notes/B.md": ai(COMPOST), "notes/C.md": "See [[B]]."})
    assert 'superseded_by: "[[B]]"' in sam.read("notes/A.md") and COMPOST in sam.read("notes/A.md")
    sam.run("undo", report["id"])
    sam.run("tend")
    assert "superseded_by" not in sam.read("notes/A.md")


def test_a_model_splits_merges_and_raises_contradictions(sam, model):
    model.answer = sensible
    report = knowledge(sam, PAIRS)
    hub = "What I learned.\n\n![[Sourdough starter]]\n\n![[Bicycle chain]]\n\n![[Tomato seedlings]]\n"
    assert sam.read("notes/Weekend.md").endswith(hub) and f"{CHAIN} ^" in sam.read("notes/Bicycle chain.md")
    assert "Turn it weekly." in sam.read("notes/Compost.md") and "superseded_by" in sam.read("notes/Composting.md")
    assert "“Coffee after noon never ruins my deep sleep.”" in sam.read("notes/Which holds, Coffee or Espresso.md")
    assert f"![[Spaced repetition]]\n%% {HUB} %%" in sam.read("notes/Learning.md")
    assert broken_links(sam) == {"Nowhere"} and "Settle 1 contradiction" in lane(sam, "Blocked")[-1]
    assert f"{report['model_calls']} of 200 requests" in sam.run("status").out


@pytest.mark.parametrize(
    "answer",
    [
        {
            "atoms": [
                {"title": "INVENTED ../../daily/x", "paragraphs": [1]},
                {"title": "[[INVENTED]]", "paragraphs": [3]},
            ]
        },
        {"atoms": [{"title": "Rye", "paragraphs": [1, 2]}, {"title": "Chain", "paragraphs": [2, 99, -1]}]},
        {"relation": "duplicates", "first_sentence": 0, "second_sentence": 0},
        {"relation": "contradiction", "first_sentence": -1, "second_sentence": 10**30},
        {"only_repeats": True, "text": "INVENTED"},
        '<think>{</think> INVENTED {"atoms": ' + "[" * 5000,
    ],
)
def test_a_hostile_model_loses_no_text_and_invents_none(sam, model, answer):
    model.answer = lambda shown: answer
    knowledge(sam, PAIRS)
    after = files(sam)
    everything = b"".join([*map(str.encode, after), *after.values()]).decode()
    assert "INVENTED" not in everything and model.requests
    assert all(everything.count(text) == 1 for text in (STARTER, CHAIN, TOMATOES, SPACING, HUB))
    assert all(
        after[path] == text.encode()
        for path, text in (NOTES | PAIRS).items()
        if "created-by" not in text and "/" in path
    )


def test_half_of_the_days_requests_are_left_to_the_wakes(sam, model):
    sam.run("config", "set", "judge.daily_calls", "4")
    report = knowledge(sam, PAIRS)
    assert len(model.requests) == 2 and "half of today's requests" in report["left"][0]


def test_a_failing_model_is_named_and_its_work_suggested(sam, model):
    model.scenes = {"answer": model.scenes["bad_key"]}
    fill(sam, NOTES)
    assert "The language model failed" in sam.run("tend").err and len(model.requests) == 1
    assert "[[Weekend]] seems to hold several" in sam.read("meta/Suggestions.md")


def test_a_list_in_a_hub_is_not_replaced_by_an_embed(sam):
    knowledge(sam, {"notes/Learning.md": ai(f"[[Spaced repetition]]\n\n+ {SPACING}\n\n{SPACING}", "hub")})
    assert f"+ {SPACING}\n\n![[Spaced repetition]]" in sam.read("notes/Learning.md")
    assert "[[Learning]] repeats" not in sam.read("meta/Suggestions.md")


def test_a_note_that_only_quotes_the_mark_of_an_index_still_links(sam):
    notes = {"notes/Marks.md": "Write `<!-- pulse:index -->`, as in [[Target]].\n", "notes/Target.md": "Words.\n"}
    tend(fill(sam, notes), "health")
    assert not (sam.vault / "meta/Vault health.md").exists()
