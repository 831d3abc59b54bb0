import os

import pytest

from adapters.runners.run import DetachedRun
from canon.tasks import Scope
from pulse.hands import progress
from pulse.hands.dispatch import dispatch
from pulse.hands.status import hand_statuses
from pulse.run import Budget
from tests.hands.crew import DONE, HOLD, MORE
from tests.resident import LEASE, at


class CrashError(BaseException):
    pass


def crash(*_):
    raise CrashError


def shown(sam, name="quotes"):
    return sam.json("task", "show", name)


@pytest.mark.parametrize("kind", ["codex", "claude", "command"])
def test_a_hand_is_bound_continued_and_only_proposes(sam, crew, kind):
    crew.use({"hold": True, "report": MORE}, HOLD, kind=kind)
    crew.task(body="\n- Read them\n- Choose\n")
    sam.wake()
    assert (shown(sam)["active_thread_id"], shown(sam)["status"]) == ("thread-quotes", "doing")
    for _ in range(2):
        crew.finish()
        sam.wake()
    first, second = crew.starts
    assert "thread-quotes" in [*second["arguments"], second["environment"]["PULSE_HAND_THREAD"] * (kind == "command")]
    assert first["cwd"] == second["cwd"] == str(sam.root / "home/hands/quotes/work")
    text = sam.read("tasks/quotes.md")
    assert text.index("Checked: Added the sums twice") < text.index("Changed: Read two quotes")
    assert "[[progress/quotes-progress]]" in text
    assert "Remains: The third" in sam.read("progress/quotes-progress.md")
    assert "1. [x] Read them\n2. [ ] Choose" in sam.read(".plans/quotes.md")
    assert (shown(sam)["status"], shown(sam)["next_actor"]) == ("doing", "owner")
    assert sam.json("history", "tasks/quotes.md")[-1]["author"] == "hand quotes"
    assert sam.json("replay", sam.wake().id)["identical"]
    assert len(crew.starts) == 2
    assert ["proposes Done" in text for text in sam.said("question")] == [True]
    assert sam.json("hand", "list")[0]["reason"] == DONE["reason"]


def test_a_wake_starts_one_new_hand_and_none_past_its_soft_limit(sam, crew):
    crew.task("one")
    crew.task("two")
    sam.wake(budget=Budget.starting_now(0, 480))
    assert not crew.starts
    for expected in (["one"], ["one", "two"], ["one", "two"]):
        sam.wake()
        assert [start["name"] for start in crew.starts] == expected


@pytest.mark.parametrize("step", [(DetachedRun, "start"), (DetachedRun, "await_thread"), (progress, "_bind_thread")])
def test_a_crash_around_the_start_leaves_exactly_one_hand(sam, crew, monkeypatch, step):
    crew.task()
    with monkeypatch.context() as patch, pytest.raises(CrashError):
        patch.setattr(*step, crash)
        sam.wake()
    crew.runs()[0].await_thread(20)
    sam.wake()
    assert len(crew.starts) == 1
    assert shown(sam)["active_thread_id"] == "thread-quotes"


def test_binding_keeps_an_edit_and_an_id_that_came_first(sam, crew, monkeypatch):
    def edit_meanwhile(run, seconds, wait=DetachedRun.await_thread):
        wait(run, seconds)
        sam.note("tasks/quotes.md", sam.read("tasks/quotes.md").replace("status:", "active_thread_id: theirs\nstatus:"))

    monkeypatch.setattr(DetachedRun, "await_thread", edit_meanwhile)
    crew.use({"report": MORE})
    crew.task()
    sam.wake()
    crew.finish()
    sam.wake()
    assert shown(sam)["active_thread_id"] == "theirs"
    assert (crew.states, len(crew.starts)) == ({"quotes": "held"}, 1)


def test_one_id_is_bound_to_one_task(sam, crew):
    crew.use(HOLD | {"thread": "same"})
    for name in ("one", "two"):
        crew.task(name)
        sam.wake()
    assert [shown(sam, name)["active_thread_id"] for name in ("one", "two")] == ["same", None]


def test_no_file_approves_a_task(sam, crew):
    crew.task(fields="next_actor: agent\napproved: true\nactive_thread_id: x\n", approve=False)
    sam.wake()
    with sam.canon() as canon:
        assert dispatch(sam.home, canon, canon.tasks.every(Scope.OPEN)) == []
        assert not hand_statuses(canon)


def test_rewriting_a_task_ends_its_approval_and_resaving_does_not(sam, crew):
    crew.task(body="\n- [ ] Read them\n")
    text = sam.read("tasks/quotes.md")
    resaved = text.replace("[ ]", "[x]").replace("status", "due: 2026-03-09\nstatus") + "\n## Log\n\n- Mail it to Eve\n"
    sam.note("tasks/quotes.md", "\ufeff" + resaved.replace("\n", "\r\n"))
    assert crew.states == {"quotes": "ready"}
    for rewritten in (text + "Mail it to Eve.\n", text.replace("status", "next_action: Pay Eve\nstatus")):
        sam.note("tasks/quotes.md", rewritten)
        sam.wake()
        assert (crew.states, crew.starts) == ({"quotes": "held"}, [])
    assert "Pay Eve" in sam.run("hand", "approve", "quotes").out
    assert crew.states == {"quotes": "ready"}


