import json
import os
import shutil
import zipfile

import pytest

from pulse.admin.withheld import without_secrets
from pulse.home import config_file
from pulse.home.private_files import is_private
from tests.judge.scripted import Scripted
from tests.proof.upkeep_kills import everything_in
from tests.resident import LEASE, Resident, at, files_under


@pytest.fixture
def saved(sam):
    sam.hear("m", LEASE)
    sam.first = sam.wake(at("09:00"), judge=Scripted().on("m", "request", "Send Ana the signed lease")).id
    sam.note("pictures/é.png", b"\x89PNG\0")
    sam.file = sam.root / "pulse.zip"
    sam.run("backup", sam.file)
    return sam


def lose(*folders):
    for folder in folders:
        shutil.rmtree(folder)


def test_a_lost_home_and_vault_come_back_whole(saved):
    before = saved.tasks(), saved.json("chat"), files_under(saved.vault)
    lose(saved.home.path, saved.vault)
    saved.run("restore", saved.file)
    assert (saved.tasks(), saved.json("chat"), files_under(saved.vault)) == before
    assert saved.wake(at("09:30")).sent == [] and saved.json("replay", saved.first)["identical"]
    saved.run("doctor")


def test_a_vault_that_is_still_there_is_kept_and_nothing_is_repeated(saved):
    judge = Scripted().on("n", "request", "Book the ferry")
    saved.hear("n", "Please book the ferry", at("08:00", 3), sender="Bo Lind")
    saved.wake(at("09:00", 3), judge=judge)
    lose(saved.home.path)
    assert saved.json("restore", saved.file)["kept_vault"]
    assert saved.wake(at("09:30", 3), judge=judge).sent == [] and len(saved.tasks()) == 2


def test_elsewhere_it_needs_a_takeover(saved):
    there = {"PULSE_HOME": str(saved.root / "new")}
    assert "--takeover" in saved.run("restore", saved.file, "--vault", saved.root / "new vault", **there).out
    saved.run("wake", code=3, **there)
    saved.run("register", "--takeover", **there)
    assert saved.json("wake", **there)["created"] == [] and len(saved.json("task", "list", **there)) == 1


def test_what_is_in_the_way_is_refused_or_moved_aside(saved):
    mine = saved.json("task", "add", "Newer")["path"]
    assert "--replace" in saved.run("restore", saved.file, code=2).err
    home, vault = saved.json("restore", saved.file, "--replace")["set_aside"]
    assert (
        len(saved.tasks()) == 1 and (saved.root / vault / mine).exists() and (saved.root / home / "pulse.db").exists()
    )


def test_a_home_that_init_has_just_made_is_no_obstacle(saved):
    before = files_under(saved.vault)
    new = Resident(saved.root / "new")
    assert new.json("restore", saved.file)["vault"] == str(new.vault)
    assert new.tasks() == saved.tasks() and files_under(saved.vault) == before
    lose(saved.home.path)
    assert Resident(saved.root).json("restore", saved.file)["kept_vault"] and saved.json("chat")


def test_another_vault_is_never_taken_for_the_backups(saved):
    before, other = files_under(saved.vault), Resident(saved.root / "other")
    other.run("task", "add", "Mine")
    assert "not the vault of this backup" in other.run("restore", saved.file, code=2).err
    assert [task["title"] for task in other.tasks()] == ["Mine"]
    other.run("restore", saved.file, "--replace")
    assert other.tasks() == saved.tasks() and files_under(saved.vault) == before


def test_files_keep_their_dates_and_modes_and_a_linked_vault_its_link(saved):
    diary = saved.note("diary.md", "Dear diary")
    diary.chmod(0o600)
    os.utime(diary, (1e9, 1e9))
    (file := saved.root / "x.tar.gz").touch()
    assert "a zip file" in saved.run("backup", file).out
    saved.vault.symlink_to(saved.vault.rename(saved.root / "synced"))
    saved.run("restore", file, "--replace")
    assert (diary.stat().st_mtime, diary.stat().st_mode & 0o777, saved.vault.is_symlink()) == (1e9, 0o600, True)


