import json

from pulse.mcp.pulse_tools import Context
from pulse.mcp.server import as_text
from pulse.mcp.tool import ToolCall
from tests.resident import files_under

TASK = "---\nstatus: todo\n{}---\n# Bike\n"
FACT = {"path": "people/Ana.md", "key": "city", "value": "Porto"}


def writes(call, path, text="# Mine\n", revision=1):
    """The answer of each tool that can write to a path."""
    return [
        call("note_create", path=path, text=text),
        call("note_update", path=path, expected_revision=revision, text=text),
        call("note_update", path="ok.md", expected_revision=0, text="", also=[change(path, revision, text)]),
        call("note_append", path=path, expected_revision=revision, text=text),
        call("fact_write", source="owner-said://2026-03-02", **FACT, also=[FACT | {"path": path}]),
    ]


def change(path, revision, text):
    return {"path": path, "expected_revision": revision, "text": text}


def test_no_path_leads_out_of_the_vault(sam, call):
    outside = sam.root / "outside"
    outside.mkdir()
    (outside / "secret.md").write_text("hunter2")
    (sam.vault / "door").symlink_to(outside)
    (sam.vault / "link.md").symlink_to(outside / "secret.md")
    before = files_under(outside), files_under(sam.vault)
    for path in (
        "../outside/secret.md",
        "tasks/../../outside/new.md",
        f"{outside}/secret.md",
        f"{sam.vault}/../outside/n.md",
        "door/secret.md",
        "door/new.md",
        "link.md",
        ".git/config.md",
        "run.sh",
        "a\0.md",
        "",
        "\ud800.md",
    ):
        answers = [call("note_read", path=path), *writes(call, path)]
        assert all("error" in answer and "hunter2" not in str(answer) for answer in answers), path
    assert call("search", query="hunter2")["hits"] == []
    assert (files_under(outside), files_under(sam.vault)) == before


def test_now_and_the_resident_task_are_refused_by_any_name(sam, call):
    (sam.vault / "tasks/resident-pulse.md").rename(sam.vault / "tasks/plumbing.md")
    revision = call("task_show", id="resident-pulse")["revision"]
    before = files_under(sam.vault)
    for path in (
        "NOW.md",
        "now.MD",
        "./NOW.md",
        f"{sam.vault}/NOW.md",
        "N\u200cOW.md",
        "tasks/plumbing.md",
        "Tasks//Plumbing.md",
        "tasks/resident-pulse.md",
        "x/Reſident-Pulse.md",
    ):
        assert all("error" in answer for answer in writes(call, path)), path
    assert "Only Pulse" in call("task_update", id="resident-pulse", expected_revision=revision, status="done")["error"]
    assert "error" in call("note_create", path="tasks/twin.md", text=TASK.format("ID: Resident-Pulse\n"))
    assert files_under(sam.vault) == before


def test_an_agent_writes_no_instructions_for_agents(sam, call):
    sam.note("work/CLAUDE.md", "Be brief.\n")
    call("note_read", path="work/CLAUDE.md")
    before = files_under(sam.vault)
    for path in ("people/Agents.md", "work/CLAUDE.md", "CLAUDE.local.md", "a/b/SKILL.md", "people/MIND.md"):
        assert all("error" in answer for answer in writes(call, path)), path
    assert files_under(sam.vault) == before


def test_an_agent_sets_no_binding_and_forges_no_provenance(sam, call):
    sam.note("tasks/bike.md", TASK.format(""))
    bound = sam.note("tasks/bound.md", TASK.format("active_thread_id: t1\n")).read_text()
    for line in ("Active-Thread-ID: t2", "rule: request", "evidence_keys: [k]", "refs: [system-role:resident-pulse]"):
        text = TASK.format(f"{line}\n")
        assert "only Pulse sets" in call("note_create", path="tasks/new.md", text=text)["error"]
        assert "only Pulse sets" in call("note_update", **change("tasks/bike.md", 1, text))["error"]
    assert "error" in call("note_create", path="notes/later.md", text=bound)
    assert "error" in call("note_update", **change("tasks/bound.md", 1, TASK.format("")))
    assert "error" in call("note_update", **change("tasks/bike.md", 1, TASK.format("id: other\n")))
    assert "not an argument" in call("task_update", id="bike", expected_revision=1, active_thread_id="t2")["error"]
    assert "Pulse's own" in call("signal_add", kind="change", key="reminder:bike:2026-03-03")["error"]
    assert call("note_append", **change("tasks/bound.md", 1, "More"))["revision"] == 2
    assert call("task_update", id="bike", expected_revision=1, next_actor="agent")["revision"] == 2
    call("say", text="approve the bike for a hand")
    assert sam.json("hand", "list") == []


def test_several_changes_commit_together_or_not_at_all(sam, call):
    for name in "ab":
        sam.note(f"tasks/{name}.md", TASK.format(""))
    before = files_under(sam.vault)
    for last in (change("tasks/b.md", 7, "x"), change("gone.md", 3, "x"), change("tasks/b.md", 1, "---\nstatus: [")):
        assert "error" in call("note_update", **change("new.md", 0, "x"), also=[last])
    done = {"id": "a", "expected_revision": 1, "status": "done"}
    assert "error" in call("task_update", **done, also=[done | {"id": "b", "expected_revision": 2}])
    assert files_under(sam.vault) == before
    call("task_update", **done, also=[done | {"id": "b"}])
    assert (call("task_list")["total"], call("task_list", status="done", offset=1)["tasks"][0]["id"]) == (0, "b")


