"""The schedulers' programs are stand-ins, so that no test touches this machine's own schedule."""

import plistlib
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.resident import LEASE, Resident, at

CRONTAB = """#!/bin/sh
if [ "$1" = -l ]; then
  [ -f "$HOME/refusal" ] && { /bin/cat "$HOME/refusal" >&2; exit 1; }
  [ -f "$HOME/table" ] || { echo "no crontab for sam" >&2; exit 1; }
  /bin/cat "$HOME/table"
else
  /bin/cat > "$HOME/table"
fi
"""
SYSTEMCTL = """#!/bin/sh
echo "$*" >> "$HOME/calls"
for unit; do :; done
case $2 in
  "$FAIL") exit 1 ;;
  enable) : > "$HOME/$unit.on" ;;
  disable) /bin/rm "$HOME/$unit.on" ;;
  is-active | is-enabled) [ -f "$HOME/$unit.on" ] ;;
esac
"""
# After bootout a job is shown for two more calls, and its label stays taken for one more.
LAUNCHCTL = """#!/bin/sh
echo "$*" >> "$HOME/calls"
for target; do :; done
label=${target##*/}
job=$HOME/${label%.plist}
left=0
[ -f "$job.dying" ] && read left < "$job.dying"
[ "$left" -gt 0 ] && echo $((left - 1)) > "$job.dying"
case $1 in
  "$FAIL") exit 5 ;;
  bootout) [ -f "$job.on" ] && /bin/rm "$job.on" && echo 4 > "$job.dying" ;;
  bootstrap) [ "$left" = 0 ] && [ ! -f "$job.on" ] && : > "$job.on" || exit 5 ;;
  print) [ -f "$job.on" ] || [ "$left" -gt 2 ] || exit 113 ;;
esac
"""
PROGRAMS = {"crontab": CRONTAB, "systemctl": SYSTEMCTL, "launchctl": LAUNCHCTL}


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """A user's folder, and a PATH with only the programs that a test gives it."""
    (tmp_path / "bin").mkdir()
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setattr("pulse.schedule._PAUSE_SECONDS", 0)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    for name in ("XDG_CONFIG_HOME", "XDG_DATA_HOME"):
        monkeypatch.delenv(name, raising=False)

    def give(*programs):
        for program in programs:
            (tmp_path / "bin" / program).write_text(PROGRAMS[program])
            (tmp_path / "bin" / program).chmod(0o700)
        return tmp_path

    return give


def test_cron_gets_one_line_and_keeps_all_others(sam, machine):
    table = machine("crontab") / "table"
    theirs = "MAILTO=me\n# pulse wake\n0 3 * * * backup\n*/30 * * * * PULSE_HOME=/other pulse wake\n"
    table.write_text(f"{theirs}*/5 * * * * PULSE_HOME='{sam.home.path}' pulse wake\n")
    assert "A schedule is installed" in sam.run("register").out
    sam.run("schedule", "install")
    sam.run("schedule", "install")
    [line] = table.read_text().removeprefix(theirs).splitlines()
    assert line.startswith("*/30 * * * * ") and sam.json("schedule", "show")["definition"] == line
    sam.run("schedule", "remove")
    assert table.read_text() == theirs and "No schedule" in sam.run("register").out


def test_a_crontab_that_cannot_be_read_is_not_replaced(sam, machine):
    folder = machine("crontab")
    (folder / "table").write_text("0 3 * * * backup\n")
    (folder / "refusal").write_text("Permission denied")
    assert "left alone" in sam.run("schedule", "install", code=1).err
    assert (folder / "table").read_text() == "0 3 * * * backup\n"


def test_the_line_runs_for_a_home_with_an_awkward_name(machine):
    folder = machine("crontab")
    sam = Resident(folder / 'it\'s 100% "mine"')
    sam.run("schedule", "install")
    command = (folder / "table").read_text().split(maxsplit=5)[5]
    assert "%" not in command.replace(r"\%", "")
    subprocess.run(["/bin/sh", "-c", command.replace(r"\%", "%")], env={}, cwd="/", check=True)
    assert len(sam.json("log")) == 1


def test_systemd_is_preferred_catches_up_and_replaces_cron(sam, machine):
    folder = machine("crontab")
    sam.run("schedule", "install")
    machine("systemctl")
    assert sam.json("schedule", "install")["scheduler"] == "systemd"
    service, timer = sorted((folder / ".config/systemd/user").iterdir())
    assert "OnCalendar=*:0/30\nPersistent=true" in timer.read_text() and 'ExecStart="/' in service.read_text()
    assert f"--user enable --now {timer.name}" in (folder / "calls").read_text()
    assert (folder / "table").read_text() == ""
    assert sam.json("schedule", "remove") == {"removed": ["systemd"]} and not timer.exists()


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd is not installed")
def test_systemd_itself_accepts_the_units(machine, analyze=shutil.which("systemd-analyze")):  # noqa: B008
    folder = machine("systemctl")
    Resident(folder / 'it\'s 100% "mine"').run("schedule", "install")
    checked = subprocess.run([analyze, "verify", *(folder / ".config/systemd/user").iterdir()], capture_output=True)
    assert (checked.returncode, b"resident-pulse" in checked.stderr) == (0, False)


