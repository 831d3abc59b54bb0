"""Each invariant holds of a sound home, and can fire."""

import pytest

from adapters.channels import Push
from canon.conversation import Pushes
from canon.store import Change
from canon.sync import SkippedFiles
from tests.judge.scripted import Scripted
from tests.proof.witness import Witness, WitnessedAudit, breaches
from tests.resident import LEASE, at


@pytest.fixture
def canon(sam):
    sam.hear("m", f"The heron was back. {LEASE}")
    sam.run("source", "add", "gone", "jsonl", f"path={sam.root / 'gone'}")
    sam.run("signal", "add", "change", "--key", "k", "--ref", "Direction.md")
    sam.wake(at("09:00"), judge=Scripted().on("m", "request", "Send Ana the signed lease"))
    sam.run("say", "what's up?")
    with sam.canon() as canon:
        yield canon


def fired(canon, **known):
    return [
        list(WitnessedAudit(canon, SkippedFiles(), Witness()).checks()).index(one.invariant) + 1
        for one in breaches(canon, SkippedFiles(), Witness(**known))
    ]


def fired_by(canon, sql):
    canon.db.run("begin")
    try:
        assert canon.db.run(sql).rowcount, sql
        return fired(canon)
    finally:
        canon.db.run("rollback")


def said_again(kind):
    return f"""insert into messages (key, kind, at, text, about, seq, status)
               select replace(key || '2', ':tool_absent2', '2:tool_absent'), kind, at, text, about, seq + 1, status
               from messages where kind = '{kind}'"""


def test_what_can_be_seen_at_rest(canon):
    damage = {
        "update signals set result = null, reason = null where key = 'k'": 1,
        "update signals set result = 'Direction.md@9' where key = 'k'": 1,
        "delete from messages where kind = 'answer'": 1,
        "delete from evidence": 2,
        "update evidence set seq = seq + 9": 2,
        "delete from messages where kind = 'task'": 4,
        said_again("task"): 4,
        said_again("morning"): 5,
        said_again("alert"): 6,
        "update revisions set text = 'other' where path = 'MIND.md'": 7,
        "update records set published = 0 where path = 'MIND.md'": 7,
        "delete from records where path = 'MIND.md'": 7,
    }
    assert fired(canon) == []
    assert {sql: fired_by(canon, sql) for sql in damage} == {sql: [number] for sql, number in damage.items()}


def test_a_second_task_of_one_message_and_a_hole_in_history(canon):
    [task] = canon.tasks.every()
    text = canon.records.text(task.record)
    canon.commit([Change("tasks/copy.md", 0, text.replace(task.id, "copy"))], author="owner", why="copied")
    canon.commit([Change("tasks/copy.md", 1, text.replace(task.id, "copy") + "Mine.\n")], author="owner", why="edited")
    assert fired(canon) == []
    assert fired_by(canon, "delete from revisions where why = 'copied'") == [8]
    assert fired_by(canon, "update revisions set author = 'wake 1', why = 'request' where why = 'copied'") == [3, 4]


def test_what_only_a_witness_can_see(canon):
    [key] = canon.tasks.every()[0].evidence_keys
    once = {one.kind: Push(one.key, one.text) for one in canon.conversation.delivered()}
    pushed = {"phone": list(once.values())}
    assert fired(canon, read=[key], asks=[[key]], pushed=pushed, typed=["# Direction"], bodies=["heron"]) == []
    assert fired(canon, read=["unjudged"]) == [2]
    assert fired(canon, asks=[[key], ["missed"]]) == fired(canon, asks=[]) == [3]
    for kind, number in {"task": 4, "morning": 5, "alert": 6}.items():
        assert fired(canon, pushed={"phone": [once[kind]] * 2}) == [number]
    assert fired(canon, typed=["My own words"]) == [8]
    assert set(fired(canon, bodies=["signed lease"])) == {9}
    pushes = Pushes(canon.db, "phone")
    pushes.begin("p", [once["task"].key], [], canon.db.clock())
    pushes.finish("p", "taken")
    assert fired(canon, pushed={"phone": []}) == [4]


def test_doctor_names_a_breach_and_forgetting_causes_none(sam, canon):
    sam.run("source", "remove", "gone")
    sam.run("say", "done")
    sam.run("forget", "Ana Silva", "--yes")
    sam.run("doctor")
    canon.db.run("delete from evidence")
    assert "“no checkpoint past unjudged evidence” does not hold" in sam.run("doctor", code=1).out
