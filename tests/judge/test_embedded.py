"""The embedded judge as a part: what it loads, what it costs, and what holds for any text."""

import subprocess
import sys
from dataclasses import replace
from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from adapters.models import ModelError
from adapters.sources.contract import Owner
from adapters.sources.items import Message, Person
from pulse.judge.contract import Case, OpenItem
from pulse.judge.embedded import thresholds
from pulse.judge.embedded.encoder import MODEL_FOLDER
from pulse.judge.embedded.judge import EmbeddedJudge
from pulse.judge.embedded.page import Flag
from pulse.judge.embedded.reader import Reader
from pulse.judge.gate import SURE, UNSURE
from pulse.judge.selector import embedded_judge

OWNER = Owner(name="Sam Rivera", addresses=frozenset(), zone=ZoneInfo("UTC"))
ANA, SAM = Person("Ana Silva"), Person("Sam Rivera")
MONDAY = datetime(2026, 3, 2, 9, tzinfo=UTC)
ASK = "Could you send me the site survey by Friday?"


def heard(text, **more):
    return replace(Message(id="ana", key="ana", thread="t", at=MONDAY, medium="chat", sender=ANA, text=text), **more)


def written(text):
    return heard(text, id="sam", key="sam", sender=SAM, to=(ANA,), from_owner=True)


def opinion(message, earlier=()):
    return embedded_judge().judge([Case(message=message, earlier=earlier)], OWNER)[0]


def test_headers_change_what_the_same_words_mean():
    def chance(**headers):
        message = heard("Please review the attached and send any comments.", medium="mail", subject="Plan", **headers)
        return max((proposal.confidence for proposal in opinion(message).proposals), default=0)

    assert chance() >= SURE > chance(direct=False, to=(Person("Bo Lind"),) * 30)


def test_an_ask_that_says_nothing_of_its_object_is_only_a_question():
    [proposal] = opinion(heard("Could you sort it out by Friday?")).proposals
    assert UNSURE <= proposal.confidence < SURE


def test_a_yes_in_an_unreadable_thread_is_a_question():
    [proposal] = opinion(written("sure, will do"), earlier=None).proposals
    assert proposal.kind == "acceptance" and UNSURE <= proposal.confidence < SURE


@pytest.mark.parametrize(
    ("text", "due"),
    [
        ("pls order tapas by 3/4", None),  # It could just be Spanish.
        ("pls order tapas after Friday", None),
        ("¿Puedes pagar la factura antes del 3/4?", date(2026, 4, 3)),
    ],
)
def test_a_less_likely_language_gives_no_date_where_english_cannot_tell(text, due):
    [proposal] = opinion(heard(text)).proposals
    assert proposal.due == due


def test_an_ask_at_the_end_of_a_long_mail_is_found():
    news = " ".join(f"Pump {n} was serviced and runs well." for n in range(60))
    [proposal] = opinion(heard(f"Hi Sam,\n\n{news}\n\n{ASK}", medium="mail", subject="Pumps")).proposals
    assert proposal.span.quote == ASK and proposal.confidence >= SURE


def test_only_the_start_of_a_long_mail_to_others_is_read(monkeypatch):
    pages, read = [], Reader.read
    monkeypatch.setattr(Reader, "read", lambda reader, page: pages.append(page) or read(reader, page))
    opinion(heard("The pump was serviced. " * 400, direct=False))
    assert len(pages) == 1


def test_reading_an_earlier_message_again_leaves_a_recorded_job_as_it_is(monkeypatch):
    pages, read = [], Reader.read
    monkeypatch.setattr(Reader, "read", lambda reader, page: pages.append(page) or read(reader, page))
    task = OpenItem(label="t1", title="Send Ana the site survey", threads=frozenset("t"), keys=frozenset(["ana"]))
    case = Case(message=heard("thanks", id="new", key="new"), earlier=[heard(ASK), written("will do")], open=[task])
    embedded_judge().judge([case], OWNER)
    assert [page.flags[:, Flag.JUST_RAISED].any() for page in pages] == [True, False]


@pytest.mark.parametrize("text", ["lol ok", "👍🎉", "Siobhán Ng, Oluwaseun Adebayo", "pls fwd kubernetes configs"])
def test_chat_names_and_emoji_are_no_unknown_language(text):
    assert not opinion(heard(text)).unknown_language


def test_the_score_ranks_asks_that_are_no_task_above_statements():
    texts = (ASK, "Shall we meet for lunch on Thursday?", "The plant closed in 1998.")
    task, proposal, statement = (opinion(heard(text)).score for text in texts)
    assert min(task, proposal) > 0.5 > statement


def test_other_peoples_messages_in_the_batch_change_nothing():
    texts = (ASK, "The roof is done. " * 40, "never mind", "")
    cases = [
        Case(message=heard(text, id=name, key=name, thread=name, sender=Person(name)))
        for name, text in zip(("Ana", "Bo", "Cy", "Dee"), texts, strict=True)
    ]
    alone = [embedded_judge().judge([case], OWNER)[0] for case in cases]
    assert embedded_judge().judge(cases[::-1], OWNER)[::-1] == alone


FRAGMENTS = ["can you", "please", "I'll", "yes", "send", "me", "it", "the map", "by", "Friday", "31/2", "Sam,", "and"]
FRAGMENTS += ["tegen", "vrijdag", "?", ".", "\n", "\r\n\r\n", "- ", "(", '"', "👍", "İ", "\\1", "{}", "<s>"]
TEXTS = st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=5), max_size=30).map(" ".join)


@settings(max_examples=15)
@given(first=TEXTS, second=TEXTS, subject=TEXTS)
def test_any_text_gives_spans_that_are_in_it(first, second, subject):
    ask, reply = heard(f"{first}\n\nCould you post the parcel?", subject=subject), written(second)
    texts = {"ana": f"{ask.subject} {ask.text}", "sam": reply.text}
    for proposal in (*opinion(ask).proposals, *opinion(reply, [ask]).proposals, *opinion(reply, None).proposals):
        assert "\n" not in proposal.title
        for span in filter(None, (proposal.span, proposal.answers)):
            assert span.quote in texts[span.message_id]


def test_the_thresholds_fall_on_the_gates_marks():
    assert [thresholds.confidence(chance, thresholds.CREATE) for chance in (thresholds.ASK, thresholds.CREATE)] == [
        UNSURE,
        SURE,
    ]


def test_a_damaged_model_is_a_judge_error(tmp_path):
    (tmp_path / "encoder.onnx").write_text("not a model")
    with pytest.raises(ModelError, match="could not load"):
        EmbeddedJudge(tmp_path).judge([Case(message=heard(ASK))], OWNER)


def test_the_model_loads_on_first_use_and_in_silence(tmp_path):
    program = """
import sys
from pulse.judge.embedded import encoder, judge
judge.EmbeddedJudge()
assert not {"onnxruntime", "tokenizers", "dateparser"} & set(sys.modules)
encoder.Encoder().encode("Hello")
assert not {"torch", "huggingface_hub"} & set(sys.modules)
"""
    home = {"HOME": str(tmp_path)}
    done = subprocess.run([sys.executable, "-c", program], env=home, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    assert list(tmp_path.iterdir()) == []  # Telemetry would leave a device id here.


def test_the_model_is_small_enough_to_ship():
    assert sum(file.stat().st_size for file in MODEL_FOLDER.iterdir()) < 50_000_000
