"""Holds Pulse's requests, and the stand-in's replies, to the API descriptions that Google ships with its client."""

import json
import os
import re
from datetime import timedelta
from importlib.metadata import PackageNotFoundError, distribution
from urllib.parse import parse_qsl, urlsplit

import pytest

from adapters.sources import source_class
from adapters.sources.google import GoogleEndpoints
from tests.sources.api_stores import GmailStore, GoogleCalendarStore, opened
from tests.sources.stores import MORNING, Reader

TYPES = {"string": str, "integer": int, "boolean": bool}


def discovery(name):
    try:
        package = distribution("google-api-python-client")
    except PackageNotFoundError:
        reason = "run `pip install --no-deps google-api-python-client` for Google's discovery documents"
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)
    return json.loads(package.locate_file(f"googleapiclient/discovery_cache/documents/{name}.json").read_bytes())


def methods(resource):
    yield from resource.get("methods", {}).values()
    for inner in resource.get("resources", {}).values():
        yield from methods(inner)


def check_value(document, schema, value):
    schema = document["schemas"][schema["$ref"]] if "$ref" in schema else schema
    if schema["type"] == "object":
        for key, inner in value.items():
            check_value(document, schema["properties"][key], inner)
    elif schema["type"] == "array":
        for inner in value:
            check_value(document, schema["items"], inner)
    else:
        assert type(value) is TYPES[schema["type"]]


def check_parameters(method, request):
    given = parse_qsl(urlsplit(request.target).query)
    for name, value in given:
        parameter = method["parameters"][name]
        assert parameter["location"] == "query" and value in parameter.get("enum", [value])
        assert parameter.get("repeated") or [other for other, _ in given].count(name) == 1
        assert re.fullmatch({"integer": r"\d+", "boolean": "true|false"}.get(parameter["type"], ".+"), value)


def checked_methods(document, store):
    """The id of each method that was called."""
    called = set()
    for request, (status, reply, *_) in store.fake.exchanges:
        if request.path != "/token":
            [method] = [
                method
                for method in methods(document)
                if method["httpMethod"] == request.method
                and re.fullmatch(re.sub(r"{\w+}", "[^/]+", f"/{document['servicePath']}{method['path']}"), request.path)
            ]
            assert status == 200 and source_class(store.kind).scope in method["scopes"]
            check_parameters(method, request)
            check_value(document, method["response"], reply)
            called.add(method["id"])
    # The scope allows no method that changes an item. Watching only subscribes to notices.
    allowed = [method for method in methods(document) if source_class(store.kind).scope in method.get("scopes", ())]
    others = {method["id"].rpartition(".")[2] for method in allowed if method["httpMethod"] != "GET"}
    assert others <= {"watch", "stop", "query"}
    return called


@pytest.fixture
def gmail(tmp_path):
    yield from opened(GmailStore, tmp_path)


@pytest.fixture
def gcal(tmp_path):
    yield from opened(GoogleCalendarStore, tmp_path)


def test_gmail_is_used_as_google_describes_it(gmail):
    document, reader = discovery("gmail.v1"), Reader(gmail)
    gmail.add("One", place="own")
    gmail.add("Two")
    gmail.fake.page_size = 1
    reader.read()
    gmail.fake.page_size = 9
    gmail.move(gmail.add("Three", place="spam"), "inbox")
    [message] = reader.read()
    reader.source.context(message, reader.checkpoint)
    used = "getProfile", "history.list", "labels.list", "messages.list", "messages.get", "threads.get"
    assert checked_methods(document, gmail) == {f"gmail.users.{name}" for name in used}
    assert GoogleEndpoints().gmail == f"{document['baseUrl']}gmail/v1/users/me/"


def test_the_calendar_is_used_as_google_describes_it(gcal):
    document = discovery("calendar.v3")
    gcal.put("a", "Review", MORNING, originalStartTime={"dateTime": MORNING.isoformat()}, eventType="default")
    gcal.put("b", "Stand-up", MORNING, calendar="team", attendees=[{"email": "room@x.example", "resource": True}])
    gcal.put_day("c", "Away", MORNING.date() + timedelta(days=1))
    gcal.fake.page_size, gcal.settings["calendars"] = 1, "*"
    Reader(gcal).read()
    used = "calendars.get", "calendarList.list", "events.list"
    assert checked_methods(document, gcal) == {f"calendar.{name}" for name in used}
    assert GoogleEndpoints().calendar == document["baseUrl"]
