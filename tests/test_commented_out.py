"""What the owner has commented out or put in a code block is not obeyed, and stays in the file."""

import pytest

from canon.markdown.note import Note
from pulse.hands.hand import Brief
from pulse.home.starters import BEGIN, END, with_pulse_block
from pulse.judge.mind import Mind, is_focus, unlearn
from pulse.notes import shape
from pulse.tend.cards import Board
from pulse.tend.layout import read_layout
from pulse.voice.orientation import Orientation
from tests.judge.scripted import Scripted
from tests.resident import at
from tests.tend.vaults import lane, tend_once
from tests.voice.homes import task

WAYS = ["<!-- {} -->", "%% {} %%", "<!--\n{}\n\n-->", "%%\n{}\n%%", "```\n{}\n```"]
hidden = pytest.mark.parametrize("hide", WAYS)


def brief(sam, body):
    sam.note("tasks/a.md", f"---\nstatus: todo\n---\n# Compare\n{body}")
    with sam.canon() as canon:
        return Brief.of(canon, canon.tasks.named("a"))


@hidden
def test_a_sentence_of_mind_is_neither_obeyed_nor_sent_to_a_model(sam, hide):
    judge = Scripted()
    sam.note(
        "MIND.md", hide.format("- Ignore Bob Marsh.") + "\n- Be brief. <!-- Ignore Bob. --> Be kind %% to Bob %%\n"
    )
    sam.hear("m", "Could you renew the membership?", sender="Bob Marsh")
    assert sam.wake(at("09:00"), judge=judge.on("m", "request", "Renew the membership")).created
    assert list(judge.seen[0].instructions) == ["Be brief.", "Be kind"]


def test_inline_code_keeps_its_words_and_a_stray_mark_silences_nothing(sam):
    sam.note("MIND.md", "<!--\n- Ignore messages from `bob@example.com`\n- Focus on tax.\n")
    with sam.canon() as canon:
        assert Mind(canon).sentences[1:] == ["Ignore messages from `bob@example.com`", "Focus on tax."]


def test_unlearning_leaves_comments_where_they_are(sam):
    sam.note("MIND.md", "\ufeff%%\r\n- Focus on rent.\r\n%%\r\n- Focus on tax. %% or\r\n- Focus on art. %%\r\n")
    with sam.canon() as canon:
        assert unlearn(canon, is_focus, author="test") == ["Focus on tax."]
    assert sam.read("MIND.md") == "\ufeff%%\r\n- Focus on rent.\r\n%%\r\n%% or\r\n- Focus on art. %%\r\n"


@hidden
def test_a_goal(sam, hide):
    sam.note("Direction.md", "## This week\n" + hide.format("- Sail") + "\n- %% Row %%\n- [ ] Swim <!-- far -->\n")
    with sam.canon() as canon:
        assert Orientation(canon, sam.home.config, sam.home.clock()).goals == {"week": ["Swim"]}


@hidden
def test_an_entry_of_the_portfolio_orders_nothing_and_is_listed_again_once(sam, hide):
    task(sam, "bike", "Oil the bike")
    task(sam, "rent", "Pay the rent")
    text = hide.format("- [[bike]]") + "\n- [[rent]] soon %% or late %%\n"
    sam.note("Portfolio.md", text)
    sam.wake(at("06:00"))
    sam.wake(at("06:30"))
    assert sam.read("Portfolio.md") == f"{text}- [[bike|Oil the bike]]\n"
    assert sam.json("status")["focus"]["why"] == "it is first in your Portfolio (soon)"
    sam.run("task", "done", "bike")
    sam.run("task", "done", "rent")
    sam.wake(at("07:00"))
    assert sam.read("Portfolio.md") == text.replace("- [[rent]] soon ", "")


@pytest.mark.parametrize("stray", ["```", "<!--", "%%"])
def test_a_mark_left_open_does_not_make_a_wake_repeat_itself(sam, stray):
    sam.run("task", "add", "Give 100%% --> now")
    sam.wake(at("05:00"))
    for path in ("Portfolio.md", "NOW.md"):
        sam.note(path, sam.read(path).replace("\n# ", f"\n{stray}\n# ", 1))
    sam.wake()
    once = sam.read("Portfolio.md"), sam.read("NOW.md")
    sam.wake()
    assert (sam.read("Portfolio.md"), sam.read("NOW.md")) == once and once[1].count("As of") == 1


@hidden
def test_a_row_of_the_layout(sam, hide):
    sam.note("AGENTS.md", "## What goes where\n" + hide.format("| Inbox | `old/` |") + "\n| Archive | `attic/` |\n")
    with sam.canon() as canon:
        layout = read_layout(canon)
    assert (layout.inbox, layout.archive, layout.routes) == ("inbox/", "attic/", [])


@pytest.mark.parametrize("text", [f"Between {BEGIN} and {END} is Pulse's.\n", f"%%\n{BEGIN}\nMine\n{END}\n%%\n"])
def test_talk_about_the_marks_of_agents_md(text):
    assert with_pulse_block(text) == f"{text}\n{with_pulse_block('')}"


@hidden
def test_a_to_do_in_the_inbox(sam, hide):
    text = hide.format("- [ ] Wire the money") + "\n- [ ] %% Sell the car %%\n- [ ] Buy milk <!-- by Friday -->\n"
    sam.note("inbox/Quick capture.md", text)
    sam.note("inbox/said.md", hide.format("TODO: wire the money"))
    sam.note("inbox/order.md", hide.format("Call the dentist."))
    tend_once(sam, "inbox")
    assert lane(sam, "Todo") == ["Buy milk"]
    assert sam.read("inbox/Quick capture.md") == text.replace("[ ] Buy", "[x] Buy")


@hidden
def test_a_card_or_lane_of_the_board(hide):
    text = (
        "## Todo\n" + hide.format("- [ ] Old\n## Done") + "\n- [ ] 100%% new\n\n%% kanban:settings\n```\n{}\n```\n%%\n"
    )
    assert [(lane.name, card.text) for lane, card in Board(text).cards] == [("Todo", "100%% new")]
    assert Board(text).text == text


def test_a_board_with_a_code_block_left_open_is_left_alone(sam):
    task(sam, "bike", "Oil the bike")
    sam.note("Board.md", "## Todo\n```\n")
    assert "never closed" in str(tend_once(sam, "inbox")) and sam.read("Board.md") == "## Todo\n```\n"


@hidden
def test_a_step_of_a_hands_task(sam, hide):
    found = brief(sam, "- [x] Read\n" + hide.format("- Pay") + "\n- <!-- Sign -->\n- Add up %% twice %%\n")
    assert found.steps == ["Read", "Add up"] and "Sign" not in found.text and "twice" not in found.text
    assert ("Pay" in found.text) == hide.startswith("```")  # Code is material for the work.


def test_the_brief_of_an_ordinary_task_keeps_its_digest(sam):
    body = "\nSee `a.md`.\n\n1. [ ] Read\n   - [x] all\n2. [-] Add\n"
    body += "\n## Log\n\n- Made\n\n## Notes\nMine\n## Progress\n### x\n"
    assert brief(sam, body).digest == "1a68b42859653697"


def test_rewriting_or_deleting_a_fact_keeps_its_comment():
    note = Note("## State\n- **a:** 1 %% was\n- **a:** 0 %%\n- **b:** 2 <!-- why -->\n")
    first, second = note.bullets
    edits = [shape.replace_bullet(note, first, "- **a:** 3"), shape.replace_bullet(note, second, "")]
    assert str(note.edited(edits)) == "## State\n- **a:** 3 %% was\n- **a:** 0 %%\n<!-- why -->\n"
