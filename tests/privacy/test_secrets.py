import unicodedata

import pytest

from pulse.language.privacy import claim_line, person_name
from pulse.language.privacy.secrets import Secrets
from tests.privacy.planted import cases, remarked
from tests.resident import at, files_under

SPELLINGS = {
    "clean": lambda case: case,
    "decomposed": lambda case: unicodedata.normalize("NFD", case),
    "no-break spaces": lambda case: case.replace(" ", "\xa0").replace("'", "’"),
    "CRLF": lambda case: case.replace("\n", "\r\n"),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_each_planted_secret_is_found_and_nothing_else(spelling):
    planted = list(map(SPELLINGS[spelling], cases()))
    assert list(map(remarked, planted)) == planted


@pytest.mark.parametrize(
    ("texts", "title", "stored"),
    [
        (["The password is purple monkey dishwasher."], "Enter monkey dishwasher", "Enter …"),
        (["Gate code", "Could you enter 4821?"], "Enter 4821 (Gate code)", "Enter … (Gate code)"),
        (["Get drive.example.com/s/AbC12 today"], "Download com/s/AbC12", "Download …"),
        (["The password is guest network. Fix the guest network page"], "Try guest network", "Try …"),
        (["Call 0470 12 34 56 about room 12"], "Call 34 56 about room 12", "Call … about room 12"),
        (["Mail ana@silva.example the review.example/lease"], "Review Ana's lease", "Review Ana's lease"),
        (["Open the gate with #2580"], "Try #2580", "Try …"),
        (["Start it with password sunflower"], "Mit Passwort sunflower starten", "Mit Passwort … starten"),
    ],
)
def test_a_title_loses_a_secret_that_it_has_cut_or_parted_from_its_cue(texts, title, stored):
    assert claim_line(Secrets(texts).hide_in(title)) == stored


def test_a_name_that_is_also_a_cue_is_kept():
    assert [person_name(name) for name in ("Tan WEI", "Key, John")] == ["Tan WEI", "Key, John"]


def test_a_wake_makes_the_tasks_and_stores_no_secret(sam):
    asks = {
        "Could you change the wifi password to purple monkey dishwasher by Friday?": "Change the wifi password to …",
        "Could you look at drive.example.com/s/AbCdEf123 by Friday?": "Look at …",
        "Kannst du das Kennwort auf roter Apfel Baum ändern?": "Das Kennwort auf … ändern",
        "Could you try Tr0ub4dor for the password?": "Try … for the password",
    }
    for number, text in enumerate(asks):
        sam.hear(f"m{number}", text, sender=f"Ana {'ABCD'[number]}ell")
    sam.wake(at("09:00"))
    assert sorted(task["title"] for task in sam.tasks()) == sorted(asks.values())
    stored = files_under(sam.vault) | files_under(sam.home.path)
    everything = b" ".join([*stored.values(), *(str(path).encode() for path in stored)]).lower()
    assert not [secret for secret in (b"monkey", b"abcdef123", b"apfel", b"tr0ub") if secret in everything]
