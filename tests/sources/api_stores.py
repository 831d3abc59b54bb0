"""Stores at Google and Microsoft, each signed in to a stand-in of its own on loopback."""

import json
from copy import deepcopy
from datetime import UTC, datetime, timedelta
from unittest.mock import patch

from adapters.sources import google, microsoft
from adapters.sources.contract import MemoryCredential
from tests.sources import mail_stores
from tests.sources.fake_google import CALENDAR_SCOPE, GMAIL_SCOPE, FakeGoogle
from tests.sources.fake_microsoft import FakeMicrosoft, utc
from tests.sources.stores import MONDAY, MORNING

HOUR = timedelta(hours=1)


class ApiStore:
    path = None

    def __init__(self, root):
        self.root = root
        self.fake = self.fake_class()
        self.endpoints = patch.object(self.module, "ENDPOINTS", self.fake.endpoints)
        self.endpoints.start()
        grant = {"refresh_token": self.fake.grant(self.scopes), "issued_at": MONDAY.isoformat()}
        self.credential = MemoryCredential(json.dumps(grant))
        self.settings = {}
        self.threads, self.conversations = {}, {}
        self.bring_back()

    def close(self):
        self.endpoints.stop()
        self.fake.close()

    def snapshot(self):
        return deepcopy((self.fake.mails, self.fake.calendars))


class GoogleStore(ApiStore):
    module, fake_class = google, FakeGoogle

    def bring_back(self):
        self.client_file = self.root / "client.json"
        client = {"client_id": self.fake.client_id, "client_secret": self.fake.client_secret}
        self.client_file.write_text(json.dumps({"installed": client}))
        self.settings["client_file"] = str(self.client_file)

    def take_away(self):
        self.client_file.unlink()


class MicrosoftStore(ApiStore):
    module, fake_class = microsoft, FakeMicrosoft

    def bring_back(self):
        self.settings["client_id"] = self.fake.client_id

    def take_away(self):
        del self.settings["client_id"]


class MailStore:
    """`put(raw, at, place, thread)` files a mail in a place that both providers have, and gives its id."""

    def add(self, text, *, at=MORNING, thread="t", from_owner=False, place=None, headers=None):
        earlier = self.threads.setdefault(thread, [])
        fields = {"Message-ID": f"<{thread}{len(earlier)}@mail.example>", "References": next(iter(earlier), None)}
        if from_owner:  # With its Received header, so that only its place can vouch for it.
            fields |= {"From": mail_stores.SAM, "To": mail_stores.ANA}
        earlier.append(fields["Message-ID"])
        raw = mail_stores.mail(text, at=at, headers=fields | (headers or {}))
        return self.put(raw, at, place or ("sent" if from_owner else "inbox"), thread)

    def add_broken(self):
        self.put(mail_stores.JUNK, MORNING, "inbox", "broken")


class GmailStore(MailStore, GoogleStore):
    kind, scopes = "gmail", {GMAIL_SCOPE}
    places = {"inbox": "INBOX", "sent": "SENT", "draft": "DRAFT", "spam": "SPAM", "trash": "TRASH", "own": "Label_7"}

    def put(self, raw, at, place, thread):
        self.fake.labels["Label_7"] = "Family/School"
        mail_id = self.fake.put_mail(raw, at, [self.places[place]], self.conversations.get(thread))
        self.conversations.setdefault(thread, mail_id)
        return mail_id

    def move(self, mail_id, place):
        self.fake.relabel(mail_id, self.fake.mails[mail_id]["labelIds"][0], self.places[place])

    def rewrite(self):
        for mail in list(self.fake.mails.values()):
            mail["id"] = f"{next(self.fake.ids):x}"
        self.fake.mails = {mail["id"]: mail for mail in self.fake.mails.values()}
        self.fake.expire_history()


