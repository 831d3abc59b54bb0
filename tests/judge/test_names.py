import pytest

from pulse.language.names import find_names, is_aimed_at, mentions, same_name, short_name
from pulse.language.sentences import Extent


def aim(marked, owner="Sam Rivera"):
    """Whom the ask is for, in a mail that also went to Bob and Inès. It stands in brackets if it is not the whole."""
    text = marked.replace("[", "").replace("]", "")
    ask = Extent(marked.index("["), marked.index("]") - 1) if "[" in marked else Extent(0, len(text))
    return is_aimed_at(text, ask, owner, ["Bob Marsh", "Inès Petit", "王伟"])


@pytest.mark.parametrize(
    ("text", "owner"),
    [
        ("sam can u order the toner", "Sam Rivera"),
        ("@samrivera pls order the toner", "Sam Rivera"),
        ("can you order the toner, Sammy?", "Sam Rivera"),
        ("Hi Bob and Sam,\n\nWe ran out.\n[Could you order the toner?]", "Sam Rivera"),
        ("Hi all,\n\nBob, please book the van. [Sam, please order the toner.]", "Sam Rivera"),
        ("Dag Lotte,\n\n[Kun je toner bestellen?]", "Lotte Verhaegen"),
        ("Madame Verhaegen,\n\n[Pourriez-vous commander du toner ?]", "Lotte Verhaegen"),
        ("Hola Ines, ¿pides el tóner?", "Inés Prado"),
        ("Mike, please order the toner.", "Michael Brandt"),
        ("Олег, закажи тонер", "Олег Петров"),
        ("请李娜订一下墨粉", "李娜"),
    ],
)
def test_the_owner_is_named(text, owner):
    assert aim(text, owner) is True


@pytest.mark.parametrize(
    "text",
    [
        "Bob, can you send Sam the file?",
        "@bob please order the toner, cc @sam",
        "Bonjour Inès,\n\n[Peux-tu commander du toner ?]\n\nSam est en copie.",
        "Hi Sam,\n\nThanks for the tip.\n\n[Bob, please order the toner.]",
        "Hi Bob, could you order the toner?",
        "Bob:\n\n[Please order the toner.]",
        "王伟，请订墨粉。",
    ],
)
def test_another_addressee_is_called(text):
    assert aim(text) is False


@pytest.mark.parametrize(
    "text",
    [
        "Hi all,\n\n[Please order the toner.]",
        "Lieber Nachbar,\n\n[kannst du Toner bestellen?]",
        "Sam is away this week. [Please order the toner.]",
        "Dad, can you order the toner?",
        "Ask Bob for the toner, please.",
        "Bob says that we ran out. [Could you order the toner?]",
        "Could you order the toner for the office in Austin, Texas?",
    ],
)
def test_nobody_is_called(text):
    assert aim(text) is None


def test_an_everyday_word_is_not_the_owners_name():
    assert aim("The office will close early, so please clear your desks.", "William Hart") is None


def test_a_name_that_begins_like_another_is_not_that_name():
    assert mentions("Paul, Pauline and Paula", ["Paula Jones"]) == [Extent(18, 23)]


@pytest.mark.parametrize(
    ("other", "is_same"),
    [("Silva, Ana", True), ("ána", True), ("Ana Costa", False), ("Silva", False), ("?", False), (None, False)],
)
def test_a_name_is_the_same_in_another_order_or_as_a_first_name(other, is_same):
    assert same_name("Ana Silva", other) is same_name(other, "Ana Silva") is is_same


@pytest.mark.parametrize("starts", [None, {"ana", "silva", "acme", "will"}])
def test_the_longest_known_name_wins(starts):
    known = {name.lower(): name for name in ("Ana", "Ana Silva", "Silva", "Acme", "Acme Inc.", "Will")}
    found = find_names("ana silva of Acme Inc. will ask Ana about ask_Will.", known, 3, starts)
    assert [name for name, _ in found] == ["Ana Silva", "Acme Inc.", "Ana"]


@pytest.mark.parametrize(
    ("name", "short"),
    [
        ("Ana Silva", "Ana"),
        ("Silva, Ana", "Ana"),
        ("Dr. Ngozi Okafor", "Dr. Okafor"),
        ("Madame Claire Verhaegen", "Madame Verhaegen"),
        ("Harbour Bank", "Harbour Bank"),
        ("+32 470 00 00 00", ""),
    ],
)
def test_short_names(name, short):
    assert short_name(name) == short
