import shutil
import subprocess
from contextlib import nullcontext

import pytest

from pulse.git import GitError
from pulse.tend.git import VaultRepository
from tests.resident import Resident, files_under
from tests.tend.vaults import fill, tend, tend_once

pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")


def git(folder, *words):
    identity = ("-c", "user.name=Other", "-c", "user.email=other@example.org")
    return subprocess.check_output(["git", "-C", folder, *identity, *words], text=True, stderr=subprocess.PIPE).strip()


@pytest.fixture
def sam(sam):
    sam.run("config", "set", "tend.git", "auto")
    return sam


def test_the_vault_ends_committed_without_the_plugins_tokens(sam):
    sam.note(".obsidian/plugins/sync/data.json", '{"token": "secret"}')
    tend(sam)
    assert git(sam.vault, "log", "--format=%an %s") == "Pulse heartbeat: updated (1)"
    assert git(sam.vault, "status", "--porcelain") == "" and "data.json" not in git(sam.vault, "ls-files")
    index = (sam.vault / ".git/index").read_bytes()
    (sam.vault / "MIND.md").touch()
    assert tend(sam)["commit"] is None and (sam.vault / ".git/index").read_bytes() == index
    git(sam.vault, "config", "user.name", "Sam")
    sam.note("MIND.md", "Rain.")
    assert tend(sam)["changed"] == [] and git(sam.vault, "log", "-1", "--format=%an %s") == "Sam heartbeat: your edits"


def test_a_push_is_opt_in_never_forced_and_tried_again(sam):
    remote, other = sam.root / "remote.git", sam.root / "other"
    git(sam.root, "init", "--bare", remote)
    sam.run("tend")
    git(sam.vault, "remote", "add", "origin", remote)
    assert not sam.json("tend")["pushed"] and git(remote, "branch") == ""
    sam.run("config", "set", "tend.push", "true")
    assert tend(sam)["pushed"] and not sam.json("tend")["pushed"]
    git(sam.root, "clone", remote, other)
    git(other, "commit", "--allow-empty", "-m", "elsewhere")
    git(other, "push")
    sam.run("task", "add", "Paint")
    assert "the remote has commits" in tend(sam)["left"][0] and git(remote, "log", "-1", "--format=%s") == "elsewhere"
    assert (
        sam.read("inbox/log/2026-03-02.md").count("push failed") == 1 and git(sam.vault, "status", "--porcelain") == ""
    )
    assert sam.read("inbox/log/2026-03-02.md").count("## ") == 2
    git(sam.vault, "pull", "--no-rebase", "--no-edit", "origin", "HEAD")
    assert tend(sam)["pushed"] and git(remote, "rev-parse", "HEAD") == git(sam.vault, "rev-parse", "HEAD")


def test_a_synced_folder_gets_a_repository_only_on_request(sam):
    sam = Resident(sam.root / "second", vault=sam.root / "Dropbox (Personal)/vault")
    assert "sync service" in tend(sam, "inbox")["left"][0] and not (sam.vault / ".git").exists()
    sam.run("config", "set", "tend.git", "always")
    assert tend_once(sam, "inbox")["commit"]


def test_in_a_larger_repository_the_vault_is_committed_only_on_request_and_not_during_a_merge(sam):
    (sam.root / "code.py").touch()
    git(sam.root, "init")
    assert "larger git repository" in tend_once(sam)["left"][0] and not (sam.vault / ".git").exists()
    git(sam.root, "add", "vault", "code.py")
    assert "larger git repository" in sam.json("tend", "--dry-run")["left"][0] and tend_once(sam)["commit"] is None
    sam.run("config", "set", "tend.git", "always")
    tend(sam)
    assert {path.partition("/")[0] for path in git(sam.root, "ls-tree", "-r", "--name-only", "HEAD").split()} == {
        "vault"
    }
    (sam.root / ".git/MERGE_HEAD").write_text(git(sam.root, "rev-parse", "HEAD"))
    report = tend(sam)
    assert report["commit"] is None and "in a merge" in report["left"][0]


PRIVATE = (
    ".env",
    ".ssh/id_ed25519",
    ".obsidian/plugins/sync/data.json",
    ".trash/old.md",
    "keys/server.pem",
    "a/.b/c.md",
)


