import pytest

from adapters.models import ModelError
from ops.topics.journals import read_journals
from ops.topics.score_journals import outcomes, summary
from pulse.config import JOURNAL_HEADING
from pulse.errors import PulseError
from pulse.journal import embedded, words
from pulse.journal.pool import Pool
from pulse.journal.tagging import segment

TOP = "# Running Notes / Considerations\n"
CYCLING = [
    "What if I cycled to work instead of driving, at least from April to October?",
    "The hill on the way home is the real obstacle, especially with a laptop on my back.",
    "An electric model would flatten it, though they cost as much as a year of petrol.",
    "Borrowing one for a fortnight would show whether I would keep it up.",
]
CANKER = "The apple tree has canker on two branches and needs cutting back before the sap rises."
WATCH = "Grandad's watch has stopped again, and the jeweller in town has closed for good."


def run(body, top=TOP):
    return segment(top + body, JOURNAL_HEADING, embedded.judge)


def letters(body):
    """Return a letter for each line, the same for those of one thread."""
    found = [thread.raw_text.split("\n") for thread in run(body).threads]
    lines = (line for line in body.split("\n") if line and "carried over" not in line)
    return "".join(next("abcdefg"[n] for n, own in enumerate(found) if line in own) for line in lines)


def on_two_days(one, other):
    return f"- {one}\n- Oil the hinges\n\n*carried over from 2026-02-23*\n- Buy stamps\n- {other}"


@pytest.fixture
def encoded(monkeypatch):
    """The texts that the topic head is given."""
    texts, topic_of = [], words.topic_of
    monkeypatch.setattr(words, "topic_of", lambda text: texts.append(text) or topic_of(text))
    words.vector_of.cache_clear()
    words.read_word.cache_clear()
    return texts


@pytest.mark.parametrize(
    ("body", "threads"),
    [
        ("- dentist\n  - crown\n  - unrelated: the gym\n    - notice\n  - x-rays\n- book the dentist", "aabbaa"),
        ("- Zahnarzt\n  - Krone\n  - übrigens: Fahrrad abholen", "aab"),
        ("- milk\nhttps://a.example/x\ngood overview\n\nWorth a look\nhttps://a.example/y", "abbcc"),
        ("Is the pricing page what loses people?\nBut the survey says no.\n\nSo try both.\nWater the figs", "aaab"),
        ("Packing for Oslo:\n- gloves\n- adapter\n\nTo do:\n- bins\n- stamps", "aaabcd"),
        ("- read https://a.example/x\n- bins\n- Ana sent https://a.example/x too", "aba"),
        ("- Taxes: find the receipts\n- Idea: a shed\n- Taxes: ask about the limit\n- Idea: a podcast", "abac"),
    ],
)
def test_layout_holds_a_note_together(body, threads):
    assert letters(body) == threads


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("VPN drops at noon", "ask IT about the VPN"),
        ("Job offer - Tamsin", "Tamsin - negotiate salary before signing"),
        ("cat is off her food", "take the kitten to the vet"),
        ("hipoteca", "préstamo de la casa: fijo o variable"),
        ("Nebenkostenabrechnung prüfen", "Mieterverein wegen der Nebenkosten anrufen"),
        ("fuite dans la salle de bain", "le plombier vient pour la fuite"),
        ("paspoort verlengen", "pasfoto's laten maken voor het paspoort"),
    ],
)
def test_one_concern_on_two_days_is_one_thread(one, other):
    assert letters(on_two_days(one, other)) == "abca"


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Renew car insurance", "Renew home insurance"),
        ("Flight to Rome for the fair", "Flight to Paris for the fair in May"),
        ("Mira wants lunch", "Mira is away"),
        ("Call Ana Silva about the lease", "A present for Ana Silva"),
        ("kitchen tap drips", "kitchen paint colour"),
        ("Fix the bike", "Fix the login bug"),
    ],
)
def test_lookalikes_stay_apart(one, other):
    assert letters(on_two_days(one, other)) == "abcd"


