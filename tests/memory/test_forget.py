import fcntl
import json
import re
import shutil
import sqlite3
import zlib
from contextlib import closing
from functools import partial

import pytest

from canon.purge import Purge
from canon.store import Change
from canon.vault import Vault
from pulse.errors import PulseError
from pulse.forget import PURGED
from pulse.forget.everywhere import apply, search
from pulse.forget.redactor import MARK, Redactor
from tests.hands.crew import DONE, HOLD, Crew
from tests.resident import Resident, at, files_under

ZOE, LEASE, BUDGET = "Zoë Quaresma", "Send Zoë the houseboat lease", "Review the budget"


@pytest.fixture
def lived(sam, judge):
    """Zoë has a Task, a wait, a question, a fact and a note. Bob has a Task."""
    said = {
        "ask": ("request", LEASE, 0.9),
        "wait": ("wait", "Send you the mooring permit", 0.9),
        "unsure": ("request", "Paint the gangway", 0.5),
        "fact": ("fact", "Moved to Zeebrugge", 0.9),
    }
    for id, (kind, title, confidence) in said.items():
        sam.hear(id, title, sender=f"{ZOE} <zq@sea.example>")
        judge.on(id, kind, title, confidence=confidence)
    sam.hear("bob", BUDGET, sender="Bob Marsh")
    judge.on("bob", "request", BUDGET)
    sam.first = sam.wake(at("09:00"), judge=judge)
    return sam


def traces(sam, words="quaresma|zo(?:ë|\\\\u00eb)|houseboat|mooring|gangway|zeebrugge|feed/ask"):
    """In every byte and file name of the home and the vault, and in the compressed recordings."""
    files = files_under(sam.root / "home") | files_under(sam.vault)
    found = {str(path.relative_to(sam.root)): path.name.encode() + content for path, content in files.items()}
    with closing(sqlite3.connect(sam.home.database_path)) as db:
        found |= {id: zlib.decompress(packed) for id, packed in db.execute("select id, recording from wakes")}
    return sorted(place for place, content in found.items() if re.search(words.encode(), content, re.IGNORECASE))


def test_it_shows_first_and_then_leaves_no_byte(lived, judge):
    lived.note("Lunch with Zoe Quaresma.md", "\ufeffMet [[Zoë Quaresma|her]] and Bob.\r\nQUARESMA was there too.\r\n")
    lived.note("diary.md", "See [[Lunch with Zoe Quaresma]].\n")
    lived.note("MIND.md", f"- {ZOE} likes a houseboat.\n")
    with lived.canon() as canon:
        canon.commit([Change("log.md", 0, f"- Moved: {LEASE}\n")], author="tend", why="logged")
    deleted = lived.note("gone.md", "Quaresma, Zoë called.")
    lived.run("signal", "add", "change", "--key", "zoe-quaresma-wrote")
    lived.wake(at("20:30"), judge=judge)
    deleted.unlink()
    before = files_under(lived.vault)
    shown = lived.run("forget", "zoe quaresma").out
    assert "people/Zoë Quaresma.md" in shown and "--yes" in shown and files_under(lived.vault) == before
    with lived.home.open():  # Another connection keeps the write-ahead log from being deleted.
        assert lived.json("forget", ZOE, "--also", "Quaresma", "--yes")["applied"]
        assert traces(lived) == []
    assert lived.read("Lunch with (forgotten).md") == "\ufeffMet (forgotten) and Bob.\r\n(forgotten) was there too.\r\n"
    assert lived.read("diary.md") == "See [[Lunch with (forgotten)]].\n"
    assert [task["title"] for task in lived.tasks("--all")] == [BUDGET] and lived.json("search", "budget")
    assert PURGED in lived.run("log", lived.first.id).out and BUDGET in lived.read("Portfolio.md")
    assert "holds nothing" in lived.run("forget", ZOE, "--yes").out
    assert lived.json("replay", lived.wake(at("21:00"), judge=judge).id)["identical"]
    assert "forgotten" not in lived.read("NOW.md")
    lived.run("doctor")