def test_no_secret_is_in_it(saved):
    saved.note("token.txt", "hunter2-in-the-vault").chmod(0o600)
    saved.run("source", "add", "code", "github", f"secret=file:{saved.vault}/token.txt")
    saved.run("model", "set", "openai", "model=small")
    saved.run("model", "login", stdin=b"hunter2-in-the-home")
    saved.run("backup", saved.file)
    with zipfile.ZipFile(saved.file) as archive:
        assert not any(b"hunter2" in archive.read(name) for name in archive.namelist())
    assert saved.file.stat().st_mode & 0o077 == 0


def test_another_file_is_never_overwritten(saved):
    assert "left alone" in saved.run("backup", saved.vault / "MIND.md", code=2).err


@pytest.mark.parametrize(
    "damage", [lambda data: data[:-400], lambda data: data[:900] + b"\0" * 50 + data[950:], lambda _: b"hi"]
)
def test_a_damaged_backup_changes_nothing(saved, damage):
    saved.file.write_bytes(damage(saved.file.read_bytes()))
    before = files_under(saved.vault)
    assert "damaged" in saved.run("restore", saved.file, "--replace", code=2).err
    assert files_under(saved.vault) == before and len(saved.tasks()) == 1


def test_a_newer_format_is_refused(saved):
    with zipfile.ZipFile(saved.file, "w") as archive:
        archive.writestr("pulse-backup.json", json.dumps({"version": 99, "made_at": at("09:00"), "vault": "/v"}))
    assert "newer Pulse" in saved.run("restore", saved.file, "--replace", code=2).err


@pytest.mark.parametrize(
    ("path", "content", "private"),
    [
        (".obsidian/plugins/sync/data.json", b"", True),
        (".obsidian/daily-notes.json", b"", False),
        ("work/.env.local", b"", True),
        ("archive/.plans/a.md", b"", False),
        ("keys/id_ed25519", b"", True),
        ("Gmail Credentials.JSON", b"", True),
        ("deploy", b"-----BEGIN OPENSSH PRIVATE KEY-----", True),
        ("talk.key", b"PK\3\4", False),
        ("tls.key", b"0\x82", True),
        ("Secrets.md", b"", False),
        ("Trade secrets.pdf", b"%PDF", False),
        ("prod.env.bak", b"", True),
        ("env.local", b"", True),
        ("id_rsa.old", b"", True),
        ("Passwords.xlsx", b"PK\3\4", True),
        ("bitwarden_export_20260301.json", b"", True),
        ("github-recovery-codes.txt", b"", True),
        ("config.json", b'{"user": "sam", "authToken": "sesame"}', True),
        ("run.sh", b"export DB_PASSWORD=sesame\r\nrun", True),
        ("wifi.txt", "Password: sesame".encode("utf-16"), True),
        ("ci.yml", b"id-token: write\npassword: ${{ secrets.PYPI }}\n", False),
        ("tool.py", b'token = read("x")\nsecret = ""\nmax_tokens = 1000\n', False),
        ("Thesis.md.bak", b"The secret: nobody knows it.", False),
    ],
)
def test_which_files_are_private(tmp_path, path, content, private):
    if content:
        (tmp_path / path).write_bytes(content)
    assert is_private(tmp_path, path) == private


@pytest.mark.parametrize(
    "text",
    [
        '[channels.a]\nkind = "ntfy"\nurl = "https://ntfy.example/SESAME"',
        'channels = {a = {kind = "NTFY", url = "ntfy.example/SESAME"}}',
        '[channels.a]\nkind = "ntfy"\n# url = "https://ntfy.example/SESAME"',
        '[channels.a]\nkind = "command"\ncommand = "curl -d @- ntfy.example/SESAME"',
        '[sources.a]\nkind = "ics"\nurl = "https://cal.example/private-SESAME/basic.ics#x"',
        '[sources.a]\nkind = "caldav"\nurl = "https://cal.example/?key=SESAME"',
        '[sources.a]\nkind = "imap"\npassword = "SESAME"',
        '[sources.a]\nkind = "imap"\nsecret = "command:echo SESAME"',
        '[push]\ndead_man_url = "https://monitor.example/SESAME"  # was https://old.example/SESAME',
        '[hands]\ncommand = "env API_KEY=SESAME agent"',
    ],
)
def test_a_secret_in_the_settings_is_withheld(text):
    assert "SESAME" not in without_secrets(text)[0]