def test_an_exploration_stays_whole_and_what_is_around_it_stays_apart():
    assert letters("\n\n".join(["Renew the permit", *CYCLING, "Buy stamps"])) == "abbbbc"
    assert letters("\n\n".join([*CYCLING, CANKER, WATCH])) == "aaaabc"


@pytest.mark.parametrize(
    ("body", "threads"),
    [
        ("- 周五前把租房合同寄给房东\n- 买牛奶\n- 租房合同还没签字", "aba"),
        ("- купить молоко\n- подписать договор аренды\n- позвонить врачу\n- договор аренды не готов", "abcb"),
        ("- 🎉\n- 🚗\n- 12\n- 13", "abcd"),
        ("- kupić mleko\n- zadzwonić do dentysty\n- przegląd samochodu\n- oddać książki", "abcd"),
    ],
)
def test_what_the_model_cannot_read_is_joined_by_its_words_alone(body, threads):
    assert letters(body) == threads


def test_only_a_line_of_unrelated_concerns_is_multi():
    multi = [
        *("VPN / taxes / new laptop", "- todo: bins; stamps; dentist", "- call plumber / renew passport"),
        *("gym/visa/plumber", "Heizung/Pass/Geschenk", "bins, stamps, dentist", "налоги / врач / ноутбук"),
    ]
    single = [
        *("pros / cons of moving", "Colours: red / green / blue", "see a/b/c", "12 / 03 / 2026", "| a | b | c |"),
        *("src/main/java", "~/tax/dentist/car", "tax/dentist/car.pdf", "https://a.example/tax/dentist/car"),
        *("tea/coffee/juice", "flour, sugar, yeast", "Tired, slept badly, early night"),
    ]
    result = run("\n---\n".join(multi + single))
    assert [thread.raw_text for thread in result.threads if thread.has_multi_flag] == multi


def test_a_new_line_joins_one_of_two_settled_threads_and_they_stay_two():
    settled = "".join(f"<!-- [t_00000{n}] -->\n- VPN drops at noon\n<!-- [/t_00000{n}] -->\n" for n in (1, 2))
    threads = run(f"{settled}- VPN drops at noon\n").threads
    assert [thread.id for thread in threads] == ["t_000001", "t_000002"]
    assert sum(thread.line_count for thread in threads) == 3


def test_a_second_run_encodes_only_what_is_near_a_new_line(encoded):
    settled = "".join(f"<!-- [t_{n:06}] -->\n- parcel {n}\n<!-- [/t_{n:06}] -->\n" for n in range(1000))
    run(settled)
    assert encoded == []
    run(f"{settled}- dentist\n")
    assert 0 < len(encoded) < 200


def test_each_passage_is_compared_with_a_bounded_number(monkeypatch):
    compared, pair_features = [], Pool.pair_features
    monkeypatch.setattr(Pool, "pair_features", lambda pool, pair: compared.append(pair) or pair_features(pool, pair))
    run("".join(f"- VPN drops, ticket {n} is open since {n + 500}\n" for n in range(150)))
    assert len(compared) < 150 * 25


def test_a_damaged_model_is_named_in_words(monkeypatch):
    def damaged(text):
        raise ModelError("The model is damaged.", "Install Pulse again.")

    monkeypatch.setattr(words, "topic_of", damaged)
    with pytest.raises(PulseError, match="Install Pulse again"):
        run("- never seen before\n- nor this one\n")


def test_the_scorer_counts_pairs_of_lines(tmp_path):
    file = tmp_path / "journals.txt"
    file.write_text("=== one\na|- VPN drops\na|  - at noon\nb*|- gym / visa / plumber\nc|- VPN drops\n")
    [journal] = read_journals(file)
    assert list(summary(outcomes(journal))) == [
        "pairs of lines: precision 0.333 (1/3), recall 1.000 (1/1)",
        "pairs from different places: precision 0.000 (0/2), recall 0.000 (0/0)",
        "multi: precision 1.000 (1/1), recall 1.000 (1/1)",
    ]
