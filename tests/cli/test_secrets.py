import keyring
import pytest
from keyring.backend import KeyringBackend
from keyring.backends import fail

from adapters.sources import KINDS
from adapters.sources.contract import Outcome, SourceError
from adapters.sources.jsonl import JsonlSource
from tests.resident import at, files_under

SECRET = "correct horse battery"


class LockedSource(JsonlSource):
    secret_name = "password"

    def account(self):
        if self.visit.credential.read() != SECRET:
            raise SourceError(Outcome.AUTH_FAILED, "the password was refused", "Log in.")
        return "sam"


class MemoryKeyring(KeyringBackend):
    priority = 0

    def __init__(self):
        self.passwords = {}

    def get_password(self, service, username):
        return self.passwords.get((service, username))

    def set_password(self, service, username, password):
        self.passwords[service, username] = password

    def delete_password(self, service, username):
        del self.passwords[service, username]


@pytest.fixture
def add(sam, monkeypatch):
    monkeypatch.setitem(KINDS, "locked", f"{__name__}:LockedSource")
    (sam.root / "feed").touch()
    return lambda *settings, **options: sam.run(
        "source", "add", "s", "locked", f"path={sam.root / 'feed'}", *settings, **options
    )


@pytest.fixture
def ring(monkeypatch):
    monkeypatch.setattr(keyring.core, "_keyring_backend", MemoryKeyring())
    return keyring.get_keyring()


def outcome(sam, clock="09:00"):
    sam.wake(at(clock))
    return sam.source("s")["outcome"]


def holders(sam):
    return [path for path, content in files_under(sam.root).items() if SECRET.encode() in content]


def test_a_login_is_kept_in_one_private_file_and_repairs_the_source(sam, add):
    assert "pulse source login s" in add().out
    assert outcome(sam) == "auth_failed"
    sam.run("source", "login", "s", stdin=f"{SECRET}\r\n".encode())
    assert outcome(sam, "09:30") == "empty"
    [file] = holders(sam)
    assert file.stat().st_mode & 0o777 == 0o600 and SECRET not in sam.run("config").out
    sam.run("source", "remove", "s")
    assert holders(sam) == []


@pytest.mark.parametrize("setting", ["password", "token", "secret"])
def test_a_secret_typed_as_a_setting_is_refused_and_not_repeated(sam, add, setting):
    assert SECRET not in add(f"{setting}={SECRET}", code=2).err and holders(sam) == []


def test_a_file_that_others_can_read_is_refused_until_it_is_private(sam, add):
    file = sam.root / "password.txt"
    file.write_text(f"\ufeff{SECRET}\r\n")
    file.chmod(0o644)
    add(f"secret=file:{file}")
    assert outcome(sam) == "auth_failed" and "chmod 600" in sam.said("alert")[0]
    file.chmod(0o600)
    assert outcome(sam, "09:30") == "empty"


def test_a_command_gives_its_first_line_and_its_failure_shows_no_output(sam, add):
    script = sam.root.parent / f"{sam.root.name}-pass.sh"
    script.write_text(f"echo '{SECRET}'; echo '{SECRET}' >&2; exit 1")
    add(f"secret=command:/bin/sh {script}")
    assert outcome(sam) == "provider_failed" and holders(sam) == []
    script.write_text(f"echo '{SECRET}'; echo 'user: sam'")
    assert outcome(sam, "09:30") == "empty"


def test_the_keyring_holds_it_and_a_locked_one_is_tried_again(sam, add, ring, monkeypatch):
    add("secret=keyring")
    sam.run("source", "login", "s", stdin=SECRET.encode())
    assert outcome(sam) == "empty" and holders(sam) == []
    with monkeypatch.context() as under_cron:
        under_cron.setattr(keyring.core, "_keyring_backend", fail.Keyring())
        assert outcome(sam, "09:30") == "provider_failed" and "keyring" in sam.source("s")["cause"]
    assert outcome(sam, "10:00") == "empty"
    sam.run("source", "remove", "s")
    assert ring.passwords == {}
