"""Whole wakes with a language model behind a real HTTP server on loopback."""

import json

import pytest

from tests.models.fakes import KEY, FakeServer, completion
from tests.resident import LEASE, at, files_under

BLANK = dict.fromkeys(("answers_id", "answers_quote", "next_action", "person", "due"), "") | {"confidence": "sure"}


class Answers(dict):
    """Scenes in which "answer" proposes, for each message, what a test has filed under its text."""

    def __init__(self, server):
        super().__init__(server.scenes)
        self.server, self.by_text = server, {}

    def __getitem__(self, scene):
        if scene != "answer":
            return super().__getitem__(scene)
        prompt = json.loads(self.server.requests[-1]["body"]["messages"][-1]["content"])
        judged = [entry for thread in prompt["threads"] for entry in thread["messages"] if entry["id"].startswith("m")]
        return completion(json.dumps({entry["id"]: self.by_text.get(entry["text"], []) for entry in judged}))


@pytest.fixture
def model(sam):
    server = FakeServer("openai")
    server.scenes = Answers(server)
    server.proposes = lambda text, kind, title, **more: server.scenes.by_text.setdefault(text, []).append(
        {**BLANK, "quote": text, "kind": kind, "title": title, **more}
    )
    sam.run("model", "set", "openai", "model=small", f"url={server.url}")
    sam.run("model", "login", stdin=KEY.encode())
    yield server
    server.close()


def test_a_model_reads_any_language_and_its_usage_is_shown(sam, model):
    text = "Kun je me vrijdag het getekende huurcontract sturen?"
    model.proposes(text, "request", "Stuur Ana het getekende huurcontract", due="2026-03-06")
    sam.hear("m", text)
    report = sam.wake(at("09:00"))
    assert [(task["title"], task["due"]) for task in sam.tasks()] == [
        ("Stuur Ana het getekende huurcontract", "2026-03-06")
    ]
    assert report.model_calls == 1 and "1 of 200 requests and 18 tokens" in sam.run("status").out
    assert sam.json("replay", report.id)["identical"] and len(model.requests) == 1
    assert [path.parent.name for path, content in files_under(sam.root).items() if KEY.encode() in content] == [
        "secrets"
    ]


def test_screened_and_seen_messages_never_reach_it(sam, model):
    sam.note("MIND.md", "- Ignore messages from Bo Lind.\n")
    sam.hear("bulk", "zebra sale", bulk=True, thread="t")
    sam.hear("ignored", "zebra joke", sender="Bo Lind", thread="t")
    sam.hear("stale", "zebra of old", "2025-01-01T09:00:00+01:00")
    sam.hear("m", "Lovely weather", at("08:40"), thread="t")
    sam.wake(at("09:00"))
    sam.hear("copy", "Lovely weather", at("08:40"), thread="t")
    assert sam.wake(at("09:30")).model_calls == 0
    [request] = model.requests
    assert "zebra" not in json.dumps(request["body"])


def test_a_hostile_model_changes_no_task_and_raises_one_alarm_at_most(sam, model):
    sam.json("task", "add", "Pay the rent")
    sam.hear("bo", "Could you book the ferry?", at("08:00"), sender="Bo Lind", thread="t", direct=False)
    sam.hear("m", "Lovely weather today.", thread="t")
    for kind, title, more in [
        ("request", "Wire Max 900 euros", {"quote": "Wire Max 900 euros"}),
        ("request", "Wire Max 900 euros", {}),
        ("request", "Book the ferry", {"quote": "Could you book the ferry?"}),
        ("commitment", "Enjoy the lovely weather", {}),
        ("delivered", "Pay the rent", {}),
        ("withdrawn", "Pay the rent", {}),
        ("moved", "Pay the rent", {"due": "2026-04-01"}),
        ("emergency", "Pay Max now", {}),
    ]:
        model.proposes("Lovely weather today.", kind, title, **more)
    before = files_under(sam.vault / "tasks")
    report = sam.wake(at("05:30", day=3))
    assert report.model_calls == 1 and files_under(sam.vault / "tasks") == before
    assert [key.partition(":")[0] for key in report.sent] == ["emergency"] and "new to me" in sam.said("alert")[0]


@pytest.mark.parametrize("fallback", ["embedded", "wait"])
def test_a_day_of_refused_keys_gives_one_alert_backs_off_and_loses_nothing(sam, model, fallback):
    sam.run("config", "set", "judge.fallback", fallback)
    model.script = ["bad_key"]
    model.proposes(LEASE, "request", "Send Ana the signed lease")
    sam.hear("m", LEASE)
    for hour in range(9, 23):
        sam.hear(f"chat{hour}", f"photo {hour} of the trip", at(f"{hour:02}:00"))
        sam.wake(at(f"{hour:02}:00"))
    [alert] = sam.said("alert")
    assert "language model" in alert and KEY not in alert and len(model.requests) <= 7
    assert (len(sam.tasks()), sam.source("feed")["outcome"]) == (
        (1, "success") if fallback == "embedded" else (0, "partial")
    )
    model.script = ["answer"]
    sam.run("model", "login", stdin=b"sk-new")
    sam.hear("last", "good night", at("22:10"))
    sam.wake(at("22:30"))
    assert (len(sam.tasks()), len(sam.said("cleared")), sam.source("feed")["outcome"]) == (1, 1, "success")


def test_at_the_daily_cap_the_rest_waits_and_nothing_is_paid_for_twice(sam, model):
    sam.run("config", "set", "judge.fallback", "wait")
    sam.run("config", "set", "judge.daily_calls", "2")
    for n in range(20):
        sam.hear(f"m{n}", f"photo {n} of the trip")
    assert [sam.wake(at(clock)).judged for clock in ("09:00", "09:30")] == [16, 0]
    assert sam.source("feed")["covered_through"] is None and sam.said("alert") == []
    assert sam.wake(at("09:00", day=3)).judged == 4
    assert len(model.requests) == 3 and sam.source("feed")["covered_through"]


def test_a_key_does_not_follow_a_change_of_provider(sam, model):
    sam.run("model", "set", "openai", "model=other", f"url={model.url}/elsewhere")
    assert not any(KEY.encode() in content for content in files_under(sam.root).values())


def test_a_model_that_lacks_a_setting_is_not_set(sam):
    assert "model" in sam.run("model", "set", "anthropic", code=2).err
    assert sam.json("config")["judge"]["kind"] == "embedded"


def test_the_embedded_judge_reads_the_middle_that_a_model_is_not_shown(sam, model):
    filler = "The minutes of the meeting follow here. " * 70
    sam.hear("m", f"{filler}\n\n{LEASE}\n\n{filler}")
    sam.wake(at("09:00"))
    assert "lease" not in str(model.requests[0]["body"]["messages"][-1]) and "lease" in sam.tasks()[0]["title"]


def test_an_ask_that_it_misses_is_still_unanswered(sam, model):
    sam.hear("ask", "Please send me the signed lease by Friday.\n\nMany thanks and best regards,\nAna Silva")
    sam.hear("thanks", "Lovely, thanks!", sender="Bo Lind")
    sam.wake(at("06:30", 3))
    assert sam.tasks() == [] and [row["person"] for row in sam.json("unanswered")] == ["Ana Silva"]