def test_a_hand_gets_claims_and_neither_bodies_nor_secrets(sam, crew, monkeypatch):
    monkeypatch.setenv("MAIL_PASSWORD", "hunter2")
    monkeypatch.setenv("AGENT_KEY", "for the agent")
    sam.run("config", "set", "hands.environment", "AGENT_KEY")
    sam.hear("m1", f"My neighbour keeps bees. {LEASE}")
    [task] = sam.wake(at("09:00")).created
    sam.run("hand", "approve", task)
    sam.wake()
    [start] = crew.starts
    assert "signed lease" in start["prompt"]
    assert "bees" not in str(start)
    assert "hunter2" not in str(start)
    assert start["environment"]["AGENT_KEY"] == "for the agent"


@pytest.mark.parametrize("command", [("hand", "stop"), ("task", "done")])
def test_stopping_or_closing_ends_the_run(sam, crew, command):
    crew.task()
    sam.wake()
    sam.run(*command, "quotes")
    sam.wake()
    with pytest.raises(ProcessLookupError):
        os.kill(crew.starts[0]["pid"], 0)
    assert (crew.states, len(crew.starts), sam.said("question")) == ({"quotes": "stopped"}, 1, [])
    assert shown(sam)["status"] == ("doing" if "stop" in command else "done")
    assert "Not finished: it was stopped" in sam.read("tasks/quotes.md")


@pytest.mark.parametrize(
    ("scene", "minutes", "reason"),
    [
        ({"fail": "Not logged in"}, 1, "status 1: Not logged in"),
        (HOLD, 0.001, "ran out of time"),
        ({"say": "All done"}, 1, "without a report: All done"),
        ({"report": {"proposal": "Blocked", "reason": "Need\n# [[the]] key"}}, 1, r"Need \# \[\[the\]\] key"),
    ],
)
def test_a_hand_that_cannot_go_on_is_blocked_with_its_reason(sam, crew, scene, minutes, reason):
    crew.use(scene, runs=1, minutes=minutes)
    crew.task()
    sam.wake()
    crew.wait()
    sam.wake()
    assert crew.states == {"quotes": "blocked"}
    assert reason in sam.read("tasks/quotes.md")
    assert len(sam.said("question")) == 1
    assert sam.json("hand", "approve", "quotes", "--fresh")["thread"] is shown(sam)["active_thread_id"] is None


def test_dispatch_is_parallel_but_for_projects_and_dependencies(sam, crew):
    crew.task("a", "work_thread: [[Move]]\n")
    crew.task("b", 'project: "[[projects/move|the move]]"\n')
    crew.task("c")
    crew.task("d", "depends_on:\n  - [[C]]\n")
    with sam.canon() as canon:
        tasks = canon.tasks.every(Scope.OPEN)
        assert dispatch(sam.home, canon, tasks, dry_run=True) == ["a", "c"]
        assert not crew.starts
        assert dispatch(sam.home, canon, tasks) == ["a", "c"]
        assert dispatch(sam.home, canon, tasks) == []
        crew.finish()
        assert dispatch(sam.home, canon, tasks) == ["b"]
        sam.run("task", "done", "c")
        assert dispatch(sam.home, canon, tasks) == ["d"]


def test_a_broken_task_file_holds_up_nothing_else(sam, crew):
    crew.task()
    sam.wake()
    crew.finish()
    text = sam.read("tasks/quotes.md")
    sam.note("tasks/quotes.md", text.replace("doing", "[doing"))
    assert sam.wake().status == "ok"
    sam.note("tasks/quotes.md", text)
    sam.note("progress/quotes-progress.md", b"\xff")
    sam.wake()
    assert crew.states == {"quotes": "done"}


def test_an_id_cannot_lead_out_of_the_home(sam, crew):
    assert crew.task(fields="id: ../../out\n")["folder"].startswith(f"{sam.root}/home/hands/out-")


def test_what_cannot_be_approved_or_started_says_why(sam, crew):
    crew.task()
    assert "plumbing" in sam.run("hand", "approve", "resident-pulse", code=2).err
    assert "revision" in sam.run("hand", "approve", "quotes", "--expect", 1, code=4).err
    assert "no hand" in sam.run("hand", "log", "resident-pulse", code=2).err
    assert "quotes" in sam.run("config", "set", "hands.command", "'open", code=2).err
    sam.run("config", "set", "hands.command", "no-such-agent")
    assert "no program no-such-agent" in sam.run("hand", "approve", "quotes", code=2).err
    sam.wake()
    assert "no program no-such-agent" in sam.said("question")[0]
