"""Signing in to Google and Microsoft, and staying signed in."""

import json
import subprocess
import sys
from datetime import UTC, timedelta
from urllib.parse import parse_qsl, urlsplit

import pytest
from pydantic import ValidationError

from adapters.sources import source_class, web
from adapters.sources.contract import Checkpoint, MemoryCredential, Outcome, SourceError
from adapters.sources.oauth import consent
from adapters.sources.oauth import source as oauth_source
from tests.sources import fake_microsoft
from tests.sources.api_stores import CALENDAR_STORES, STORES, OutlookMailStore, opened
from tests.sources.fake_http import HANG
from tests.sources.fake_oauth import browse, dialogue, refusal
from tests.sources.stores import MONDAY, Reader, open_source


@pytest.fixture(params=STORES)
def store(request, tmp_path, monkeypatch):
    monkeypatch.setattr(web, "FIRST_PAUSE", 0)
    yield from opened(request.param, tmp_path)


@pytest.fixture(params=STORES + CALENDAR_STORES)
def any_store(request, tmp_path):
    yield from opened(request.param, tmp_path)


@pytest.fixture
def outlook(tmp_path):
    yield from opened(OutlookMailStore, tmp_path)


def failure_of(call, *arguments):
    with pytest.raises(SourceError) as raised:
        call(*arguments)
    assert "rivera.example" not in raised.value.cause + raised.value.fix
    return raised.value


def test_a_login_asks_only_to_read_and_is_enough_for_a_wake(any_store):
    any_store.credential, told = MemoryCredential(), []
    open_source(any_store).login(dialogue(told))
    [asked] = any_store.fake.asked("code_challenge=")
    assert set(asked.query["scope"].split()) == any_store.scopes and asked.target in told[0]
    assert json.loads(any_store.credential.value)["refresh_token"] in any_store.fake.refresh_tokens
    assert Reader(any_store).read() == []
    assert open_source(any_store).account() in (any_store.fake.__dict__.get("address"), "5a1d")


def test_an_answer_with_another_state_is_turned_away(store):
    statuses = []

    def browser(url):
        back = dict(parse_qsl(urlsplit(url).query))["redirect_uri"]
        statuses.extend(map(browse, (f"{back}/favicon.ico", f"{back}/?code=old&state=%C3%A9arlier", url)))

    open_source(store).login(dialogue([], browser))
    assert (statuses, store.credential.stored, len(store.fake.asked("/token"))) == ([400, 400, 200], 1, 1)


@pytest.mark.parametrize("trouble", ["denied", "unticked", "no refresh token", "abandoned"])
def test_a_login_that_falls_short_keeps_the_old_credential(store, monkeypatch, trouble):
    monkeypatch.setattr(consent, "CONSENT_SECONDS", 0 if trouble == "abandoned" else 10)
    store.fake.denies = trouble == "denied"
    if trouble == "unticked":
        store.fake.withheld = {source_class(store.kind).scope}
    if trouble == "no refresh token":
        store.fake.extras = lambda scopes, consent: {}
    error = failure_of(open_source(store).login, dialogue([], str if trouble == "abandoned" else browse))
    cause = {"denied": "access_denied", "unticked": "did not grant", "abandoned": "in time"}.get(trouble, "lasting")
    assert cause in error.cause and store.credential.stored == 0


def test_a_device_code_signs_in_without_a_browser(outlook, monkeypatch):
    pauses, told = [], []
    monkeypatch.setattr(consent.time, "sleep", pauses.append)
    outlook.settings |= {"device_code": "true", "tenant": " Rivera.example"}
    outlook.fake.device_answers.append(refusal("slow_down"))
    open_source(outlook).login(dialogue(told, None))
    assert "BXQ7-KD2M" in told[0] and pauses == [0, 0, 5] and outlook.credential.stored == 1
    assert Reader(outlook).read() == [] and outlook.fake.asked("/rivera.example/oauth2/v2.0/devicecode")


@pytest.mark.parametrize(
    ("answer", "fix"),
    [
        (refusal("authorization_declined"), "pulse source login test"),
        (refusal("invalid_client", "AADSTS7000218: sam@rivera.example", 401), "allow public client flows"),
        (refusal("invalid_grant", "AADSTS53003: Blocked"), "without device_code"),
        (refusal("invalid_grant", "AADSTS90094: Admin consent is required"), "grant admin consent"),
        (refusal("authorization_declined"), "If the page said that an admin must approve"),
    ],
)
def test_a_refused_device_code_names_the_next_move(outlook, answer, fix):
    outlook.settings["device_code"] = True
    outlook.fake.device_answers = [answer]
    assert fix in failure_of(open_source(outlook).login, dialogue([], None)).fix


@pytest.mark.parametrize(
    ("description", "fix"),
    [("AADSTS90094: An admin must consent", "Only an admin"), ("AADSTS65004: User declined", "an admin must approve")],
)
def test_a_tenant_that_lets_no_user_consent_is_named_as_the_cause(outlook, description, fix):
    outlook.fake.denies = True
    outlook.fake.denial["error_description"] = description
    assert fix in failure_of(open_source(outlook).login, dialogue([])).fix


