import pytest

from tests.resident import LEASE, at

ASK = "Could you renew the football club membership?"


def heard(sam, judge, sentence):
    sam.note("MIND.md", f"\ufeff# Mind\r\n\r\n- {sentence}\r\n")
    sam.hear("m", ASK, sender="Bob Marsh", address="bob@marsh.example", chat="Club Talk")
    return bool(sam.wake(at("09:00"), judge=judge.on("m", "request", "Renew the football club membership")).created)


@pytest.mark.parametrize(
    "sentence",
    [
        "Ignore messages from Bob Marsh.",
        "ignore everything from BOB",
        "Ignore Bob Marsh",
        "Please ignore Bob's messages; he only sends jokes.",
        "Never make Tasks from Bob Marsh.",
        "Don't create tasks from messages from Carol or Bob.",
        "No tasks about football.",
        "Requests from Bob Marsh are not Tasks.",
        "Ignore mail from marsh.example",
        "Ignore messages from Bob about football.",
        "Ignore messages in the Club Talk group.",
        "Club memberships are never tasks.",
        "“Renew the club membership” from Bob Marsh is not a Task.",
    ],
)
def test_a_sentence_in_mind_is_obeyed_by_any_judge(sam, judge, sentence):
    assert not heard(sam, judge, sentence)
    assert "MIND.md says" in sam.run("why", "jsonl://feed/m").out


@pytest.mark.parametrize(
    "sentence",
    [
        "Ignore messages from Bob Stone.",
        "Never ignore Bob Marsh.",
        "Bob Marsh is my brother.",
        "Ignore messages from Bob about tennis.",
        "Ignore Bob unless he asks for something.",
        "Ignore messages",
        "“Renew the club membership” from Carol Day is not a Task.",
    ],
)
def test_other_sentences_silence_nobody(sam, judge, sentence):
    assert heard(sam, judge, sentence)
    assert list(judge.seen[0].instructions) == [sentence]


def test_a_dismissal_is_learned_once_and_holds_until_its_sentence_is_deleted(lease, judge):
    sentence = "- “Send Ana the signed lease” from Ana Silva is not a Task.\n"
    lease.run("task", "update", "lease", "--status", "dropped")
    lease.hear("again", "Please send that lease", at("09:10"))
    assert lease.wake(at("09:30"), judge=judge.on("again", "request", "Send Ana the lease")).created == []
    assert lease.read("MIND.md").count(sentence) == 1
    lease.note("MIND.md", lease.read("MIND.md").replace(sentence, ""))
    lease.hear("third", LEASE, at("09:40"))
    assert len(lease.wake(at("10:00"), judge=judge.on("third", "request", "Send Ana the lease")).created) == 1
    assert sentence not in lease.read("MIND.md")


def test_an_ask_that_was_withdrawn_is_no_dismissal(lease, judge):
    lease.hear("off", "Never mind", at("09:10"), thread="t")
    lease.wake(at("09:30"), judge=judge.on("off", "withdrawn"))
    lease.hear("on", "I need the signed lease after all", at("09:40"), thread="t")
    assert len(lease.wake(at("10:00"), judge=judge.on("on", "request", "Send Ana the signed lease")).created) == 1
    assert "lease" not in lease.read("MIND.md")
