from datetime import date

import pytest

from canon.markdown.note import Note
from pulse.voice.people import follow_ups, worth_knowing
from tests.resident import LEASE, at

ANA, TITLE = "people/Ana Silva.md", "Send Ana the signed lease"


def state(sam, path=ANA):
    return {key: (bullet.value, *bullet.sources) for key, bullet in Note(sam.read(path)).state.items()}


def notes(sam):
    return sorted(path.name for path in sam.vault.glob("[pP]eople/*"))


def entity(sam, path, kind="person", src="tg://1/2", **facts):
    bullets = "".join(f"- **{key}:** {value} · src: `{src}` · 2026-02-01\n" for key, value in facts.items())
    cached = "".join(f"{key}: {value}\n" for key, value in facts.items() if key in ("follow_up", "last_contact"))
    sam.note(path, f"---\ntype: {kind}\n{cached}---\n\n## State\n\n{bullets}\n## Log\n")


def asks(sam, judge, id="m", title=TITLE, **more):
    sam.hear(id, f"Could you {title}?", **more)
    judge.on(id, "request", title)


def test_a_task_has_one_entry_that_later_messages_extend_and_chat_only_moves_the_contact(sam, judge):
    sam.hear("m", LEASE, thread="t")
    sam.hear("fyi", "The car park is closed.", sender="Bob Marsh")
    first = sam.wake(at("09:00"), judge=judge.on("m", "request", TITLE))
    sam.hear("got", "Got the lease, thanks.", at("09:00", 3), thread="t")
    sam.hear("chat", "Lovely weather.", at("09:00", 4))
    second = sam.wake(at("10:00", 4), judge=judge.on("got", "received", "the lease"))
    [entry] = Note(sam.read(ANA)).entries
    assert entry.sources == ("jsonl://feed/m", "jsonl://feed/got")
    assert entry.summary == f"Ana Silva asked: [[{first.created[0]}|{TITLE}]]. 2026-03-03: Ana Silva confirmed it."
    assert state(sam) == {"last_contact": ("2026-03-04", "jsonl://feed/chat")} and notes(sam) == ["Ana Silva.md"]
    sam.run("notes", "lint", "--fail-on", "any")
    assert all(sam.json("replay", account.id)["identical"] for account in (first, second))


def test_contact_rolls_a_stale_follow_up_and_a_mention_is_logged_in_the_same_commit(sam, judge):
    entity(sam, "People/Ana Silva.md", last_contact="2026-02-01", follow_up="2026-02-20")
    entity(sam, "Deals/Atlas.md", "deal")
    sam.hear("m", "I will send you the Atlas contract.")
    asks(sam, judge, "b", "Review the budget", sender="Bob Marsh")
    sam.wake(at("09:00"), judge=judge.on("m", "wait", "Send the Atlas contract"))
    assert (
        "\nfollow_up: 2026-03-09\n" in sam.read("People/Ana Silva.md") and (sam.vault / "People/Bob Marsh.md").exists()
    )
    assert Note(sam.read("Deals/Atlas.md")).entries[0].mentions == ["Ana Silva"]
    assert len(sam.json("history", "People/Ana Silva.md")) == len(sam.json("history", "Deals/Atlas.md")) == 2
    sam.run("notes", "lint", "--fail-on", "any")


def test_a_handle_tells_namesakes_apart_and_makes_a_second_name_an_alias(sam, judge):
    asks(sam, judge, sender="Ana Silva <ana@a.example>")
    asks(sam, judge, "other", "Review the budget", sender="Ana Silva <silva@b.example>")
    asks(sam, judge, "married", "Book the venue", sender="Ana Peeters <ana@a.example>")
    asks(sam, judge, "odd", "Water the ferns", sender="../[[B]]ob: #1/x")
    sam.wake(at("09:00"), judge=judge)
    assert notes(sam) == ["Ana Silva (new address).md", "Ana Silva.md", "B.md"]
    assert Note(sam.read(ANA)).document.fields["aliases"] == ["Ana Peeters"] and "venue" in sam.read(ANA)
    assert "budget" not in sam.read(ANA) and "example" not in sam.read(ANA)
    (sam.vault / ANA).rename(sam.vault / "people/Landlady.md")
    sam.hear("hi", "Hello!", at("09:00", 3), sender="Ana Peeters <ana@a.example>")
    sam.wake(at("10:00", 3), judge=judge)
    assert state(sam, "people/Landlady.md")["last_contact"][0] == "2026-03-03"


@pytest.mark.parametrize("head", ["", "---\ntags: [friend]\n---\n"])
def test_the_owners_plain_note_is_adopted_and_that_replays(sam, judge, head):
    sam.note(ANA, f"{head}# Ana Silva\n\nMy friend.\n")
    asks(sam, judge)
    account = sam.wake(at("09:00"), judge=judge)
    assert "My friend." in sam.read(ANA) and [problem["path"] for problem in sam.json("notes", "lint")] == [ANA]
    assert sam.json("replay", account.id)["identical"]