def test_only_markdown_and_plans_are_committed_whatever_is_staged_or_a_hook_does(sam):
    git(sam.vault, "init")
    fill(sam, dict.fromkeys([*PRIVATE, "photo.png", "token.md", "ignored.md", "inner/a.md"], "TOKEN"))
    fill(sam, {".plans/a.md": "1.", "[é] *.MD": "Odd", ".gitignore": "ignored.md"})
    sam.run("source", "add", "code", "github", f"secret=file:{sam.vault}/token.md")
    git(sam.vault / "inner", "init")
    git(sam.vault, "add", ".env")
    hook = sam.note(".git/hooks/pre-commit", "exit 1")
    hook.chmod(0o755)
    assert "hook refused" in tend_once(sam)["left"][0]
    hook.write_text("git add photo.png")
    sam.note(".git/hooks/post-commit", "touch pushed").chmod(0o755)
    committed = tend_once(sam)["committed"]
    assert committed == git(sam.vault, "ls-tree", "-rz", "--name-only", "HEAD").split("\0")[:-1]
    assert {".plans/a.md", "[é] *.MD", "NOW.md"} <= set(committed) and not (sam.vault / "pushed").exists()
    assert "TOKEN" not in git(sam.vault, "log", "-p") and git(sam.vault, "diff", "--cached", "--name-only") == ".env"


def test_a_dry_run_says_what_would_be_committed(sam):
    for name in ("Dal", "Soup"):  # Before there is a repository, and in one.
        fill(sam, {f"inbox/{name}.md": "Simmer red lentils with cumin, ginger and an onion.\n", ".env": name})
        before = files_under(sam.vault)
        foreseen = sam.json("tend", "--dry-run")["committed"]
        assert f"It would commit {len(foreseen)} files:" in sam.run("tend", "--dry-run").out
        assert files_under(sam.vault) == before and f"notes/{name}.md" in foreseen
        assert sam.run("tend").out.partition(" files:\n")[2].split("\n")[:-2] == [f"  {path}" for path in foreseen]


def test_a_linked_worktree_is_a_larger_repository_and_one_that_ignores_the_vault_is_not(sam):
    (sam.root / ".gitignore").write_text("*")
    git(sam.root, "init")
    git(sam.root, "commit", "--allow-empty", "-m", "dotfiles")
    assert tend_once(sam)["commit"] and (sam.vault / ".git").is_dir()
    shutil.rmtree(sam.vault / ".git")
    git(sam.root, "worktree", "add", "feature")
    (sam.root / "feature/.git").rename(sam.vault / ".git")
    assert "larger git repository" in tend_once(sam)["left"][0]


def test_secrets_that_an_earlier_release_committed_are_named_once_and_no_history_is_rewritten(sam):
    git(sam.vault, "init")
    harmless = {".archive/Thesis.md": "Draft", ".github/publish.yml": "id-token: write", "Design tokens.json": "{}"}
    fill(sam, harmless | {".git/info/exclude": "/.git-draft/\n", ".env": "A=1", "app.json": "{}"})
    git(sam.vault, "add", "--all")
    git(sam.vault, "commit", "-m", "heartbeat: your edits")
    sam.note("app.json", '{"apiKey": "sesame"}')
    sam.run("backup", sam.vault / "deleted.zip")
    git(sam.vault, "add", "--all")
    git(sam.vault, "commit", "-m", "heartbeat: your edits")
    (sam.vault / "deleted.zip").unlink()
    head = git(sam.vault, "rev-parse", "HEAD")
    [told] = sam.json("tend", "--dry-run", "--scope", "inbox")["left"]
    assert told.endswith("--invert-paths --path .env --path app.json --path deleted.zip")
    assert [tend_once(sam, "inbox")["left"] for _ in range(2)] == [[told], []]
    assert git(sam.vault, "rev-parse", "HEAD~") == head


@pytest.mark.parametrize(
    ("files", "commands", "refusal"),
    [
        (["a.md", "b.md", "tool.py"], [], None),
        (["a.md"], ["branch -m journal"], None),
        (["a.md"], ["switch -c feature"], "default branch"),
        (["a.md"], ["switch -c live", "symbolic-ref refs/remotes/origin/HEAD refs/heads/live"], None),
        (["README.md", "src/app.py"], [], "software project"),
        (["a.md", "b.md", "c.md", "go.mod", "main.go"], [], "software project"),
    ],
)
def test_the_owners_repository_is_committed_to_only_as_a_vault_on_its_default_branch(sam, files, commands, refusal):
    fill(sam, dict.fromkeys(files, "x"))
    for command in ("init -b main", f"add {' '.join(files)}", "commit -m x", *commands):
        git(sam.vault, *command.split())
    with pytest.raises(GitError, match=refusal) if refusal else nullcontext():
        assert "NOW.md" in VaultRepository(sam.vault, sam.home).would_commit([], set())
