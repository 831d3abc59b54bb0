from datetime import date

from canon.markdown.document import Document
from pulse.tasks import matching, requests, updates
from tests.resident import at

TITLE = "Send Ana the signed lease"


def test_a_task_cites_its_first_ask_its_changes_and_only_the_latest_repeats(lease, judge, monkeypatch):
    monkeypatch.setattr(updates, "MAX_REPEATS", 2)
    lease.hear("moved", "The signed lease can wait until 9 March.", at("09:05"), thread="t")
    judge.on("moved", "moved", "the signed lease", due=date(2026, 3, 9))
    for number in range(4):
        lease.hear(f"m{number}", "Could you send me the signed lease?", at(f"09:1{number}"))
        judge.on(f"m{number}", "request", TITLE)
    wake = lease.wake(at("09:30"), judge=judge)
    [task] = lease.tasks()
    document = Document(lease.read(task["path"]))
    assert document.fields["evidence"] == [f"jsonl://feed/{name}" for name in ("ask", "moved", "m2", "m3")]
    assert len(document.fields["evidence"]) == len(document.fields["evidence_keys"]) == len(document.bullets("Log"))
    lease.run("undo", wake.id)
    assert Document(lease.read(task["path"])).fields["evidence"] == ["jsonl://feed/ask"]


def test_a_full_work_thread_is_followed_by_another_and_a_long_thread_finds_the_same_records(sam, judge, monkeypatch):
    monkeypatch.setattr(requests, "MAX_TASKS_A_THREAD", 3)
    for number in range(7):
        sam.hear(f"m{number}", f"Could you water fern {number}?", thread="other" if number == 5 else "chat")
        judge.on(f"m{number}", "request", f"Water fern {number}")
    sam.wake(at("09:00"), judge=judge)
    assert [len(Document(file.read_text()).fields["tasks"]) for file in sam.vault.glob("threads/*")] == [3, 3]
    with sam.canon() as canon:
        thread = canon.ledger.with_ref("jsonl://feed/m0")[0].thread
        found = [canon.ledger.records_in_thread(thread, limit) for limit in (2, 6)]
        monkeypatch.setattr("canon.ledger._LONG_THREAD", 4)
        assert [canon.ledger.records_in_thread(thread, limit) for limit in (2, 6)] == found


def test_the_oldest_of_many_waits_is_matched_without_looking_into_the_others(sam, judge, monkeypatch):
    monkeypatch.setattr(matching, "MAX_CANDIDATES", 2)
    things = ["budget", "contract", "photos", "minutes", "invoice", "drawings"]
    for thing in things:
        sam.hear(thing, f"I will send you the {thing}.")
        judge.on(thing, "wait", f"Send the {thing}")
    sam.wake(at("09:00"), judge=judge)
    looked_into, of = [], matching.Obligation.of
    monkeypatch.setattr(matching, "_MAX_SHOWN", 0)
    monkeypatch.setattr(matching.Obligation, "of", lambda canon, it: looked_into.append(it.title) or of(canon, it))
    sam.hear("again", "I will send you the budget.", at("09:10"))
    sam.wake(at("09:30"), judge=judge.on("again", "wait", "Send the budget"))
    assert looked_into == ["Ana to send the budget"]
    assert len(list(sam.vault.glob("threads/*"))) == len(things)


def test_titles_that_share_only_a_common_word_are_not_ranked(sam, monkeypatch):
    monkeypatch.setattr("canon.tasks._COMMON_TITLES", 2)
    titles = ["Review the budget", "Review the lease", "Review the minutes", "Sign the lease"]
    for number, title in enumerate(titles):
        sam.note(f"tasks/{number}.md", f"---\nstatus: todo\n---\n# {title}\n")
    with sam.canon() as canon:
        found = canon.tasks.with_title_like(["review", "lease"], two_of=["review", "lease"])
        assert [task.title for task in found] == ["Review the lease", "Sign the lease"]
        assert len(canon.tasks.with_title_like(["review"], two_of=["review"])) == 3
