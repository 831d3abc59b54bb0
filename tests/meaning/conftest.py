import pytest

from pulse.meaning import vectors


@pytest.fixture
def encoded(monkeypatch):
    """The texts that the real head is given for the index."""
    texts, topic_of = [], vectors.topic_of
    monkeypatch.setattr(vectors, "topic_of", lambda text: texts.append(text) or topic_of(text))
    return texts
