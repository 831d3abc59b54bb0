import pytest

from canon.kinds import current_values
from canon.markdown.note import Note, without_remark
from pulse.notes.groom import GroomContext, groomed
from pulse.notes.lint import lint
from pulse.notes.writer import abridged_for, with_payload
from tests.notes.samples import TODAY, entity, entry, fact, payload

CONTEXT = GroomContext("Mira.md", TODAY)


def drifted(key, held, cached, log=""):
    return entity("deal", log=log, **{key: held}).replace(f"\n{key}: {held}\n", f"\n{key}: {cached}\n")


def touching(day, summary, key, src="tg://1/2"):
    return entry(day, summary, src, f"- **facts-touched:** {key}\n")


@pytest.mark.parametrize("dash", ["-", "--", "–", "—", "−", "‒", "―"])
def test_a_remark_follows_any_spaced_dash(dash):
    assert without_remark(f"2026-04-13 to 2026-04-24\xa0{dash} on holiday — again") == "2026-04-13 to 2026-04-24"
    assert without_remark(f"Read [[Atlas {dash} Q3]] {dash} soon") == f"Read [[Atlas {dash} Q3]]"


@pytest.mark.parametrize("held", ["3-trial - with their lawyer", "`3-trial`", "3-Trial", "`3-TRIAL` – soon"])
def test_a_remark_backticks_or_case_is_no_drift_to_lint_groom_or_the_writer(held):
    text = drifted("stage", held, "3-trial")
    assert not lint(text, today=TODAY) and not groomed(text, CONTEXT).repairs
    assert "\nstage: 3-trial\n" in with_payload(text, payload(), path="Mira.md")


def test_a_new_remark_takes_the_old_one_out_of_the_frontmatter():
    text = with_payload(
        entity(next_action="Call - on rent"), payload(fact("next_action", "Call - on tax")), path="A.md"
    )
    assert "\nnext_action: Call\n" in text


@pytest.mark.parametrize(
    ("key", "held", "cached", "log", "holds"),
    [
        ("last_contact", "2026-02-09", "2026-02-28", entry("2026-02-28", "Called."), "2026-02-28"),
        ("last_contact", "2026-02-09", "2026-02-28", touching("2026-02-24", "Called.", "last_contact"), "2026-02-24"),
        ("last_contact", "2026-02-09", "2026-02-28", touching("2026-03-01", "Called.", "last_contact"), "2026-03-01"),
        ("last_contact", "2026-02-09", "2026-02-28", entry("2026-02-28", "Rolled.", "executor://2026-02-28"), None),
        ("last_contact", "2026-02-09", "2026-02-28", "", None),
        ("last_contact", "2026-02-09", "2026-02-01", entry("2026-02-01", "Called."), None),
        ("stage", "3-demo", "4-quote", touching("2026-02-25", "Sent the offer.", "stage"), "4-quote"),
        ("stage", "3-demo", "4-quote", entry("2026-02-25", "Now at `4-Quote`."), "4-quote"),
        ("stage", "3-demo", "4-quote", touching("2026-02-25", "Back to 3-demo.", "stage"), None),
        ("stage", "3-demo", "4-quote", touching("2026-02-15", "Now at 4-quote.", "stage"), None),
        ("stage", "3-demo", "4-quote", entry("2026-02-25", "Chatted."), None),
        ("follow_up", "2026-03-05", "2026-03-20", entry("2026-02-25", "Ask on 20 March 2026."), "2026-03-20"),
    ],
)
def test_state_wins_unless_a_newer_entry_backs_the_frontmatter(key, held, cached, log, holds):
    text = drifted(key, held, cached, log)
    assert current_values(Note(text))[key] == (holds or held)
    for note in (groomed(text, CONTEXT).note, Note(with_payload(text, payload(), path="Mira.md"))):
        assert note.state[key].value == note.document.fields[key] == (holds or held)
        assert note.state[key].sources == ("tg://1/2" if holds else "tg://1/1",)


def test_the_backing_entry_of_a_long_note_is_not_folded_away():
    log = "".join(entry("2026-02-28", "Called.", f"tg://2/{number}") for number in range(200))
    text = drifted("last_contact", "2026-02-09", "2026-02-28", log + entry("2026-01-01", "Met."))
    assert current_values(Note(abridged_for(text, [], TODAY, TODAY).text))["last_contact"] == "2026-02-28"
