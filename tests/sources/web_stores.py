"""Stores for the sources that are read over HTTP."""

import copy
import hashlib
import re
from base64 import b64encode
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import quote

from adapters.sources.contract import MemoryCredential
from tests.sources.fake_github import TOKEN, FakeGitHub
from tests.sources.fake_http import FakeHttp
from tests.sources.radicale_server import PASSWORD, radicale
from tests.sources.stores import MORNING, IcsStore, calendar, event

_OWA_ERROR = "Microsoft.Exchange.Clients.Owa2.Server.Core.OwaBasicUnsupportedException"
OUTLOOK_REFUSAL = 500, "Outlook is not supported on this browser.", {"X-OWA-Error": _OWA_ERROR}


class IcsFeedStore(IcsStore):
    secret_path = "/sam@rivera.example/private-zebra/basic.ics"

    def __init__(self, root):
        self.path, self.settings, self.events = None, {}, {}
        self.server = FakeHttp(self.answer)
        self.url = self.server.url + self.secret_path
        self.credential = MemoryCredential(self.url)
        self.close = self.server.close

    def answer(self, request):
        etag = f'"{hashlib.sha256(self.snapshot()).hexdigest()}"'
        if (request.method, request.path) != ("GET", self.secret_path):
            return 404, request.path
        if not re.search(r"(Chrome|Firefox)/\d", request.headers["user-agent"]):  # As Outlook does.
            return OUTLOOK_REFUSAL
        return (304, "") if request.headers["if-none-match"] == etag else (200, self.snapshot(), {"ETag": etag})

    def save(self):
        pass

    def snapshot(self):
        return calendar(*self.events.values())


class CalDavStore(IcsStore):
    kind = "caldav"

    def __init__(self, root):
        self.server = radicale()
        self.user = self.server.new_user()
        self.path, self.events, self.saved = None, {}, {}
        self.settings = {"url": self.server.url, "user": self.user}
        self.credential = MemoryCredential(PASSWORD)
        self.home = f"/{quote(self.user)}/"
        self.make_calendar("work", "Work")

    def send(self, method, path, body):
        basic = b64encode(f"{self.user}:{PASSWORD}".encode()).decode()
        with closing(HTTPConnection(self.server.url.removeprefix("http://"))) as connection:
            connection.request(method, self.home + path, body, {"authorization": f"Basic {basic}"})
            assert connection.getresponse().status < 300

    def make_calendar(self, slug, name, holds="VEVENT"):
        kinds = f'<c:supported-calendar-component-set><c:comp name="{holds}"/></c:supported-calendar-component-set>'
        properties = f"<set><prop><displayname>{name}</displayname>{kinds}</prop></set>"
        names = 'xmlns="DAV:" xmlns:c="urn:ietf:params:xml:ns:caldav"'
        self.send("MKCALENDAR", f"{slug}/", f"<c:mkcalendar {names}>{properties}</c:mkcalendar>".encode())

    def save(self):
        for uid, lines in self.events.items():
            if self.saved.get(uid) != lines:
                self.send("PUT", f"work/{uid}.ics", calendar(lines))
        self.saved = copy.deepcopy(self.events)

    def add_broken(self):
        """The server takes nothing that does not parse."""
        times = "DTSTART:20260302T070000Z", "RRULE:FREQ=MINUTELY;COUNT=100"
        self.events["broken"] = event("broken@silva.example", "SUMMARY:The zebra", *times)
        self.save()

    def snapshot(self):
        files = self.server.files_of(self.user).rglob("*")
        return {file: file.read_bytes() for file in files if file.is_file() and ".Radicale.cache" not in file.parts}


class GitHubStore:
    """Each thread is an issue of the owner's, so a comment on it is for them."""

    kind = "github"
    path = None

    def __init__(self, root):
        self.hub = FakeGitHub()
        self.settings = {"url": self.hub.url}
        self.credential = MemoryCredential(TOKEN)
        self.threads = {}
        self.close = self.hub.close

    def thread(self, name):
        if name not in self.threads:
            self.threads[name] = self.hub.open("SamR", title="The zebra", pull=False)
        return self.threads[name]

    def add(self, text, *, at, thread="t", from_owner=False):
        self.thread(thread).comment("SamR" if from_owner else "anasilva", text, at)

    def add_broken(self):
        self.thread("t").comment("anasilva", "The zebra", MORNING)["created_at"] = "ana@silva.example"

    def rewrite(self):
        for issue in self.threads.values():
            issue.repository = "acme/renamed"

    def snapshot(self):
        writes = [request for request in self.hub.requests if request.method != "GET"]
        return writes, copy.deepcopy([(issue.fields, issue.timeline) for issue in self.threads.values()])


STORES = [GitHubStore]
CALENDAR_STORES = [IcsFeedStore, CalDavStore]