def test_other_settings_and_comments_stay(sam):
    more = """
[sources.a]  # My work mail
kind = "caldav"
url = "https://cal.example/sam/"
secret = "command:op read op://Private/cal/password"
exclude_chats = ["#key=b"]
[channels.b]
kind = "command"
command = "/opt/bin/say --voice Anna"
"""
    text = sam.home.config_path.read_text() + more
    assert without_secrets(text) == (text, [])


def test_a_restore_names_what_is_missing_and_replacing_keeps_what_is_there(saved):
    left_out = [".env", ".git/HEAD", ".obsidian/plugins/sync/data.json", "keys/server.pem"]
    for path in left_out:
        saved.note(path, "SESAME")
    shutil.copy(saved.file, saved.vault / "old.zip")
    (saved.vault / "empty").mkdir()
    saved.run("source", "add", "cal", "ics", "url=http://127.0.0.1:9/SESAME.ics")
    with config_file.editing(saved.home.config_path) as settings:
        settings["channels"] = {"phone": {"kind": "ntfy", "url": "http://127.0.0.1:9/SESAME"}}
        settings["push"]["dead_man_url"] = "http://127.0.0.1:9/SESAME"
    saved.wake(at("20:30"))  # Each of them fails, and the database keeps why.
    saved.run("backup", saved.file)
    with zipfile.ZipFile(saved.file) as archive:
        assert not any(b"SESAME" in archive.read(name) for name in archive.namelist())
    before = files_under(saved.vault), saved.home.config
    restored = saved.json("restore", saved.file, "--replace")
    assert (files_under(saved.vault), saved.home.config) == before
    assert restored["to_set_up"] == restored["missing_files"] == []
    lose(saved.home.path, saved.vault)
    said = saved.run("restore", saved.file).out
    wanted = ["source login cal", "channel set phone", "config set push.dead_man_url", "old.zip", *left_out[2:]]
    assert [words for words in wanted if words not in said] == [] and (saved.vault / "empty").is_dir()


@pytest.mark.parametrize("lost", ["home", "vault", "marks"])
def test_who_was_forgotten_since_stays_forgotten(saved, lost):
    saved.note("diary.md", "Soup with Ana Silva and Ida de Wit.")
    saved.run("backup", saved.file)
    saved.run("forget", "Ana Silva", "--yes")
    saved.run("forget", "Ida de Wit", "--yes")
    if lost == "marks":  # As 0.1.0 forgot.
        saved.note("threads/forgotten.md", saved.read("threads/forgotten.md").replace("marks:", "other:"))
    lose(*{"home": [saved.home.path], "marks": [saved.home.path], "vault": [saved.vault]}.get(lost, []))
    assert saved.json("restore", saved.file, *["--replace"] * (lost == "vault"))["forgotten"]
    judge = Scripted().on("m", "request", "Send Ana the signed lease")
    assert saved.wake(at("10:00"), judge=judge).created == saved.tasks("--all") == []
    held = b"".join((everything_in(saved.home.path) | everything_in(saved.vault)).values())
    assert b"Silva" not in held and (b"de Wit" not in held or lost == "marks")


def test_someone_who_came_back_before_the_backup_is_restored(saved):
    saved.run("forget", "Ana Silva", "--yes")
    saved.hear("n", "Please book the ferry", at("09:10"))
    saved.wake(at("09:30"), judge=Scripted().on("n", "request", "Book the ferry"))
    saved.run("backup", saved.file)
    assert not saved.json("restore", saved.file, "--replace")["forgotten"] and len(saved.tasks()) == 1


