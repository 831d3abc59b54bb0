"""Puts a time that the owner typed or dictated into the English that `when`, `periods` and `repeats` read."""


def said_in_english(phrase: str, language: str) -> str | None:
    return phrase if language == "en" else None