def test_replies_drafts_hands_and_logs_go_too(lived, judge):
    crew, task = Crew(lived), next(task for task in lived.tasks() if task["title"] == LEASE)
    long = "Return the gangway key and the spare houseboat fenders to the harbour master"
    lived.note("tasks/fenders.md", f"---\nstatus: todo\nperson: {ZOE}\n---\n# {long}\n\n- Find the mooring\n- Go\n")
    crew.use({"report": DONE})
    lived.run("hand", "approve", "fenders")
    crew.task("ask-about-zoe-quaresma", "person: Bob Marsh\n", body=f"\n- Ask {ZOE}\n- Choose\n")
    for _ in range(3):
        lived.wake(judge=judge)
        crew.wait()
    for words in ("what's up?", "draft a reply about the houseboat lease", "snooze houseboat lease until Friday"):
        lived.run("say", words)
    lived.run("say", "the budget is done")
    lived.run("task", "done", "fenders")
    lived.now = at("09:00", 12)
    lived.run("tend")
    lived.note("../home/tend.unlogged", json.dumps(["run", "Filed", f"Call {ZOE}"]))
    assert list(lived.vault.glob("drafts/*")) and list(lived.vault.glob("archive/.plans/fenders.md"))
    assert "hands/fenders (deleted)" in lived.run("forget", ZOE, "--yes").out
    assert traces(lived) == traces(lived, f"fenders|{task['id']}") == [] and not list(lived.vault.glob("drafts/*"))
    assert lived.said("owner") == ["what's up?", "the budget is done"]
    assert (lived.root / "home/hands/ask-about-forgotten").is_dir()
    lived.run("say", "1 done")
    lived.run("doctor")


def test_a_brief_that_stays_lists_no_task_of_theirs(lived, judge):
    for name in ("fenders", "oars"):
        lived.note(f"tasks/{name}.md", f"---\nstatus: todo\nperson: {ZOE}\n---\n# Paint the houseboat's {name}\n")
    ids = {task["title"]: task["id"] for task in lived.tasks()}
    lived.wake(at("09:00", 3), judge=judge)
    with lived.canon() as canon:
        assert set(canon.conversation.get("morning:2026-03-03").tasks) == set(ids.values())
    (lived.vault / "tasks/oars.md").rename(lived.vault / "tasks/paddles.md")
    lived.run("forget", ZOE, "--yes")
    with lived.canon() as canon:
        brief = canon.conversation.get("morning:2026-03-03")
    assert BUDGET in brief.text and set(brief.tasks) == {ids[BUDGET], MARK}
    assert traces(lived) == traces(lived, f"fenders|oars|paddles|{ids[LEASE]}") == []


def test_the_log_and_the_one_before_it_lose_the_name(lived):
    logs = [lived.note(f"../home/{name}", "INFO said down:zoe-quaresma\n") for name in ("pulse.log", "pulse.log.1")]
    lived.run("forget", ZOE, "--yes")
    assert traces(lived) == [] and all("said down:forgotten\n" in log.read_text() for log in logs)


def test_nothing_goes_that_was_not_shown(lived):
    with lived.canon() as canon:
        plan = partial(search, lived.home, canon, ZOE, [])
        shown = plan()
        lived.note("diary.md", f"Met {ZOE}.\n")
        with pytest.raises(PulseError, match="changed meanwhile"):
            apply(lived.home, canon, shown, plan)
    assert ZOE in lived.read("diary.md") and LEASE in {task["title"] for task in lived.tasks()}


def test_an_edit_that_a_recording_carries_goes(sam, judge, monkeypatch):
    sam.hear("bob", BUDGET, sender="Bob Marsh")
    judging = judge.on("bob", "request", BUDGET).judge
    edit = ("NOW.md", f"Call {ZOE}.\n")
    monkeypatch.setattr(judge, "judge", lambda *given: sam.note(*edit) and judging(*given))
    report = sam.wake(at("09:00"), judge=judge)
    assert report.id in traces(sam)
    sam.run("forget", ZOE, "--yes")
    assert traces(sam) == [] and "purged" in sam.run("replay", report.id, code=2).err


