import time
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest
from freezegun import freeze_time

from adapters.sources.contract import Dialogue, MemoryCredential, Outcome, SourceError
from adapters.sources.github import GitHubSettings
from adapters.sources.github import api as github_api
from tests.resident import at
from tests.sources.fake_github import TOKEN, user
from tests.sources.stores import MONDAY, Reader, open_source
from tests.sources.web_stores import GitHubStore

ASKED = ("Ana Silva", "Please review pull request acme/site#1.")
WITHDRAWN = ("Ana Silva", "Never mind, no need to review pull request acme/site#1.")


@pytest.fixture
def store(tmp_path):
    with closing(GitHubStore(tmp_path)) as store:
        yield store


@pytest.fixture
def hub(store):
    return store.hub


@pytest.fixture
def reader(store):
    return Reader(store)


def for_sam(reader):
    return [(one.sender.name, one.text) for one in reader.read() if one.direct and not one.bulk]


def failure(reader):
    with pytest.raises(SourceError) as raised:
        reader.read()
    return raised.value


def test_a_review_is_asked_once_and_the_owners_silent_answer_is_found(hub, reader):
    pull = hub.open()
    pull.request_review()
    assert for_sam(reader) == [ASKED]
    pull.happen("labeled", "bo")
    pull.comment("bo", "Can you rebase?")
    pull.request_review()
    assert for_sam(reader) == []
    pull.happen("reviewed", "SamR", state="approved")
    [done] = reader.read()
    assert (done.text, done.from_owner) == ("I reviewed pull request acme/site#1.", True)
    assert [person.name for person in done.to] == ["Ana Silva"]
    pull.happen("closed", "bo")
    assert reader.read() == []


@pytest.mark.parametrize("events", [["review_request_removed"], ["merged", "closed"], ["closed"]])
def test_a_review_that_lapses_is_withdrawn_once_by_the_asker(hub, reader, events):
    pull = hub.open()
    pull.request_review()
    for event in events:
        pull.request_review("bo", event=event)
    assert for_sam(reader) == [ASKED, WITHDRAWN]


def test_bots_teams_and_other_peoples_work_ask_nothing(hub, reader):
    hub.open().request_review("renovate[bot]")
    hub.open("renovate[bot]", body="@SamR please merge").request_review("renovate[bot]")
    hub.open().request_review(of="bo")
    hub.open().happen("review_requested", "bo", requested_team={"name": "core"})
    hub.open().happen("assigned", "SamR", assignee=user("SamR"))
    assert for_sam(reader) == [ASKED]


@pytest.mark.parametrize(
    ("body", "heard"),
    [
        ("> Is it done?\r\n\r\n@samr can you **run** `make`?", "@Sam can you run make?"),
        ("<!-- Please fill in -->\n- [ ] Please add docs\n\n@SamR see [this](https://a.example)", "@Sam see this"),
        ("> @SamR can you look?\n\nAgreed", None),
        ("```\n@SamR\n```\nCan you try `@SamR`?", None),
        ("@SamR2 @samr/team, can you mail x@samr.example?", None),
        ("@bo can you look? cc @SamR", None),
    ],
)
def test_a_mention_counts_only_in_the_writers_own_words(hub, reader, body, heard):
    hub.open("bo").comment("anasilva", body)
    assert for_sam(reader) == ([("Ana Silva", heard)] if heard else [])


def test_a_review_of_the_owners_work_asks_once_for_all_its_remarks(hub, reader):
    pull = hub.open("SamR")
    review = pull.happen("reviewed", "bo", state="changes_requested", body="Please see below.")
    for body in ("Can you rename this?", "@SamR can you ask legal?"):
        pull.happen("line", "bo", MONDAY - timedelta(days=30), body=body, pull_request_review_id=review["id"])
    draft = pull.happen("reviewed", "SamR", state="pending", submitted_at=None)
    pull.happen("line", "SamR", body="I will fix it", pull_request_review_id=draft["id"])
    assert for_sam(reader) == [("bo", "Please update pull request acme/site#1."), ("bo", "@Sam can you ask legal?")]
    pull.request_review("SamR", of="bo")
    assert for_sam(reader) == [("Sam Rivera", "I updated pull request acme/site#1.")]


def test_old_and_excluded_threads_are_not_downloaded_and_an_idle_poll_is_conditional(store, hub, reader):
    store.settings["exclude_folders"] = "other/*"
    hub.open().request_review()
    hub.open().notified_at = MONDAY - timedelta(days=15)
    hub.open(repository="other/site").request_review()
    assert for_sam(reader) == [ASKED]
    assert not any(request.path.endswith(("/2", "/3")) for request in hub.requests)
    hub.requests.clear()
    assert reader.read() == []
    conditional = [any(name.startswith("if-") for name in request.headers) for request in hub.requests]
    assert conditional == [True, True]


@pytest.mark.parametrize("status", [403, 404, 500])
def test_a_thread_that_cannot_be_read_is_counted_once_and_read_when_it_can(hub, reader, status):
    hidden = hub.open()
    hidden.request_review()
    hidden.status = status
    hub.open(body="@SamR hello")
    hub.other_notifications.append(hub.notification("9", {"type": "Discussion", "url": None}, hub.clock))
    assert (reader.texts(), len(reader.set_aside)) == (["@Sam hello"], 2)
    assert (reader.texts(), reader.set_aside) == ([], [])
    hidden.status = 200
    assert for_sam(reader) == [ASKED]