def test_a_missing_registration_comes_before_a_missing_sign_in(any_store):
    any_store.credential, any_store.settings = MemoryCredential(), {}
    source = open_source(any_store)
    for call in (source.account, lambda: source.poll(Checkpoint()), lambda: source.login(dialogue([]))):
        assert failure_of(call).outcome == Outcome.TOOL_ABSENT
    assert any_store.fake.requests == [] and source.credential_expires_at() is None


def test_a_missing_extra_is_absent_until_it_is_installed(store, monkeypatch):
    installed = open_source(store).condition()
    monkeypatch.setattr(oauth_source, "find_spec", lambda name: None)
    error = failure_of(open_source(store).account)
    assert error.outcome == Outcome.TOOL_ABSENT and "[oauth]" in error.fix
    assert open_source(store).condition() != installed


def test_a_client_that_the_provider_does_not_know_is_absent(store):
    store.fake.client_id = "deleted"
    assert failure_of(open_source(store).account).outcome == Outcome.TOOL_ABSENT


@pytest.mark.parametrize("stored", [None, "a password", "[]"])
def test_without_a_sign_in_nothing_is_asked(store, stored):
    store.credential = MemoryCredential(stored)
    error = failure_of(open_source(store).account)
    assert (error.outcome, error.fix) == (Outcome.AUTH_FAILED, "Run `pulse source login test`.")
    assert store.fake.requests == []


def test_a_revoked_sign_in_is_confirmed_and_stores_nothing(store):
    store.fake.revoke()
    assert failure_of(Reader(store).read).outcome == Outcome.AUTH_FAILED
    assert (len(store.fake.requests), store.credential.stored) == (2, 0)


def test_one_refusal_is_not_a_failure(store):
    store.add("Hello")
    store.fake.script.append(refusal("invalid_grant"))
    source = open_source(store)
    source.account()
    store.fake.access_tokens.clear()
    assert Reader(store).texts(source) == ["Hello"] and len(store.fake.asked("/token")) == 3


@pytest.mark.parametrize(
    ("answer", "outcome"),
    [
        ((503, "Down"), Outcome.PROVIDER_FAILED),
        ((403, "<h1>Blocked by the hotel</h1>"), Outcome.PROVIDER_FAILED),
        ((200, "<h1>Welcome to the hotel</h1>"), Outcome.PROVIDER_FAILED),
        (refusal("temporarily_unavailable"), Outcome.PROVIDER_FAILED),
        ((429, "", {"retry-after": "600"}), Outcome.RATE_LIMITED),
    ],
)
def test_trouble_on_the_way_to_a_token_is_no_failed_sign_in(store, answer, outcome):
    store.fake.interfere = lambda request: answer
    assert failure_of(open_source(store).account).outcome == outcome


def test_a_token_endpoint_that_hangs_is_given_up(outlook):
    outlook.fake.script.append(HANG)
    assert "in time" in failure_of(open_source(outlook, timeout=0.1).account).cause


def test_a_rotated_token_is_kept_and_moves_the_deadline(outlook):
    assert open_source(outlook).credential_expires_at() == MONDAY.astimezone(UTC) + timedelta(days=90)
    [old], later = outlook.fake.refresh_tokens, MONDAY + timedelta(days=5)
    Reader(outlook).read(open_source(outlook, now=later))
    del outlook.fake.refresh_tokens[old]
    assert outlook.credential.stored == 1 and open_source(outlook).account()
    assert open_source(outlook).credential_expires_at() == later.astimezone(UTC) + timedelta(days=90)


def test_a_read_that_fails_after_a_refresh_does_not_look_cured(outlook):
    outlook.fake.interfere = lambda request: "messages" in request.path and fake_microsoft.error(403, "AccessDenied")
    source = open_source(outlook)
    source.account()
    assert failure_of(source.poll, Checkpoint()).outcome == Outcome.AUTH_FAILED and outlook.credential.stored == 0


def test_a_login_during_a_wake_is_not_overwritten(outlook):
    waking = open_source(outlook)
    waking.account()
    open_source(outlook).login(dialogue([]))
    signed_in = outlook.credential.value
    waking.poll(Checkpoint())
    assert outlook.credential.value == signed_in


@pytest.mark.parametrize(
    ("kind", "setting"),
    [("gmail", "client_secret"), ("gcal", "url"), ("outlook-mail", "client_id"), ("outlook-calendar", "tenant")],
)
def test_no_setting_takes_a_secret_or_an_address(kind, setting):
    from pulse.config import explain

    with pytest.raises(ValidationError) as raised:
        source_class(kind).settings_model(**{setting: "../hunter2~secret"})
    assert setting in explain(raised.value) and "hunter2" not in explain(raised.value)


def test_importing_the_kinds_loads_no_client_library():
    load = "import sys; from adapters.sources import KINDS, source_class; list(map(source_class, KINDS))"
    code = f"{load}; print({{'httpx', 'authlib', 'imapclient', 'icalendar'}} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"
