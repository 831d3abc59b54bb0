"""What every kind of model promises."""

import json
import traceback

import pytest

from adapters.models import KINDS, ModelError, ModelReply
from tests.models.fakes import ANSWER, KEY, PROMPT, SCHEMA

pytestmark = pytest.mark.parametrize("kind", KINDS)


def test_a_question_is_sent_once_and_answered_with_its_token_counts(fake):
    assert fake.model().ask("the rules", PROMPT, SCHEMA, 30) == ModelReply(ANSWER, 11, 7)
    (request,) = fake.requests
    sent = json.dumps(request, ensure_ascii=False, default=str)
    assert all(part in sent for part in ("the rules", PROMPT, "additionalProperties", KEY))


def test_limits_in_a_schema_reach_only_the_local_servers(fake, kind):
    words = {"type": "array", "items": {"type": "string", "maxLength": 9}, "maxItems": 3}
    fake.model().ask("the rules", PROMPT, SCHEMA | {"properties": {"ok": words}, "$defs": {"words": words}}, 30)
    sent = json.dumps(fake.requests, default=str)
    assert (
        sent.count("maxLength") == sent.count("maxItems") == (2 if kind in ("ollama", "llama.cpp", "lmstudio") else 0)
    )


@pytest.mark.parametrize(
    ("scene", "cause", "permanent"),
    [
        ("refusal", "declined", False),
        ("cut_off", "cut off", False),
        ("empty", "without an answer", False),
        ("bad_key", "refused the key|not signed in", True),
        ("billing", "out of credit", True),
        ("overflow", "context", True),
        ("overloaded", "overloaded", False),
        ("garbage", "not in the form", False),
        ("flood", "too large", False),
    ],
)
def test_a_failure_is_named_without_the_key_or_any_content(fake, kind, scene, cause, permanent):
    if (kind, scene) == ("ollama", "refusal"):
        pytest.skip("Ollama's own API has no sign for a refusal")
    with pytest.raises(ModelError, match=cause) as raised:
        fake.model(scene).ask("the rules", PROMPT, SCHEMA, 30)
    assert raised.value.permanent is permanent
    assert "private" not in "".join(traceback.format_exception(raised.value)) + raised.value.fix
    assert len(fake.requests) == 1 or scene == "overloaded"


def test_a_model_that_never_finishes_is_abandoned(fake):
    with pytest.raises(ModelError, match="in time"):
        fake.model("hang").ask("the rules", PROMPT, SCHEMA, 0.05)


def test_the_configured_timeout_holds_when_the_wake_has_longer(fake):
    with pytest.raises(ModelError, match="in time"):
        fake.model("hang", timeout=0.05).ask("the rules", PROMPT, SCHEMA, 400)


def test_nothing_is_sent_when_no_time_is_left(fake):
    with pytest.raises(ModelError, match="in time"):
        fake.model().ask("the rules", PROMPT, SCHEMA, 0)
    assert not fake.requests