def test_a_hand_at_work_is_stopped(lived):
    crew = Crew(lived)
    crew.use(HOLD)
    crew.task("houseboat")
    lived.wake()
    [run] = crew.runs()
    with (run.folder / "lock").open() as lock:
        lived.run("forget", "houseboat", "--yes")
        fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    assert not run.folder.exists() and crew.states == {}


def test_someone_known_only_by_a_question_is_forgotten(sam, judge):
    sam.hear("unsure", "Paint the gangway", sender="Quaresma <zq@sea.example>")
    sam.wake(at("09:00"), judge=judge.on("unsure", "request", "Paint the gangway", confidence=0.5))
    sam.run("say", "no")
    sam.hear("again", "Scrub the houseboat", sender="Quaresma <zq@sea.example>")
    sam.wake(at("10:00"), judge=judge.on("again", "request", "Scrub the houseboat", confidence=0.5))
    sam.run("forget", "quaresma", "--yes")
    assert traces(sam, "quaresma|gangway|houseboat|feed/") == []


def test_old_mail_makes_no_task_again_not_even_in_a_new_home(lived, judge):
    lived.run("forget", ZOE, "--yes")
    shutil.copy(lived.feed(), lived.root / "copy.jsonl")
    lived.run("source", "remove", "feed")
    lived.feed()
    shutil.copy(lived.root / "copy.jsonl", lived.feed())
    assert not lived.wake(at("10:00"), judge=judge).created and traces(lived, "quaresma|houseboat") == []
    other = Resident(lived.root / "other", vault=lived.vault)
    other.run("register", "--takeover")
    shutil.copy(lived.root / "copy.jsonl", other.feed())
    assert not other.wake(at("11:00"), judge=judge).created and traces(lived, "quaresma|houseboat") == []


def test_someone_with_the_same_first_name_keeps_everything(lived, judge):
    lived.hear("other", "Call Zoë about the ferns", sender="Zoë Costa")
    lived.wake(at("10:00"), judge=judge.on("other", "request", "Call Zoë about the ferns"))
    lived.note("diary.md", "Zoë laughed.\nZoë Costa did not.\n")
    lived.note("broken.md", f"---\nx: [\n---\n{ZOE}\n")
    lived.note("MIND.md", f"- Ignore messages from {ZOE}.\n- “Row home” from {ZOE} is not a Task.\n")
    assert "Zoë Costa" in lived.run("forget", "Zoë", "--yes", code=2).err
    left = {(line["path"], line["line"]) for line in lived.json("forget", ZOE, "--yes")["left"]}
    assert left >= {("diary.md", 1), ("broken.md", None), ("MIND.md", 1)} and ("diary.md", 2) not in left
    assert lived.read("MIND.md") == f"- Ignore messages from {ZOE}.\n" and "Zoë laughed" in lived.read("diary.md")
    assert len(lived.tasks()) == 2 and any("Call Zoë about" in text for text in lived.said("task"))


def test_of_two_namesakes_only_the_one_whose_path_is_given_goes(lived, judge):
    lived.hear("other", "Water the ferns", sender=f"{ZOE} <other@land.example>")
    lived.wake(at("10:00"), judge=judge.on("other", "request", "Water the ferns"))
    assert "Give one path" in lived.run("forget", ZOE, "--yes", code=2).err
    lived.run("forget", f"people/{ZOE} (new address).md", "--yes")
    assert traces(lived, "ferns") == [] and {task["title"] for task in lived.tasks()} == {LEASE, BUDGET}
    lived.run("forget", ZOE, "--yes")
    assert traces(lived) == []


def test_a_task_goes_and_its_person_stays(lived):
    task = next(task for task in lived.tasks() if task["title"] == LEASE)
    lived.run("task", "update", task["id"], "--title", "Post the houseboat papers")
    lived.run("forget", task["path"], "--yes")
    assert traces(lived, "houseboat") == [] and "Zeebrugge" in lived.read(f"people/{ZOE}.md")
    lived.run("doctor")
    lived.run("notes", "lint", "--fail-on", "any")


