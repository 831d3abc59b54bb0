"""Microsoft's sign-in and Graph on loopback, after Graph's reference pages and its TypeScript types."""

import re
from datetime import UTC, datetime
from itertools import count
from urllib.parse import parse_qsl, unquote, urlencode

from adapters.sources.microsoft import MicrosoftEndpoints
from tests.sources.fake_oauth import FakeProvider, refusal

# Every name is in German, so that none of them tells its role. This mailbox has no folder for sync issues.
ROLES = {
    "inbox": "Posteingang",
    "sentitems": "Gesendete Elemente",
    "drafts": "Entwürfe",
    "deleteditems": "Gelöschte Elemente",
    "junkemail": "Junk-E-Mail",
    "outbox": "Postausgang",
    "archive": "Archiv",
    "conversationhistory": "Verlauf der Unterhaltung",
}
_FILTER = re.compile(r"receivedDateTime (ge|lt) (\S+)(?: and conversationId eq '(.+)')?")


def error(status, code, headers=None):
    return status, {"error": {"code": code, "message": "About sam@rivera.example", "innerError": {}}}, headers


def utc(moment):
    return {"dateTime": f"{moment.astimezone(UTC):%Y-%m-%dT%H:%M:%S}.0000000", "timeZone": "UTC"}


class FakeMicrosoft(FakeProvider):
    client_id, redirect_host = "6f1c0a52-7d3e-4b8a-9c41-2e5d8b7a0f13", "localhost"

    def __init__(self):
        super().__init__()
        self.endpoints = MicrosoftEndpoints(self.url, f"{self.url}/v1.0/")
        self.user = {"id": "5a1d", "mail": "Sam@rivera.example", "userPrincipalName": "sam@rivera.onmicrosoft.example"}
        self.device_answers = [refusal("authorization_pending")]
        self.device_scopes = None
        self.folders, self.mails, self.mime = {}, {}, {}
        self.ids = count(1)
        self.put_folder("msgfolderroot", "Oberste Ebene des Informationsspeichers", parent="store")
        for role, name in ROLES.items():
            self.put_folder(role, name)
        self.calendars = {"Calendar": {}}

    def sign_in(self, request):
        form = dict(parse_qsl(request.body.decode()))
        match request.method, request.path.partition("/oauth2/v2.0/")[2]:
            case "GET", "authorize":
                return self.authorize(request.query)
            case "POST", "devicecode":
                self.device_scopes = set(form["scope"].split())
                codes = {"device_code": "for-the-app", "user_code": "BXQ7-KD2M", "expires_in": 900, "interval": 0}
                return 200, codes | {"verification_uri": f"{self.url}/devicelogin"}
            case "POST", "token" if form["grant_type"] == "urn:ietf:params:oauth:grant-type:device_code":
                if (form["client_id"], form["device_code"]) != (self.client_id, "for-the-app"):
                    return refusal("bad_verification_code")
                return self.device_answers.pop(0) if self.device_answers else self.issue(self.device_scopes, form)
            case "POST", "token":
                return self.token(request)
        return None

    def unknown_client(self):
        return refusal("unauthorized_client", "AADSTS700016: Application was not found in the directory.")

    def extras(self, scopes, consent):
        named = {"scope": " ".join(f"https://graph.microsoft.com/{scope}" for scope in scopes - {"offline_access"})}
        return named | ({"refresh_token": self.grant(scopes)} if "offline_access" in scopes else {})

    def put_folder(self, key, name, parent="msgfolderroot"):
        self.folders[key] = {"id": f"AQMk/{key}==", "displayName": name, "parentFolderId": f"AQMk/{parent}=="}

    def put_mail(self, raw, at, folder, conversation=None, draft=False):
        mail_id = f"AAkALgAAAAAAHYQD-Eapm_{next(self.ids):04}AA=="
        self.mime[mail_id] = raw
        self.mails[mail_id] = {
            "id": mail_id,
            "receivedDateTime": f"{at.astimezone(UTC):%Y-%m-%dT%H:%M:%S}Z",
            "conversationId": conversation or f"AAQk{mail_id}",
            "isDraft": draft,
            "bodyPreview": "Only sent without $select",
        }
        self.move(mail_id, folder)
        return mail_id

    def move(self, mail_id, folder):
        self.mails[mail_id]["parentFolderId"] = self.folders[folder]["id"]

    def api(self, request):
        if (scopes := self.scopes_of(request)) is None:
            return error(401, "InvalidAuthenticationToken")
        path = [unquote(part) for part in request.path.removeprefix("/v1.0/").split("/")]
        needed = "User.Read" if path == ["me"] else "Calendars.Read" if "calendar" in path[1] else "Mail.Read"
        if request.method != "GET" or needed not in scopes:
            return error(403, "ErrorAccessDenied")
        if request.headers["prefer"] != 'IdType="ImmutableId"':
            return error(400, "ThisFakeKnowsOnlyImmutableIds")
        return self.graph(request, *path[1:]) or error(404, "ErrorItemNotFound")

    def graph(self, request, *path):
        match path:
            case ():
                return 200, selected(self.user, request)
            case "mailFolders", name:
                folder = self.folders.get(name) or {one["id"]: one for one in self.folders.values()}.get(name)
                return folder and (200, selected(folder, request))
            case ("messages",):
                return self.messages(request)
            case "messages", mail_id if mail_id in self.mails:
                return 200, selected(self.mails[mail_id], request)
            case "messages", mail_id, "$value" if mail_id in self.mails:
                return 200, self.mime[mail_id]
            case ("calendars",):
                entries = [{"id": one, "name": one, "isDefaultCalendar": one == "Calendar"} for one in self.calendars]
                return self.paged(entries, request)
            case ("calendarView",):
                return self.view("Calendar", request)
            case "calendars", name, "calendarView":
                return self.view(name, request)
        return None

    def messages(self, request):
        if not (condition := _FILTER.fullmatch(request.query["$filter"])):
            return error(400, "InefficientFilter")
        operator, bound, conversation = condition.groups()
        mails = sorted(self.mails.values(), key=lambda mail: mail["receivedDateTime"])
        mails = [mail for mail in mails if (mail["receivedDateTime"] >= bound) == (operator == "ge")]
        mails = [mail for mail in mails if conversation in (None, mail["conversationId"])]
        return self.paged(mails[::-1] if request.query["$orderby"] == "receivedDateTime desc" else mails, request)

    def view(self, name, request):
        start, end = (datetime.fromisoformat(request.query[bound]) for bound in ("startDateTime", "endDateTime"))
        start, end = utc(start)["dateTime"], utc(end)["dateTime"]
        events = self.calendars[name].values()
        return self.paged([e for e in events if e["start"]["dateTime"] < end and e["end"]["dateTime"] > start], request)

    def paged(self, items, request):
        start = int(request.query.get("$skip", 0))
        end = start + min(int(request.query.get("$top", 10)), self.page_size)
        link = f"{self.url}{request.path}?{urlencode(request.query | {'$skip': end})}"
        page = {"value": [selected(item, request) for item in items[start:end]]}
        return 200, page | ({"@odata.nextLink": link} if end < len(items) else {})


def selected(item, request):
    """What has no value comes as null."""
    return {key: item.get(key) for key in request.query["$select"].split(",")} if "$select" in request.query else item