def test_a_note_of_the_owners_own_type_replays(sam, judge):
    sam.run("config", "set", "notes.types", "contact")
    entity(sam, "crm/Ana Silva.md", "contact")
    entity(sam, "crm/Bo.md", "contact", follow_up="2026-02-20")
    asks(sam, judge)
    account = sam.wake(at("09:00"), judge=judge)
    assert "last_contact" in state(sam, "crm/Ana Silva.md") and "Bo (" in sam.said("morning")[0]
    assert sam.json("replay", account.id)["identical"]


def test_a_second_contact_of_the_day_still_rolls(sam, judge):
    entity(sam, ANA, last_contact="2026-03-02", follow_up="2026-02-20")
    sam.hear("chat", "Lovely weather.")
    sam.wake(at("09:00"), judge=judge)
    assert state(sam)["follow_up"][0] == "2026-03-09"


def test_a_broken_note_is_left_alone_and_costs_no_task(sam, judge):
    sam.note(ANA, "---\ntype: [\n---\n")
    asks(sam, judge)
    assert sam.wake(at("09:00"), judge=judge).created and sam.read(ANA) == "---\ntype: [\n---\n"


def test_a_change_replaces_a_fact_and_a_contradiction_stands_beside_it(sam, judge):
    entity(sam, ANA, city="Ghent", role="Architect at Acme")
    for id, title in {"a": "Lives in Porto", "b": "Promoted to partner"}.items():
        sam.hear(id, title)
        judge.on(id, "fact", title)
    sam.wake(at("09:00"), judge=judge)
    facts = state(sam)
    assert (facts["city"][0], facts["city_disputed"]) == ("Ghent", ("Lives in Porto", "jsonl://feed/a"))
    assert facts["role"] == ("Promoted to partner", "jsonl://feed/b")
    with sam.canon() as canon:
        assert worth_knowing(canon, "ana silva") == "unclear whether “Ghent” or “Lives in Porto”"
        assert worth_knowing(canon, "Bob Marsh") is None


def test_the_embedded_judge_keeps_notes_too(sam):
    entity(sam, ANA, dinner="Thursday 19:00 (tentative)", blocker="Visa is stuck", trip="Lisbon in May (confirmed)")
    entity(sam, "Atlas.md", "deal", people="[[Ana Silva]]", demo_tentative="Friday demo")
    sam.hear("news", "Hi Sam, I'm on parental leave until June, so no rush.")
    sam.hear("stranger", "FYI I have moved to Berlin.", sender="Bob Marsh")
    talks = {
        "yes": ("Are we still on for dinner Thursday?", "yep 👍"),
        "deal": ("Is the demo still on Friday?", "Yes"),
        "cheer": ("The visa came through!", "YAY finally!! 🎉"),
        "doubt": ("Looking forward to it.", "Is Lisbon in May still on?"),
    }
    for id, (mine, theirs) in talks.items():
        sam.write(f"to-{id}", mine, at("08:00"), thread=id, medium="chat")
        sam.hear(id, theirs, thread=id, medium="chat")
    account = sam.wake(at("09:00"))
    facts = state(sam)
    assert facts["away"] == ("until about 2026-06-01 — On parental leave until June", "jsonl://feed/news")
    assert notes(sam) == ["Ana Silva.md"]
    assert facts["dinner"] == ("Thursday 19:00 (confirmed)", "jsonl://feed/yes")
    assert facts["blocker"] == ("resolved — Visa is stuck", "jsonl://feed/cheer")
    assert facts["trip"] == ("Lisbon in May (confirmed)", "tg://1/2")
    assert state(sam, "Atlas.md")["demo_confirmed"] == ("Friday demo (confirmed)", "jsonl://feed/deal")
    assert sam.json("replay", account.id)["identical"]
    sam.run("notes", "lint", "--fail-on", "any")


@pytest.mark.parametrize("asked", ["dinner Friday", "dinner Thursday cancelled", "lunch Thursday", "lunch", "the gym"])
def test_a_yes_to_something_else_confirms_nothing(sam, judge, asked):
    entity(sam, ANA, dinner="Thursday (tentative)")
    sam.write("q", f"{asked}?", at("08:00"), thread="t")
    sam.hear("yes", "yes", thread="t")
    sam.wake(at("09:00"), judge=judge.on("yes", "confirmed", asked, answers="q"))
    assert state(sam)["dinner"][0] == "Thursday (tentative)"


def test_briefs_get_due_follow_ups_and_silences_but_not_everyone_who_once_asked(sam, judge):
    entity(sam, "Atlas.md", "deal", follow_up="2026-03-18", next_action="Send terms")
    entity(sam, "Lost.md", "deal", follow_up="2026-01-01", stage="lost")
    entity(sam, "Cold.md", last_contact="2026-03-01")
    asks(sam, judge)
    sam.wake(at("09:00"), judge=judge)
    with sam.canon() as canon:
        lines = follow_ups(canon, sam.home.config, date(2026, 3, 20), 5)
        assert lines == ["Atlas (was due Wed 18 Mar: Send terms)", "Cold (no contact for 19 days)"]
        assert follow_ups(canon, sam.home.config, date(2026, 3, 20), 1) == lines[:1]