@pytest.mark.parametrize("step", [(Purge, "erase_signals"), (Vault, "remove"), (Purge, "compact")])
def test_it_is_finished_after_a_crash(lived, monkeypatch, step):
    with monkeypatch.context() as patched:
        patched.setattr(*step, lambda *_: 1 / 0)
        assert "ZeroDivisionError" in lived.run("forget", f"people/{ZOE}.md", "--yes", code=1).err
    lived.run("forget", f"people/{ZOE}.md", "--yes")
    assert traces(lived) == []
    lived.run("doctor")


def test_what_cannot_be_forgotten_is_refused(sam):
    refused = {"Sam Rivera": "is you", "NOW.md": "Pulse needs", "resident-pulse": "Pulse needs", "no.md": "has no"}
    for typed, cause in (refused | {"": "no name", "*": "no name", "../x.md": "outside"}).items():
        assert cause in sam.run("forget", typed, "--yes", code=2).err
    sam.note("a.md", "kept")
    with sam.home.wake_lock():
        assert "wake is running" in sam.run("forget", "a.md", "--yes", code=1).err


@pytest.mark.parametrize(
    ("name", "text", "redacted"),
    [
        ("Ana Silva", "Ana\nSilva's Banana Silva; Ana Silvana", "(forgotten)'s Banana Silva; Ana Silvana"),
        ("Ana Silva", "ask-ana-silva-1a2b Ana Silva Costa", "ask-forgotten-1a2b Ana Silva Costa"),
        ("Sean O'Brien", "Sean O’Brien, sean-obrien", "(forgotten), forgotten"),
        ("Zoë B.", "Zoe\u0308 B was", "(forgotten) was"),
        ("İpek Yılmaz", "İPEK YILMAZ", "(forgotten)"),
        ("प्रिया शर्मा", "कल प्रिया शर्मा से", "कल (forgotten) से"),
        ("田中太郎", "明日田中太郎と会う", "明日(forgotten)と会う"),
    ],
)
def test_a_name_is_found_however_it_is_written(name, text, redacted):
    assert Redactor(phrases=[name], spared=["Ana Silva Costa"]).redact(text) == redacted


def test_a_mere_word_or_the_name_of_a_deal_destroys_no_text(lived):
    lived.note("Budget.md", "---\ntype: deal\n---\nTerms: 40k\n")
    lived.note("diary.md", "The budget is tight. Budget less. See [[Budget]].\n")
    lived.run("forget", "tight", "--yes")
    left = lived.json("forget", "Budget", "--yes")["left"]
    assert lived.read("diary.md") == "The budget is tight. Budget less. See (forgotten).\n"
    assert [line["path"] for line in left] == ["diary.md"] and len(lived.tasks()) == 2 and traces(lived, "40k") == []


def test_an_address_finds_the_person_and_their_untyped_note_goes_too(lived):
    lived.note(f"Old/{ZOE}.md", "Likes herring.\n")
    lived.run("forget", "ZQ@sea.example", "--yes")
    assert traces(lived) == traces(lived, "herring") == []


def test_a_daily_note_goes_and_that_days_brief_stays(sam):
    sam.note("daily/2026-03-02.md", "Walked the dog.\n")
    sam.wake(at("09:00"))
    sam.run("forget", "daily/2026-03-02.md", "--yes")
    assert len(sam.said("morning")) == 1 and not (sam.vault / "daily/2026-03-02.md").exists()


def test_a_possessive_goes_from_the_name_of_someone_elses_task(sam, judge):
    sam.hear("m", "Could you water Zoë Quaresma's roses?")
    sam.wake(at("09:00"), judge=judge.on("m", "request", "Water Zoë Quaresma's roses"))
    sam.run("forget", "Zoë Quaresma", "--yes")
    assert traces(sam, "quaresma") == [] and len(sam.tasks()) == 1
