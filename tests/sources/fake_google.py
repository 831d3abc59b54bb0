"""Google's sign-in, Gmail and Calendar on loopback. A test holds it to Google's discovery documents."""

import base64
import re
from datetime import UTC, datetime
from itertools import count
from urllib.parse import parse_qs, unquote, urlsplit

from adapters.sources.google import GoogleEndpoints
from tests.sources.fake_oauth import FakeProvider, refusal

GMAIL_SCOPE = "https://www.googleapis.com/auth/gmail.readonly"
CALENDAR_SCOPE = "https://www.googleapis.com/auth/calendar.readonly"


def error(status, reason):
    details = {"domain": "global", "reason": reason, "message": "About sam@rivera.example"}
    return status, {"error": {"code": status, "message": details["message"], "errors": [details]}}


class FakeGoogle(FakeProvider):
    client_id, client_secret, redirect_host = "pulse.apps.googleusercontent.com", "not-so-secret", "127.0.0.1"

    def __init__(self):
        super().__init__()
        paths = "o/oauth2/v2/auth", "token", "gmail/v1/users/me/", "calendar/v3/"
        self.endpoints = GoogleEndpoints(*(f"{self.url}/{path}" for path in paths))
        self.address = "sam@rivera.example"
        self.sign_in_seconds = None
        self.mails, self.history, self.labels = {}, [], {"INBOX": "INBOX", "SENT": "SENT"}
        self.history_id = self.oldest_history_id = 1000
        self.ids = count(0x19C0_0000_0000_0A00)
        self.calendars = {self.address: {}}

    def sign_in(self, request):
        if request.path == "/o/oauth2/v2/auth":
            return self.authorize(request.query)
        return self.token(request) if (request.method, request.path) == ("POST", "/token") else None

    def unknown_client(self):
        return refusal("invalid_client", status=401)

    def extras(self, scopes, consent):
        extras = {"scope": " ".join(scopes) or "openid"}
        if consent and consent.get("access_type") == "offline" and "consent" in consent.get("prompt", ""):
            extras["refresh_token"] = self.grant(scopes)
        return extras | ({"refresh_token_expires_in": self.sign_in_seconds} if self.sign_in_seconds else {})

    def api(self, request):
        if (scopes := self.scopes_of(request)) is None:
            return error(401, "authError")
        is_mail = request.path.startswith("/gmail/")
        if request.method != "GET" or (GMAIL_SCOPE if is_mail else CALENDAR_SCOPE) not in scopes:
            return error(403, "insufficientPermissions")
        if is_mail:
            found = self.gmail(request, *request.path.removeprefix("/gmail/v1/users/me/").split("/"))
        else:
            found = self.calendar(request.query, *map(unquote, request.path.removeprefix("/calendar/v3/").split("/")))
        return error(404, "notFound") if found is None else (200, found)

    def put_mail(self, raw, at, labels, thread=None):
        mail_id = f"{next(self.ids):x}"
        self.mails[mail_id] = {
            "id": mail_id,
            "threadId": thread or mail_id,
            "labelIds": list(labels),
            "internalDate": str(int(at.timestamp() * 1000)),
            "raw": base64.urlsafe_b64encode(raw).decode(),
        }
        self.record("messagesAdded", mail_id)
        return mail_id

    def relabel(self, mail_id, old, new):
        self.mails[mail_id]["labelIds"] = [new if label == old else label for label in self.mails[mail_id]["labelIds"]]
        self.record("labelsRemoved", mail_id, labelIds=[old])

    def record(self, kind, mail_id, **fields):
        self.history_id += 7
        stub = {key: self.mails[mail_id][key] for key in ("id", "threadId", "labelIds")}
        self.history.append({"id": str(self.history_id), kind: [{"message": stub, **fields}]})

    def expire_history(self):
        self.history_id = self.oldest_history_id = self.history_id + 1

    def gmail(self, request, resource, item=None):
        query = request.query
        match resource, item:
            case "profile", None:
                return {"emailAddress": self.address, "historyId": str(self.history_id)}
            case "labels", None:
                return {"labels": [{"id": label, "name": name} for label, name in self.labels.items()]}
            case "history", None if int(query["startHistoryId"]) >= self.oldest_history_id:
                types = parse_qs(urlsplit(request.target).query)["historyTypes"]
                kinds = {re.sub("(message|label)", r"\1s", kind) for kind in types}
                records = [one for one in self.history if int(one["id"]) > int(query["startHistoryId"])]
                records = [one for one in records if kinds & one.keys()]
                return self.paged("history", records, query) | {"historyId": str(self.history_id)}
            case "messages", None:
                return self.paged("messages", self.search(query["q"]), query)
            case "messages", _ if query["format"] == "raw":
                return self.mails.get(item)
            case "threads", _:
                mails = [mail for mail in self.mails.values() if mail["threadId"] == item]
                minimal = [{key: value for key, value in mail.items() if key != "raw"} for mail in mails]
                return {"id": item, "messages": minimal} if mails else None
        return None

    def search(self, words):
        after = int(re.search(r"after:(\d+)", words)[1]) * 1000
        hidden = {"SPAM", "TRASH"} | ({"DRAFT"} if "-in:drafts" in words else set())
        mails = sorted(self.mails.values(), key=lambda mail: int(mail["internalDate"]))[::-1]
        mails = [mail for mail in mails if int(mail["internalDate"]) >= after and hidden.isdisjoint(mail["labelIds"])]
        return [{"id": mail["id"], "threadId": mail["threadId"]} for mail in mails]

    def calendar(self, query, *path):
        match path:
            case "calendars", "primary":
                return {"kind": "calendar#calendar", "id": self.address}
            case "users", "me", "calendarList":
                entries = [{"id": one, "summary": one.partition("@")[0].title()} for one in self.calendars]
                entries[0]["primary"] = True
                return {"kind": "calendar#calendarList"} | self.paged("items", entries, query)
            case "calendars", name, "events" if query["singleEvents"] == "true":
                events = self.calendars[self.address if name == "primary" else name].values()
                start, end = (datetime.fromisoformat(query[bound]) for bound in ("timeMin", "timeMax"))
                found = [event for event in events if overlaps(event, start, end)]
                if query.get("showDeleted") != "true":
                    found = [event for event in found if event["status"] != "cancelled"]
                return {"kind": "calendar#events"} | self.paged("items", found, query)
        return None

    def paged(self, key, items, query):
        """The key is absent when there is nothing."""
        start = int(query.get("pageToken", 0))
        end = start + min(int(query.get("maxResults", 100)), self.page_size)
        following = {"nextPageToken": str(end)} if end < len(items) else {}
        return ({key: items[start:end]} if items else {}) | following


def overlaps(event, start, end):
    """One that has no times is always listed."""
    try:
        begins, ends = (moment(**event[key]) for key in ("start", "end"))
    except (KeyError, TypeError, ValueError):
        return True
    return begins < end and ends > start


def moment(**time):
    return datetime.fromisoformat(time.get("dateTime") or f"{time['date']}T00:00Z").astimezone(UTC)
