from tests.resident import files_under

BY_HAND = "---\nstatus: todo\n---\n# Fix the bike\n"


def test_a_task_written_by_hand_is_listed_and_the_resident_is_not(sam):
    sam.note("tasks/bike.md", BY_HAND)
    [task] = sam.tasks("--all")
    wanted = {"id": "bike", "revision": 1, "title": "Fix the bike", "status": "todo", "next_actor": "owner"}
    wanted |= {"next_action": None, "due": None, "person": None, "rule": None, "evidence": [], "path": "tasks/bike.md"}
    assert wanted.items() <= task.items()
    assert sam.json("task", "show", "tasks/bike.md") == task
    assert sam.json("task", "show", "resident-pulse")["path"] == "tasks/resident-pulse.md"


def test_a_task_is_added_changed_and_closed(sam):
    added = sam.json("task", "add", "Call [[Ana]]: #1 *now*", "--due", "friday", "--remind", "2026-03-05 09:00")
    assert (added["title"], added["due"], added["remind_at"]) == (
        "Call [[Ana]]: #1 *now*",
        "2026-03-06",
        "2026-03-05T09:00",
    )
    changed = sam.json("task", "update", added["id"], "--expect", 1, "--status", "Doing", "--due", "none")
    assert (changed["revision"], changed["status"], changed["due"]) == (2, "doing", None)
    assert "at revision 2" in sam.run("task", "done", added["id"], "--expect", 1, code=4).err
    sam.run("task", "done", "ana")
    assert (sam.tasks(), sam.tasks("--all")[0]["status"]) == ([], "done")


def test_any_title_gets_a_file_of_its_own(sam):
    titles = ["../../up", "???", "???", "Resident Pulse", "語" * 400, "\U00020000" * 400]
    added = [sam.json("task", "add", title) for title in titles]
    assert [task["title"] for task in added] == titles
    assert len({task["path"] for task in added} - {"tasks/resident-pulse.md"}) == len(titles)


def test_bad_input_names_its_cause_and_changes_nothing(sam):
    sam.note("tasks/bike.md", BY_HAND)
    sam.note("tasks/bike-bell.md", BY_HAND.replace("the bike", "the bell"))
    sam.note("tasks/bell.md", "---\nstatus: perhaps\n---\n")
    before = files_under(sam.vault)
    for args, cause in [
        (("add", " "), "A title needs"),
        (("add", "A", "--due", "someday soon"), "--due"),
        (("add", "A", "--due", "03/04/2026"), "more than one date"),
        (("add", "A", "--due", "2026-02-30"), "not a date"),
        (("update", "bike"), "Say what to change"),
        (("update", "bike", "--status", "perhaps"), "not one of todo"),
        (("update", "bike", "--title", ""), "A title needs"),
        (("show", "boat"), "no Task 'boat'"),
        (("done", ""), "no Task"),
        (("done", "bik"), "fits several"),
        (("done", "bell"), "tasks/bell.md"),
        (("done", "resident-pulse"), "pulse register"),
    ]:
        assert cause in sam.run("task", *args, code=2).err
    assert files_under(sam.vault) == before


def test_a_command_about_one_task_looks_at_no_other_file(sam, monkeypatch):
    sam.note("tasks/bike.md", "---\nstatus: todo\n---\n# Fix the bike\n")
    sam.tasks()
    signal = sam.json("signal", "add", "change", "--key", "k")["id"]
    queue = sam.json("signal", "list")["revision"]
    monkeypatch.delattr("canon.vault.Vault.listing")
    assert sam.json("task", "update", "bike", "--status", "doing")["revision"] == 2
    assert "doing" in sam.run("get", "tasks/bike.md").out
    sam.run("signal", "ack", signal, "--queue-revision", queue, "--result", "tasks/bike.md@2")


def test_it_still_follows_that_task_through_an_edit_and_a_rename(sam):
    file = sam.note("tasks/bike.md", "---\nid: bike\nstatus: todo\n---\n# Fix the bike\n")
    sam.tasks()
    file.write_text(file.read_text().replace("Fix", "Oil"))
    assert sam.json("task", "show", "bike")["title"] == "Oil the bike"
    file.rename(sam.vault / "tasks/cycle.md")
    assert sam.json("task", "done", "bike")["path"] == "tasks/cycle.md"
    assert not file.exists()


def test_showing_a_task_whose_file_is_broken_or_gone_says_so(sam):
    file = sam.note("tasks/bike.md", BY_HAND)
    assert sam.run("task", "show", "bike").err == ""
    file.write_text(BY_HAND.replace("todo", "["))
    assert "not valid YAML" in sam.run("task", "show", "bike").err
    file.unlink()
    assert "its file is gone" in sam.run("task", "show", "bike", "--json").err