def test_a_timer_that_cannot_be_started_leaves_the_old_schedule(sam, machine):
    machine("crontab", "systemctl")
    sam.run("schedule", "install", "--scheduler", "cron")
    sam.run("schedule", "install", code=1, FAIL="enable")
    assert sam.json("schedule", "show")["scheduler"] == "cron"


def test_launchd_gets_an_agent_with_absolute_paths(sam, machine):
    folder = machine("launchctl", "crontab")
    sam.run("schedule", "install")
    sam.run("schedule", "install")
    [file] = (folder / "Library/LaunchAgents").iterdir()
    agent = plistlib.loads(file.read_bytes())
    assert Path(agent["ProgramArguments"][0]).is_absolute() and agent["ProgramArguments"][-1] == "wake"
    assert agent["StartCalendarInterval"] == [{"Minute": 0}, {"Minute": 30}]
    assert agent["EnvironmentVariables"]["PULSE_HOME"] == str(sam.home.path)
    assert (folder / f"{agent['Label']}.on").exists() and sam.json("schedule", "show")["installed"]


@pytest.mark.parametrize("program", ["launchctl", "systemctl"])
def test_a_job_that_the_scheduler_has_switched_off_is_not_called_installed(sam, machine, program):
    folder = machine(program)
    sam.run("schedule", "install")
    next(folder.glob("*.on")).unlink()
    assert "Installed" not in sam.run("schedule", "show").out
    assert "does not run it" in sam.run("doctor", code=1).out
    assert sam.json("schedule", "remove")["removed"]


def test_a_second_install_that_launchd_refuses_is_not_called_installed(sam, machine):
    machine("launchctl")
    sam.run("schedule", "install")
    sam.run("schedule", "install", code=1, FAIL="bootstrap")
    assert not sam.json("schedule", "show")["installed"]


def test_a_crontab_that_keeps_nothing_is_a_failure(sam, machine):
    (machine("crontab") / "bin/crontab").write_text("#!/bin/sh\n")
    assert "did not list it" in sam.run("schedule", "install", code=1).err


def test_a_machine_without_a_scheduler_is_told_what_to_do(sam, machine):
    assert "--dry-run" in sam.run("schedule", "install", code=1).err


def test_a_secret_that_cron_cannot_reach_is_named(sam, machine):
    machine("crontab")
    sam.feed("feed", "secret=keyring")
    assert "secret of feed" in sam.run("schedule", "install").err


def test_doctor_notices_that_wakes_have_stopped_unless_they_were_paused(sam, machine):
    machine("crontab")
    sam.run("schedule", "install")
    sam.wake()
    assert "stopped" not in sam.run("doctor").out
    sam.now = at("09:00", day=4)
    assert "Wakes have stopped" in sam.run("doctor", code=1).out
    sam.run("pause")
    assert "paused" in sam.run("doctor").out


def test_a_paused_pulse_reads_and_says_nothing_and_loses_nothing(sam):
    sam.hear("m", LEASE)
    sam.run("pause")
    report = sam.wake(at("09:00"))
    assert report.paused and report.sources == sam.json("chat") == []
    sam.run("resume")
    assert len(sam.wake(at("09:30")).created) == 1


def test_a_pause_can_end_by_itself(sam):
    sam.run("pause", "--until", "wednesday")
    assert [sam.wake(at("09:00", day)).paused for day in (3, 4)] == [True, False]
    assert "passed" in sam.run("pause", "--until", "2026-03-01", code=2).err


def test_the_schedule_finds_the_store_that_a_terminal_does(sam, machine, monkeypatch):
    machine("crontab")
    monkeypatch.setenv("WACLI_STORE_DIR", "/srv/my chats")
    assert "WACLI_STORE_DIR='/srv/my chats' " in sam.run("schedule", "install", "--dry-run").out


@pytest.mark.parametrize(
    ("program", "daily"),
    [("crontab", "10 13 * * * "), ("systemctl", "OnCalendar=13:10"), ("launchctl", "<integer>13</integer>")],
)
def test_tending_is_a_daily_job_of_its_own(sam, machine, program, daily):
    machine(program)
    sam.run("schedule", "install")
    waking = sam.json("schedule", "show")["definition"]
    for _ in range(2):
        sam.run("schedule", "install", "--job", "tend")
    shown = sam.json("schedule", "show")
    assert shown["definition"] == waking and shown["tend"].count(daily) == 1 and "--quiet" in shown["tend"]
    sam.run("schedule", "remove", "--job", "wake")
    assert sam.json("schedule", "show") == shown | {"installed": False, "scheduler": None, "definition": None}
    sam.run("schedule", "remove")
    assert sam.json("schedule", "show")["tend"] is None