def test_many_threads_come_in_batches_and_what_cannot_be_listed_is_a_gap(hub, reader, monkeypatch):
    monkeypatch.setattr(github_api, "_MAX_NOTIFICATION_PAGES", 1)
    for number in range(51):
        hub.open(body=f"Number {number}", pull=False)
    assert reader.texts() == [f"Number {number}" for number in range(1, 51)]
    assert reader.batches[0].gap == (MONDAY - timedelta(days=14), hub.issues[2].notified_at)
    assert len(reader.batches) > 1 and not any(batch.gap for batch in reader.batches[1:])


def test_a_long_absence_is_a_gap(store, reader):
    reader.read()
    reader.read(open_source(store, now=MONDAY + timedelta(days=100)))
    assert reader.batches[0].gap == (MONDAY + timedelta(hours=12), MONDAY + timedelta(days=10))


@freeze_time("2026-03-02 12:00:00")
def test_a_rate_limit_is_not_a_bad_token(hub, reader):
    spent = {"x-ratelimit-remaining": 0, "x-ratelimit-reset": int(time.time()) + 3000}
    hub.script = [(403, {}, spent), (403, {}, {"retry-after": 90}), (403, {"message": "A secondary rate limit"})]
    errors = [failure(reader) for _ in range(3)]
    assert {error.outcome for error in errors} == {Outcome.RATE_LIMITED}
    assert [error.retry_after for error in errors] == [3000, 90, 60]


def test_each_wrong_token_names_its_fix(store, hub, reader):
    hub.script = [(403, {"message": "Resource not accessible by personal access token"})] * 2
    assert "classic" in failure(reader).fix
    for token in (None, "ghp_revoked"):
        store.credential = MemoryCredential(token)
        error = failure(reader)
        assert (error.outcome, error.fix) == (Outcome.AUTH_FAILED, "Run `pulse source login test`.")


@pytest.mark.parametrize("expiry", ["2026-03-04 14:00:00 UTC", "2026-03-04 15:00:00 +0100", None])
def test_login_keeps_the_expiry_beside_the_token(store, hub, expiry):
    hub.expiry = expiry
    open_source(store).login(Dialogue(tell=print, ask_secret=lambda _: f" {TOKEN}\n", open_browser=print))
    assert open_source(store).credential_expires_at() == (expiry and datetime(2026, 3, 4, 14, tzinfo=UTC))
    assert open_source(store).account() == "127.0.0.1 1"


@pytest.mark.parametrize(
    ("typed", "api"),
    [
        ("https://github.com/acme", "https://api.github.com/"),
        ("acme.ghe.com", "https://api.acme.ghe.com/"),
        ("git.acme.example", "https://git.acme.example/api/v3/"),
        ("https://git.acme.example/api/v3", "https://git.acme.example/api/v3/"),
    ],
)
def test_the_api_is_found_from_the_sites_address(typed, api):
    assert GitHubSettings(url=typed).url == api


def test_wakes_open_and_close_the_right_tasks(sam, hub):
    sam.run("source", "add", "code", "github", f"url={hub.url}")
    sam.run("source", "login", "code", stdin=TOKEN.encode())
    reviewed, merged, assigned = hub.open(), hub.open(), hub.open(pull=False)
    reviewed.request_review()
    merged.request_review()
    assigned.happen("assigned", "anasilva", assignee=user("SamR"))
    sam.wake(at("12:00"))
    reviewed.happen("reviewed", "SamR", state="approved")
    merged.happen("merged", "bo")
    sam.wake(at("12:30"))
    assert {task["title"]: task["status"] for task in sam.tasks("--all")} == {
        "Review pull request acme/site#1": "done",
        "Review pull request acme/site#2": "dropped",
        "Resolve issue acme/site#3": "todo",
    }


def test_an_edit_that_is_for_the_owner_is_read_once_under_the_same_id(hub, reader):
    issue = hub.open(body="Could someone check this?", pull=False)
    [first] = reader.read()
    issue.fields["body"] = "@SamR could you check this?"
    issue.comment("anasilva", "Agreed")
    edited, _ = reader.read()
    assert (edited.id, edited.direct, edited.text) == (first.id, True, "@Sam could you check this?")
    issue.comment("anasilva", "Still agreed")
    assert reader.texts() == ["Still agreed"]


def test_an_edited_ask_makes_no_second_task(sam, hub):
    sam.run("source", "add", "code", "github", f"url={hub.url}")
    sam.run("source", "login", "code", stdin=TOKEN.encode())
    issue = hub.open(body="@SamR can you send me the budget?", pull=False)
    sam.wake(at("12:00"))
    issue.fields["body"] = "@SamR can you send me the budget by Friday?"
    issue.happen("labeled", "anasilva")
    sam.wake(at("12:30"))
    assert [task["due"] for task in sam.tasks("--all")] == ["2026-03-06"]
