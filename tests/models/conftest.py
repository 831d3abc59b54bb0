import pytest

from adapters import process
from adapters.models import KINDS, servers
from tests.models.fakes import FakeProgram, FakeServer


@pytest.fixture(autouse=True)
def _nothing_real(monkeypatch, tmp_path):
    """No test may find a program or a sign-in of the machine that it runs on."""
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("PATH", str(tmp_path / "nowhere"))
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "XDG_CONFIG_HOME", "DBUS_SESSION_BUS_ADDRESS"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(process, "USUAL_FOLDERS", [path for path in process.USUAL_FOLDERS if path.startswith("~")])
    monkeypatch.setattr(servers, "FIRST_PAUSE", 0)


@pytest.fixture
def fake(kind, tmp_path):
    provider = FakeServer(kind) if KINDS[kind].url else FakeProgram(kind, tmp_path / "bin")
    yield provider
    provider.close()
