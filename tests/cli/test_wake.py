import pytest

from pulse.cli.shared import wrapped
from pulse.replies import record_reply
from tests.resident import LEASE, at, files_under


def test_a_dry_run_shows_the_wake_and_changes_nothing(sam):
    sam.hear("m", LEASE)
    sam.note("tasks/bike.md", "---\nstatus: todo\nremind_at: 2026-03-02T08:00\n---\n# Oil the bike\n")
    sam.now = at("09:00")
    before = files_under(sam.root)
    shown = sam.run("wake", "--dry-run").out
    assert "signed lease" in shown and "Reminder: Oil the bike" in shown and files_under(sam.root) == before
    assert sam.json("wake", "--dry-run")["sent"] == sam.json("wake")["sent"]


def test_a_wake_with_no_terminal_prints_nothing_even_when_a_source_fails(sam):
    sam.run("source", "add", "gone", "jsonl", f"path={sam.root / 'gone'}")
    ran = sam.run("wake")
    assert (ran.out, ran.err, len(sam.said("alert"))) == ("", "", 1)


@pytest.mark.parametrize("budget", ["5", "9,3", "nan,nan", "-1,4"])
def test_a_bad_budget_is_named(sam, budget):
    assert budget in sam.run("wake", f"--budget={budget}", code=2).err


def test_a_bad_clock_a_missing_home_and_a_damaged_database_each_name_the_fix(sam):
    assert "PULSE_NOW" in sam.run("wake", code=2, PULSE_NOW="soon").err
    assert "pulse init" in sam.run("wake", code=2, PULSE_HOME=str(sam.root / "nowhere")).err
    sam.home.database_path.write_bytes(b"not a database" * 100)
    assert "pulse register" in sam.run("wake", code=1).err


def test_the_log_lists_wakes_newest_first_and_tells_one_in_full(sam):
    sam.hear("m", LEASE)
    first, second = sam.wake(at("09:00")).id, sam.wake(at("09:30")).id
    assert [line.split("\t")[0] for line in sam.run("log").out.splitlines()] == [second, first]
    assert "feed: success, 1 item" in sam.run("log", first).out
    assert "nope" in sam.run("log", "nope", code=2).err


def test_a_dry_run_follows_a_waiting_reply_and_a_moved_card(sam):
    for title in ("Oil the bike", "Write the toast"):
        sam.run("task", "add", title)
    sam.run("tend")
    board = sam.read("Board.md")
    card = next(line for line in board.splitlines(keepends=True) if "Oil the bike" in line)
    sam.note("Board.md", board.replace(card, "").replace("## Done\n", f"## Done\n\n{card}"))
    sam.now = at("20:00")
    with sam.canon() as canon:
        record_reply(canon, "the toast is done", key="phone:1", written_at=sam.home.clock())
    before = files_under(sam.root)
    assert "Today: 2 done" in sam.run("wake", "--dry-run").out and files_under(sam.root) == before


def test_the_last_wake_needs_no_id(sam):
    sam.run("log", "last", code=2)
    sam.wake()
    assert sam.wake().id == sam.json("log", "last")["id"] and sam.json("replay", "last")["identical"]


@pytest.mark.parametrize("command", ["source add mail maildir path=~Maildir", "judge ~feed", "restore ~backup.zip"])
def test_a_tilde_without_its_slash_is_named(sam, command):
    assert "~/" in sam.run(*command.split(), code=2).err


def test_such_a_path_in_the_config_costs_no_other_source(sam):
    sam.hear("m", LEASE)
    with sam.home.config_path.open("a") as config:
        config.write('\n[sources.mail]\nkind = "maildir"\npath = "~Maildir"\n')
    assert len(sam.wake(at("09:00")).created) == 1 and "~/" in sam.said("alert")[0]


def test_prose_is_wrapped_between_words_and_under_its_bullet():
    lines = wrapped("  - Send Ana the lease\n\nSee /a/long-path/that/stays.md", 16)
    assert "\n".join(lines) == "  - Send Ana the\n    lease\n\nSee\n/a/long-path/that/stays.md"
