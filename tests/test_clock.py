"""What reads the host's clock. Everything else is handed a clock or a moment."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from freezegun import freeze_time

from adapters.channels import cursor_for_now
from pulse.clock import system_clock

BRUSSELS = ZoneInfo("Europe/Brussels")


def test_the_clock_is_the_hosts_unless_a_start_is_given(monkeypatch):
    monkeypatch.delenv("PULSE_NOW", raising=False)
    with freeze_time("2026-03-02 08:00:00") as host:
        real = system_clock(BRUSSELS)
        monkeypatch.setenv("PULSE_NOW", "2026-07-01T09:00")
        given = system_clock(BRUSSELS)
        host.tick(timedelta(minutes=5))
        assert real() == datetime(2026, 3, 2, 8, 5, tzinfo=UTC)
        assert given() == datetime(2026, 7, 1, 9, 5, tzinfo=BRUSSELS)


@pytest.mark.parametrize(("host_time", "day"), [("22:59:00", "2026-03-03"), ("23:01:00", "2026-03-04")])
def test_tomorrow_turns_at_the_owners_midnight(sam, host_time, day):
    with freeze_time(f"2026-03-02 {host_time}"):
        sam.run("pause", "--until", "tomorrow", PULSE_NOW="")
    assert (sam.home.path / "paused").read_text() == f"{day}T00:00:00+01:00"


@pytest.mark.parametrize(("day", "is_stale"), [("2026-03-01", False), ("2026-03-20", True)])
def test_lint_without_a_home_goes_by_the_hosts_day(sam, tmp_path, day, is_stale):
    (notes := tmp_path / "notes").mkdir()
    (notes / "Ana.md").write_text(
        "---\ntype: person\n---\n## State\n\n- **next_action:** Call on 2026-03-10\n\n## Log\n"
    )
    with freeze_time(f"{day} 12:00:00"):
        ran = sam.run("notes", "lint", "--vault", notes, code=None, PULSE_NOW="", PULSE_HOME=str(tmp_path / "none"))
    assert ("stale-next-action" in ran.out) == is_stale


@freeze_time("2026-03-02 08:00:00")
def test_a_channels_first_cursor_is_the_hosts_time_whatever_pulse_now_says(monkeypatch):
    monkeypatch.setenv("PULSE_NOW", "2030-01-01T00:00")
    assert cursor_for_now() == "1772438400:"
