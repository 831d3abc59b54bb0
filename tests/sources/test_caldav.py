from fnmatch import fnmatchcase
from types import SimpleNamespace

import pytest

from adapters.sources.calendar.caldav import CalDavSettings, trusted_origins
from adapters.sources.contract import Checkpoint, MemoryCredential, Outcome, SourceError
from tests.sources.fake_http import FakeHttp
from tests.sources.stores import MORNING, calendar, event, open_source
from tests.sources.web_stores import CalDavStore

LUNCH = calendar(event("lunch", "SUMMARY:Déjeuner", "DTSTART:20260302T110000Z", "DURATION:PT1H"))


@pytest.fixture(scope="module")
def store():
    store = CalDavStore(None)
    store.put("a", "Review", MORNING)
    store.make_calendar("x1", "Family life")
    store.make_calendar("x2", "Reminders", holds="VTODO")
    store.send("PUT", "x1/lunch.ics", LUNCH)
    weekly = "DTSTART;VALUE=DATE:20260106", "DTEND;VALUE=DATE:20260107", "RRULE:FREQ=WEEKLY"
    store.send("PUT", "x1/bins.ics", calendar(event("bins", "SUMMARY:Bins", *weekly)))
    declined = "DTSTART:20260302T150000Z", f"ATTENDEE;PARTSTAT=DECLINED:mailto:{store.user}"
    store.send("PUT", "work/no.ics", calendar(event("no", "SUMMARY:Declined", *declined)))
    return store


def source(settings, password):
    return open_source(SimpleNamespace(kind="caldav", settings=settings, credential=MemoryCredential(password)))


def real(store, **settings):
    return source(store.settings | settings, store.credential.value)


def titles(source):
    return [found.title for found in source.poll(Checkpoint()).events]


def failure(source):
    with pytest.raises(SourceError) as raised:
        source.poll(Checkpoint())
    assert "rivera.example" not in raised.value.cause + raised.value.fix
    return raised.value


def test_calendars_are_found_from_any_address_of_the_account(store):
    everything = ["Review", "Déjeuner", "Bins"]
    paths = {"": everything, "/.well-known/caldav": everything, store.home: everything, f"{store.home}work": ["Review"]}
    sources = {path: real(store, url=store.server.url + path) for path in paths}
    assert {path: titles(one) for path, one in sources.items()} == paths
    assert {one.account() for one in sources.values()} == {f"127.0.0.1 /{store.user}"}


def test_calendars_are_chosen_and_left_out_by_name(store):
    assert titles(real(store, calendars="family*")) == ["Déjeuner", "Bins"]
    assert titles(real(store, exclude_folders="Family life")) == ["Review"]


def test_a_calendar_that_is_not_there_is_no_free_day(store):
    assert "'Work', 'Family life'." in failure(real(store, calendars="Work, Wrok")).fix
    assert "no calendars" in failure(real(store, url=f"{store.server.url}{store.home}wrok/")).cause


@pytest.mark.parametrize("password", [None, "wrong"])
def test_a_missing_or_wrong_password_names_the_login(store, password):
    error = failure(source(store.settings, password))
    assert error.outcome == Outcome.AUTH_FAILED and "pulse source login test" in error.fix


def test_only_icloud_shares_the_password_with_its_numbered_servers():
    [trusted] = trusted_origins(CalDavSettings(url="iCloud", user="sam").url)
    origins = ["https://p42-caldav.icloud.com", "http://p42-caldav.icloud.com", "https://caldav.icloud.com.example"]
    assert [fnmatchcase(origin, trusted) for origin in origins] == [True, False, False]
    assert trusted_origins(CalDavSettings(url="fastmail", user="sam").url) == []


def multistatus(*responses):
    names = 'xmlns="DAV:" xmlns:c="urn:ietf:params:xml:ns:caldav" xmlns:s="http://calendarserver.org/ns/"'
    return 207, f"<multistatus {names}>{''.join(responses)}</multistatus>"


def response(href, properties):
    found = f"<propstat><prop>{properties}</prop><status>HTTP/1.1 200 OK</status></propstat>"
    return f"<response><href>{href}</href>{found}</response>"


@pytest.fixture
def odd():
    """A server with the habits that Radicale lacks."""
    data = f"<c:calendar-data>{LUNCH.decode()}\x0b</c:calendar-data>".replace("\r\n\x0b", "\r\nX-PASTED:\x0b")
    work = response("/home/work/", "<resourcetype><c:calendar/></resourcetype><s:getctag>1</s:getctag>")
    answers = {
        "/": (200, "<html>Welcome"),
        "/.well-known/caldav": (301, "", {"location": "/dav"}),
        "/dav": multistatus(response("/dav", "<current-user-principal><href>/me/</href></current-user-principal>")),
        "/me/": multistatus(response("/me/", "<c:calendar-home-set><href>/home/</href></c:calendar-home-set>")),
        "/home/": multistatus(response("/home/", "<resourcetype><collection/></resourcetype>"), work),
        "/home/work/": multistatus(work, response("/home/work/a.ics", "<getetag>1</getetag>")),
        "multiget": multistatus(response("/home/work/a.ics", data)),
    }
    with FakeHttp(lambda request: answers["multiget" if b"multiget" in request.body else request.path]) as server:
        server.answers, server.source = answers, source({"url": server.url, "user": "sam"}, "zebra")
        yield server


def test_an_odd_server_is_read_and_then_only_asked_whether_it_changed(odd):
    batch = odd.source.poll(Checkpoint())
    assert ([found.title for found in batch.events], batch.set_aside) == (["Déjeuner"], [])
    odd.requests.clear()
    assert odd.source.poll(Checkpoint(batch.cursor)).events is None
    assert [request.method for request in odd.requests] == ["PROPFIND"]


@pytest.mark.parametrize(
    ("answer", "named"),
    [
        (multistatus("<response><href>/home/work/</href><status>HTTP/1.1 507 No</status></response>"), "short"),
        ((207, "<multistatus"), "cannot read"),
        ((200, "<html/>"), "cannot read"),
        ((403, ""), "will not show"),
        ((401, "", {"www-authenticate": 'Digest realm="x"'}), "Digest"),
    ],
)
def test_a_calendar_that_cannot_be_read_whole_fails(odd, answer, named):
    odd.answers["/home/work/"] = answer
    assert named in failure(odd.source).cause


def test_a_link_to_another_server_does_not_get_the_password(odd):
    with FakeHttp() as stranger:
        home = f"<c:calendar-home-set><href>{stranger.url}/home/</href></c:calendar-home-set>"
        odd.answers["/me/"] = multistatus(response("/me/", home))
        assert "does not give" in failure(odd.source).cause and stranger.requests == []


def test_a_provider_may_be_named_as_imap_names_it():
    assert CalDavSettings(preset="iCloud", user="sam") == CalDavSettings(url="icloud", user="sam")
