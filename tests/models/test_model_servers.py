from email.utils import formatdate

import pytest

from adapters.models import ModelError
from tests.models.fakes import ANSWER, KEY, PROMPT, SCHEMA, completion, error, message

protocols = pytest.mark.parametrize("kind", ["openai", "anthropic"])


def ask(model, prompt=PROMPT):
    return model.ask("the rules", prompt, SCHEMA, 30)


def failure(model, prompt=PROMPT):
    with pytest.raises(ModelError) as raised:
        ask(model, prompt)
    return raised.value


@pytest.mark.parametrize("kind", ["openai", "llama.cpp", "lmstudio"])
def test_a_chat_completion_asks_for_the_strict_schema_and_offers_no_tools(fake, kind):
    ask(fake.model())
    (request,) = fake.requests
    assert (request["path"], request["headers"]["authorization"]) == ("/v1/chat/completions", f"Bearer {KEY}")
    assert request["body"]["response_format"]["json_schema"] == {"name": "answer", "strict": True, "schema": SCHEMA}
    dialect = {"max_completion_tokens"} if kind == "openai" else {"max_tokens", "temperature"}
    assert request["body"].keys() == {"model", "messages", "response_format", *dialect}


@pytest.mark.parametrize("kind", ["anthropic"])
@pytest.mark.parametrize("suffix", ["", "/v1/"])
def test_an_anthropic_message_asks_for_the_schema_and_offers_no_tools(fake, suffix):
    ask(fake.model(url=fake.url + suffix))
    (request,) = fake.requests
    assert request["path"] == "/v1/messages"
    assert request["headers"]["anthropic-version"]
    assert request["body"]["output_config"] == {"format": {"type": "json_schema", "schema": SCHEMA}}
    assert request["body"].keys() == {"model", "max_tokens", "system", "messages", "output_config"}


@pytest.mark.parametrize(
    ("kind", "scene", "cause"),
    [
        ("openai", completion(finish="content_filter"), "declined"),
        ("openai", error(400, "context_length_exceeded"), "context"),
        ("openai", error(404, "model_not_found"), "no such model"),
        ("openai", error(400, "invalid_request_error"), "rejected"),
        ("openai", (200, {"choices": []}), "not in the form"),
        ("anthropic", message(stop="schema_enforcement_failed"), "without an answer"),
        ("anthropic", message(stop="model_context_window_exceeded"), "context"),
        ("anthropic", error(400, "invalid_request_error", "Your credit balance is too low"), "out of credit"),
    ],
)
def test_other_failures_are_named_and_not_retried(fake, scene, cause):
    assert cause in failure(fake.model(scene)).cause
    assert len(fake.requests) == 1


@protocols
def test_passing_failures_are_retried(fake):
    assert ask(fake.model("hang_up", (429, {}, {"retry-after": "0"}), "answer")).text == ANSWER


@protocols
def test_retries_end(fake):
    assert not failure(fake.model("overloaded")).permanent
    assert len(fake.requests) == 3


@protocols
@pytest.mark.parametrize(("asked", "seconds"), [("90", 90), (formatdate(2**33, usegmt=True), 86_400)])
def test_a_wait_that_outlasts_the_time_left_is_handed_on(fake, asked, seconds):
    assert failure(fake.model((429, {}, {"retry-after": asked}))).retry_after == seconds
    assert len(fake.requests) == 1


@protocols
@pytest.mark.parametrize("asked", ["soon", "nan", "-5"])
def test_a_senseless_wait_is_ignored(fake, asked):
    assert ask(fake.model((429, {}, {"retry-after": asked}), "answer")).text == ANSWER


@protocols
def test_a_redirect_is_not_followed(fake):
    assert "redirect" in failure(fake.model((307, {}, {"location": fake.url + "/elsewhere"}), "answer")).cause
    assert len(fake.requests) == 1


@protocols
def test_a_server_on_this_host_is_not_reached_through_a_proxy(fake, monkeypatch):
    monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{fake.server_port}")
    monkeypatch.setenv("no_proxy", "")
    ask(fake.model())
    assert fake.requests[0]["path"].startswith("/v1/")  # A proxy is sent the whole URL.


@protocols
def test_a_key_is_trimmed_optional_and_never_sent_broken(fake):
    assert failure(fake.model(key="one\ntwo")).permanent
    ask(fake.model(key=f"{KEY}\n"))
    ask(fake.model(key=None))
    assert [request["headers"]["authorization"] for request in fake.requests] == [f"Bearer {KEY}", None]


@pytest.mark.parametrize("kind", ["ollama"])
@pytest.mark.parametrize("suffix", ["", "/v1"])
def test_ollama_is_given_room_and_may_neither_cut_nor_think(fake, suffix):
    model = fake.model(url=fake.url.removesuffix("/v1") + suffix)
    ask(model)
    ask(model, "word " * 9000)
    assert [request["body"]["options"]["num_ctx"] for request in fake.requests] == [8192, 32768]
    body = fake.requests[0]["body"]
    assert [body[name] for name in ("format", "truncate", "shift", "think", "stream")] == [SCHEMA, *[False] * 4]


@pytest.mark.parametrize("kind", ["ollama"])
@pytest.mark.parametrize("configured", ["ollama", "openai", "lmstudio"])
def test_a_prompt_that_ollama_would_cut_is_not_taken_as_answered(fake, configured):
    fake.longest_context = 2048
    model = fake.model(kind=configured)
    assert "does not fit" in failure(model, "word " * 2800).cause
    assert ask(model).text == ANSWER
    assert [request["path"] for request in fake.requests].count("/v1/chat/completions") <= 1


@pytest.mark.parametrize("kind", ["ollama"])
def test_on_ollamas_port_its_own_api_is_tried_first(fake, monkeypatch):
    monkeypatch.setattr("adapters.models.servers._OLLAMA_PORT", fake.server_port)
    assert ask(fake.model(kind="openai")).text == ask(fake.model((404, ""), completion(), kind="openai")).text
    assert [request["path"] for request in fake.requests] == ["/api/chat", "/api/chat", "/v1/chat/completions"]


@pytest.mark.parametrize("kind", ["ollama"])
def test_ollama_behind_a_proxy_that_hides_its_own_api_is_refused(fake):
    assert "pulse model set ollama" in failure(fake.model("answer", (404, ""), kind="openai")).fix
