"""The protocol against a real llama.cpp server, which ops/llama-server.sh sets up. It says nothing about quality."""

import json
import os
from datetime import datetime
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

import pytest

from adapters.models import ModelError, ModelSettings, open_model
from adapters.sources.contract import Owner
from adapters.sources.items import Message, Person
from pulse.config import JudgeSettings
from pulse.judge.contract import Case
from pulse.judge.model import ModelJudge
from pulse.llm import LanguageModel

SCHEMA = {
    "type": "object",
    "properties": {"colour": {"type": "string", "enum": ["teal", "mauve"]}},
    "required": ["colour"],
    "additionalProperties": False,
}


@pytest.fixture
def model():
    url = os.environ.get("PULSE_TEST_LLAMA_URL") or pytest.skip("PULSE_TEST_LLAMA_URL is not set")
    assert urlsplit(url).hostname in ("127.0.0.1", "::1", "localhost")
    return open_model(ModelSettings(kind="llama.cpp", url=url, timeout=480), None)


def test_the_schema_is_enforced_and_tokens_are_counted(model):
    reply = model.ask("Answer in JSON.", "Name a colour.", SCHEMA, 480)
    assert json.loads(reply.text)["colour"] in ("teal", "mauve")
    assert reply.input_tokens and reply.output_tokens


def test_an_overflow_is_named(model):
    with pytest.raises(ModelError, match="does not fit"):
        model.ask("Answer in JSON.", "1 " * 70_000, SCHEMA, 480)


def test_the_judges_request_is_accepted_and_its_answer_is_valid(model):
    owner = Owner("Sam Reed", frozenset(), ZoneInfo("UTC"))
    at = datetime(2026, 3, 2, 9, tzinfo=owner.zone)
    text = "Can you send me the signed lease by Friday?"
    case = Case(message=Message(id="1", key="1", thread="1", at=at, medium="chat", sender=Person("Ana"), text=text))
    asked = LanguageModel(settings=JudgeSettings(), seconds_left=lambda: 480)
    asked.adapter = model
    assert len(ModelJudge(asked).judge([case], owner)) == 1
    assert asked.take_report().usage.calls == 1