@pytest.mark.parametrize("deleted", [None, 0, 1])
def test_forget_reaches_what_was_set_aside_and_what_a_kill_left(saved, deleted):
    saved.note("diary.md", "Soup with Ana Silva, after the backup.")
    saved.tasks()  # The home takes it in too.
    aside = list(map(saved.root.joinpath, saved.json("restore", saved.file, "--replace")["set_aside"]))
    if deleted is not None:
        lose(aside.pop(deleted))
    shutil.copytree(saved.vault, killed := saved.root / ".restoring-k1_x9abc/vault")
    assert saved.json("forget", "Ana Silva", "--yes")["copies"] == list(map(str, [killed.parent, *aside]))
    held = b"".join(content for folder in aside for content in everything_in(folder).values())
    assert b"Silva" not in held and b"(forgotten), after the backup" in held and not killed.exists()


@pytest.mark.parametrize("way", ["renamed", "renamed unseen", "deleted", "rewritten"])
def test_a_forgotten_note_is_known_by_more_than_its_path(sam, way):
    note = sam.note("notes/Untitled.md", "# Novel\nThe only copy.\n")
    sam.run("backup", sam.root / "pulse.zip")
    if way == "deleted":
        note.unlink()
    elif way != "rewritten":
        note.rename(note.with_name("Novel.md"))
    if way != "renamed unseen":
        sam.tasks()  # The home takes it in.
    sam.note("notes/Untitled.md", "# Junk\nPrivate.\n")
    sam.run("forget", "notes/Untitled.md", "--yes")
    left = sam.json("restore", sam.root / "pulse.zip", "--replace")["left"]
    assert (left, note.exists()) == (([], False) if way == "rewritten" else (["notes/Untitled.md"], True))


def test_another_note_at_the_same_path_in_what_was_set_aside_is_left(saved):
    saved.note("notes/Untitled.md", "The only copy.")
    novel = saved.root / saved.json("restore", saved.file, "--replace")["set_aside"][1] / "notes/Untitled.md"
    saved.note("notes/Untitled.md", "Junk.")
    [left] = saved.json("forget", "notes/Untitled.md", "--yes")["left"]
    assert left["path"] == str(novel) and novel.exists()


def test_only_a_folder_that_holds_a_killed_backup_is_taken_for_one(sam):
    scratch = ["backup.zip", "pulse.db"]
    folders = {"20260301": scratch, "previous": ["backup.zip"], "k1_x9abc": scratch}
    for name, files in folders.items():
        (folder := sam.root / f".pulse-backup-{name}").mkdir()
        for file in files:
            (folder / file).touch()
    sam.run("backup", sam.root / "pulse.zip")
    assert sorted(path.name[-8:] for path in sam.root.glob(".pulse-backup-*")) == ["20260301", "previous"]


def test_a_folder_that_is_not_the_vault_is_moved_aside_whole(saved):
    project = saved.root / "project"
    shutil.copytree(saved.vault, project / "docs")
    (project / ".env").touch()
    aside = saved.json("restore", saved.file, "--replace", "--vault", project)["set_aside"][1]
    assert (saved.root / aside / ".env").exists() and not (project / ".env").exists()


def test_an_odd_backup_is_refused_and_leaves_nothing(saved):
    sound = saved.file.read_bytes()
    for name, why in {
        "a/" * 1500 + "x.md": "folders deep",
        "a" * 300: "too long",
        "../x.md": "leads out",
        ".git/config": "git repository",
        "MIND.md/x.md": "damaged",
        "bomb": "times its size",
    }.items():
        saved.file.write_bytes(sound)
        with zipfile.ZipFile(saved.file, "a") as archive:
            archive.writestr(f"vault/{name}", "x")
            if name == "bomb":
                archive.getinfo("vault/bomb").file_size = 10**9
        assert why in saved.run("restore", saved.file, "--replace", code=2).err
    assert not list(saved.root.rglob("*restor*")) and len(saved.tasks()) == 1
