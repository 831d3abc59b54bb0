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


@pytest.mark.parametrize("kind", ["openai", "ollama", "llama.cpp", "lmstudio"])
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
def test_a_prompt_that_ollama_cut_is_not_taken_as_answered(fake):
    prompt = "word " * 2800
    assert ask(fake.model(completion(prompt_tokens=3000)), prompt).input_tokens == 3000
    assert ask(fake.model(completion(prompt_tokens=2048)), prompt[:7000]).input_tokens == 2048
    for counted in (2048, 4096):
        assert "OLLAMA_CONTEXT_LENGTH" in failure(fake.model(completion(prompt_tokens=counted)), prompt).fix
