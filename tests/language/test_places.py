from zoneinfo import ZoneInfo

import pytest

from pulse.language import places
from pulse.language.places import zone_of


@pytest.mark.parametrize(
    ("place", "zone"),
    [
        ("New York", "America/New_York"),
        ("NYC", "America/New_York"),
        ("Washington D.C.", "America/New_York"),
        ("New Yorker Zeit", "America/New_York"),
        ("San Francisco", "America/Los_Angeles"),
        ("LA", "America/Los_Angeles"),
        ("LA time", "America/Los_Angeles"),
        ("Pacific Standard Time", "America/Los_Angeles"),
        ("the west coast", "America/Los_Angeles"),
        ("Paris, Texas", "America/Chicago"),
        ("heure de Londres", "Europe/London"),
        ("the UK", "Europe/London"),
        ("Japan", "Asia/Tokyo"),
        ("São Paulo", "America/Sao_Paulo"),
        ("La Paz", "America/La_Paz"),
        ("España", "Europe/Madrid"),
        ("europe/lisbon", "Europe/Lisbon"),
        ("UTC+2", "Etc/GMT-2"),
    ],
)
def test_a_place_gives_its_zone(place, zone):
    assert zone_of(place) == ZoneInfo(zone)


@pytest.mark.parametrize("place", ["the US", "Australia", "Georgia", "Washington", "CST", "IST", "home", "time", ""])
def test_a_place_that_is_unknown_or_has_several_clocks_gives_none(place):
    assert zone_of(place) is None


def test_each_listed_zone_exists():
    assert all(map(ZoneInfo, places._WELL_KNOWN))