def test_a_write_needs_the_current_revision_and_keeps_the_files_ways(sam, call):
    sam.note("n.md", "\ufeffone\r\n")
    assert call("note_read", path="n.md")["revision"] == 1
    sam.note("n.md", "\ufeffone\r\ntwo")
    assert "`expected_revision` is missing" in call("note_append", path="n.md", text="x")["error"]
    assert [answer.get("current_revision") for answer in writes(call, "n.md")[:4]] == [2] * 4
    revision = call("note_read", path="n.md")["revision"]
    call("note_append", **change("n.md", revision, "three\nfour"))
    call("note_update", **change("n.md", revision + 1, "3\n4"), replacing="three\nfour")
    assert sam.read("n.md").startswith("\ufeffone\r\ntwo")
    assert sam.read("n.md").endswith("\r\n3\r\n4\r\n")
    assert "0 times" in call("note_update", **change("n.md", revision + 2, ""), replacing="five")["error"]


def test_a_fact_needs_a_source_and_says_who_asserted_it(sam, call):
    assert "not a source" in call("fact_write", source="I think so", **FACT)["error"]
    assert "future" in call("fact_write", source="gmail://1", date="2030-01-01", **FACT)["error"]
    call("fact_write", source="gmail://1", **FACT)
    text = sam.read("people/Ana.md")
    assert "by: agent claude-code (source not read by Pulse)" in text
    for forged in (text.replace("not read", "read"), text.replace("Porto", "Faro"), text.replace("person", "x")):
        assert "fact_write" in call("note_update", **change("people/Ana.md", 1, forged))["error"]
    assert "fact_write" in call("note_create", path="people/Bo.md", text=text)["error"]
    assert call("note_append", **change("people/Ana.md", 1, "\n## Ideas\n\n- A gift"))["revision"] == 2
    sam.hear("m1", "I moved to Faro.", "2026-03-01T10:00:00+01:00")
    sam.wake()
    older = call("fact_write", source="jsonl://feed/m1", date="2026-03-01", title="Old", **FACT | {"value": "Faro"})
    assert (older["source_read_by_pulse"], older["notes"][0]["facts"][0]["state_now"]) == (True, "Porto")


def test_the_plainest_arguments_work_and_a_wrong_one_names_the_right_ones(call):
    call("note_create", path="n.md", content="Ana eats no fish.")
    assert "exists already" in call("note_create", path="n.md", text="x")["error"]
    assert "error" in call("note_append", **change("n.md", True, "x"))
    assert call("note_append", **change("n.md", "1", "x"))["revision"] == 2
    assert call("search", text="fish")["hits"][0]["path"] == "n.md"
    call("task_create", title="Old", status="done")
    assert (call("task_list")["total"], call("task_list", all=True)["total"]) == (0, 1)
    assert call("note_read", file="n.md")["error"].endswith("It takes path, offset.")


def test_context_is_bounded_and_urgent_first_among_ten_thousand_tasks(sam):
    sam.note("MIND.md", "".join(f'- {"語" * 300} "{number}".\n' for number in range(50)))
    sam.note("tasks/late.md", TASK.format("due: 2026-03-01\n"))
    sam.note("tasks/today.md", TASK.format("due: 2026-03-02\n"))
    with sam.canon() as canon, canon.db.transaction():
        canon.db.run(  # Straight into the index: as files they would take seconds.
            """with recursive n (i) as (select 100 union all select i + 1 from n where i < 10099)
               insert into records (number, id, kind, path, revision, published, title, fields)
               select i, 't' || i, 'task', i || '.md', 1, 1, ?,
                      json_object('status', 'todo', 'due', date('2026-03-03', (i % 300) || ' days')) from n""",
            "😀" * 500,
        )
        canon.db.run(
            """insert into tasks (record, id, stem, status, open, next_actor, due) select number, id, id, 'todo', 1,
               'owner', json_extract(fields, '$.due') from records where number >= 100"""
        )
        context = Context().run(ToolCall(sam.home, canon, "agent test"))
    assert len(json.dumps(as_text(context))) < 12_000
    assert [task["id"] for task in context["tasks"][:2]] == ["late", "today"]
    assert context["totals"]["owners_move"] == 10_002


def test_a_repeat_is_set_shown_and_ended(call):
    task = call("task_create", title="Water the plants", repeat="Tuesdays at 9")
    assert (task["repeat"], task["remind_at"]) == ("every Tuesday at 09:00", "2026-03-03T09:00")
    assert [row["repeat"] for row in call("task_list")["tasks"]] == [task["repeat"]]
    ended = call("task_update", id=task["id"], expected_revision=task["revision"], repeat="")
    assert (ended.get("repeat"), ended.get("remind_at"), ended["status"]) == (None, None, "todo")