class OutlookMailStore(MailStore, MicrosoftStore):
    kind, scopes = "outlook-mail", {"Mail.Read", "User.Read", "offline_access"}
    places = {"sent": "sentitems", "draft": "drafts", "spam": "junkemail", "trash": "deleteditems", "own": "school"}

    def put(self, raw, at, place, thread):
        self.fake.put_folder("family", "Family")
        self.fake.put_folder("school", "School", parent="family")
        return self.fake.put_mail(raw, at, self.places.get(place, place), f"AAQk{thread}=", draft=place == "draft")

    def move(self, mail_id, place):
        self.fake.move(mail_id, self.places.get(place, place))
        self.fake.mails[mail_id]["isDraft"] = place == "draft"

    def rewrite(self):
        old, self.fake.mails = self.fake.mails, {}
        for mail_id, mail in old.items():
            at = datetime.fromisoformat(mail["receivedDateTime"])
            self.fake.put_mail(self.fake.mime[mail_id], at, "inbox", mail["conversationId"])


class GoogleCalendarStore(GoogleStore):
    kind, scopes = "gcal", {CALENDAR_SCOPE}

    def events(self, calendar=None):
        return self.fake.calendars.setdefault(f"{calendar}@group.example" if calendar else self.fake.address, {})

    def put(self, uid, title, start, calendar=None, **fields):
        ana = {"email": "ana@silva.example", "displayName": "Ana Silva"}
        self.events(calendar)[uid] = {
            "id": uid,
            "iCalUID": f"{uid}@silva.example",
            "status": "confirmed",
            "summary": title,
            "start": {"dateTime": start.astimezone(UTC).isoformat()},
            "end": {"dateTime": (start + HOUR).isoformat()},
            "organizer": ana,
            "attendees": [ana, {"email": self.fake.address, "self": True, "responseStatus": "accepted"}],
        } | fields

    def put_day(self, uid, title, day):
        self.put(uid, title, MORNING)
        self.events()[uid] |= {"start": {"date": str(day)}, "end": {"date": str(day + 24 * HOUR)}}

    def cancel(self, uid):
        self.events()[uid] = {"id": uid, "status": "cancelled"}

    def decline(self, uid):
        self.events()[uid]["attendees"][1]["responseStatus"] = "declined"

    def add_broken(self):
        self.put("broken", "The zebra", MORNING, end={"dateTime": "ana@silva.example"})


class OutlookCalendarStore(MicrosoftStore):
    kind, scopes = "outlook-calendar", {"Calendars.Read", "User.Read", "offline_access"}

    def events(self, calendar=None):
        return self.fake.calendars.setdefault(calendar or "Calendar", {})

    def put(self, uid, title, start, calendar=None, **fields):
        self.events(calendar)[uid] = {
            "id": f"AAk{uid}",
            "iCalUId": f"040000008200E0{uid}",
            "subject": title,
            "start": utc(start),
            "end": utc(start + HOUR),
            "isAllDay": False,
            "isCancelled": False,
            "responseStatus": {"response": "accepted"},
            "organizer": {"emailAddress": {"name": "Ana Silva", "address": "Ana@silva.example"}},
            "attendees": [{"type": "required", "emailAddress": {"name": "Sam", "address": "sam@rivera.example"}}],
        } | fields

    def put_day(self, uid, title, day):
        midnight = datetime(day.year, day.month, day.day, tzinfo=UTC)
        self.put(uid, title, midnight, end=utc(midnight + 24 * HOUR), isAllDay=True)

    def cancel(self, uid):
        self.events()[uid]["isCancelled"] = True

    def decline(self, uid):
        self.events()[uid]["responseStatus"] = {"response": "declined"}

    def add_broken(self):
        self.put("broken", "The zebra", MORNING, end={"dateTime": "ana@silva.example", "timeZone": "UTC"})


def opened(store_class, root):
    """The body of a fixture."""
    store = store_class(root)
    yield store
    store.close()


STORES = [GmailStore, OutlookMailStore]
CALENDAR_STORES = [GoogleCalendarStore, OutlookCalendarStore]
