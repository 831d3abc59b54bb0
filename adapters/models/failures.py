"""What the owner is told when a model fails. A provider's own words may echo the key or the prompt, so none is kept."""

import re

from adapters.http import classify_status
from adapters.models.contract import ModelError

_WAIT = "Pulse will try again. If it goes on, check the provider's status page."
_ANOTHER = "If it goes on, choose another model."
_BILLING = re.compile(r"insufficient_quota|billing_(?:error|hard_limit|not_active)|(?i:credit balance)|^Quota exceeded")
_OVERFLOW = re.compile(r"context[ _](?:length|size|window)|prompt is too long", re.IGNORECASE)


def from_status(status: int, said: str, retry_after: float | None = None) -> ModelError:
    """`said` is the provider's explanation, which tells apart the failures that share a status."""
    if known := from_words(said):
        return known
    if status == 402:
        return _out_of_credit()
    meaning = classify_status(status)
    if meaning == "refused":
        cause = f"the model's provider refused the key (HTTP {status})"
        return ModelError(cause, "Store a key that may use this model.", permanent=True)
    if meaning == "rate_limited":
        return ModelError("the model's provider is limiting requests", _WAIT, retry_after=retry_after).retryable()
    if status == 413:
        return overflow()
    if meaning == "transient" or status == 409:
        cause = f"the model's server is overloaded or failing (HTTP {status})"
        return ModelError(cause, _WAIT, retry_after=retry_after).retryable()
    if status < 400:
        return ModelError(
            "the model's server answered with a redirect", "Set url to the final address.", permanent=True
        )
    if status == 404:
        fix = "Check the model's name, and the url, which for an OpenAI-compatible server ends in /v1."
        return ModelError("the server knows no such model or address (HTTP 404)", fix, permanent=True)
    fix = "Check the model's name, and that it supports structured output."
    return ModelError(f"the model's server rejected the request (HTTP {status})", fix, permanent=True)


def from_words(said: str) -> ModelError | None:
    if _BILLING.search(said):
        return _out_of_credit()
    return overflow() if _OVERFLOW.search(said) else None


def _out_of_credit() -> ModelError:
    return ModelError(
        "the model's account is out of credit", "Add credit, or raise its spending limit.", permanent=True
    )


def overflow() -> ModelError:
    fix = "Give it a context of 8192 tokens or more: OLLAMA_CONTEXT_LENGTH for Ollama, --ctx-size for llama.cpp."
    return ModelError("the question does not fit the model's context", fix, permanent=True)


def too_slow() -> ModelError:
    return ModelError("the model did not answer in time", "If it goes on, raise timeout or choose a faster model.")


def refused() -> ModelError:
    return ModelError("the model declined to answer", _ANOTHER)


def cut_off() -> ModelError:
    return ModelError("the model's answer was cut off", "If it goes on, give it a larger context or choose another.")


def no_answer() -> ModelError:
    return ModelError("the model finished without an answer", _ANOTHER)


def too_large() -> ModelError:
    return ModelError("the model's reply is far too large", _ANOTHER)


def unreadable() -> ModelError:
    return ModelError("the reply is not in the form that this kind of model uses", "Check the model's kind and url.")
