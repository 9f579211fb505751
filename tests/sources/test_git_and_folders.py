"""Sources that are git repositories or folders, and how --source is read."""

import base64
import os
import subprocess
import time

import pytest
from pipeline.stand_in import edit, snapshot

from tfbuild.base.download import UnreachableError
from tfbuild.base.errors import InputError
from tfbuild.plan.origin import parse_origin
from tfbuild.runs.progress import Progress
from tfbuild.sources import folder
from tfbuild.sources.freshness import tell_freshness


def git(tree, *arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.test"]
    environment = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
    command = ["git", *identity, *arguments]
    return subprocess.check_output(command, cwd=tree, env=environment, text=True).strip()


@pytest.fixture
def commits(tree):
    """Two commits on main, the first of them tagged."""
    git(tree, "init", "--quiet", "--initial-branch=main")
    git(tree, "add", ".")
    git(tree, "commit", "--message=First")
    git(tree, "tag", "--annotate", "v2.19.1", "--message=Release")
    edit(tree / "tensorflow/native.c", "EDITION 1", "EDITION 2")
    git(tree, "commit", "--all", "--message=Second")
    return git(tree, "rev-list", "--reverse", "HEAD").split()


@pytest.mark.parametrize(
    ("ref", "number"), [(None, 1), ("main", 1), ("v2.19.1", 0), ("2.19.1", 0), ("{0}", 0)]
)
def test_a_ref_becomes_one_commit(fetch, tree, commits, ref, number):
    source = fetch(tree.as_uri(), ref and ref.format(*commits))
    assert source.digest == commits[number]
    assert f"EDITION {number + 1}" in source.locate("tensorflow/native.c").read_text()
    assert not (source.root / ".git").exists()


def test_an_upstream_branch_is_looked_up_afresh(fetch, tree, commits, monkeypatch):
    monkeypatch.setenv("TFBUILD_UPSTREAM", tree.as_uri())
    assert fetch(None, "main").digest == commits[1]
    git(tree, "commit", "--allow-empty", "--message=Third")
    assert fetch(None, "main").digest == git(tree, "rev-parse", "HEAD")


@pytest.mark.parametrize(("ref", "cause"), [("mian", "no branch or tag"), ("1" * 40, "no commit")])
def test_a_missing_ref(fetch, tree, commits, cached, ref, cause):
    with pytest.raises(InputError, match=cause):
        fetch(tree.as_uri(), ref)
    assert cached() == []


def test_a_repository_that_is_not_tensorflow(fetch, tree, commits, cached):
    git(tree, "rm", "configure")
    git(tree, "commit", "--message=Third")
    with pytest.raises(InputError, match="not a TensorFlow source tree"):
        fetch(tree.as_uri())
    assert cached() == []


def test_a_url_that_is_no_repository(fetch, tree):
    with pytest.raises(InputError, match="not a git repository"):
        fetch(tree.as_uri())


def test_a_git_hooks_variables_do_not_reach_git(fetch, tree, commits, monkeypatch):
    monkeypatch.setenv("GIT_DIR", str(tree / ".git"))
    monkeypatch.setenv("GIT_INDEX_FILE", str(tree / ".git/index"))
    before = snapshot(tree)
    assert fetch(tree.as_uri(), "v2.19.1").digest == commits[0]
    assert snapshot(tree) == before


def test_a_folders_digest_follows_its_contents(fetch, tree, monkeypatch):
    monkeypatch.setattr(folder, "_SETTLED_NS", 0)  # So that each digest is remembered.
    file = tree / "tensorflow/native.c"
    digests = [fetch(tree).digest]
    os.utime(file)
    assert fetch(tree).digest == digests[0]
    for change in (
        lambda: edit(file, "EDITION 1", "EDITION 22"),
        lambda: file.chmod(0o755),
        lambda: file.rename(tree / "moved.c"),
        lambda: (tree / "link").symlink_to("moved.c"),
    ):
        change()
        digests.append(fetch(tree).digest)
    assert len(set(digests)) == 5


@pytest.mark.parametrize("out", [".", "dist", "tools/wheels"])
def test_results_and_leftovers_are_not_source(fetch, tree, out):
    clean = fetch(tree, out=tree / out).digest
    leftovers = (".tf_configure.bazelrc", ".git/HEAD", "env/pyvenv.cfg", "env/lib/module.py")
    for name in (*leftovers, f"{out}/a.whl", f"{out}/a.whl.lock.json", f"{out}/replaced/a.whl"):
        (tree / name).parent.mkdir(exist_ok=True)
        (tree / name).touch()
    (tree / "bazel-bin").symlink_to("tools")
    assert fetch(tree, out=tree / out).digest == clean


@pytest.mark.parametrize(
    ("source", "kind"),
    [
        ("https://example.test/tensorflow", "git"),
        ("git+ssh://git@example.test/tensorflow.git", "git"),
        ("git@example.test:me/tensorflow.git", "git"),
        ("https://example.test/v2.14.1.TAR.GZ?raw=1", "archive"),
        (f"https://example.test/download#sha256={'a' * 64}", "archive"),
        ("absent.zip", "archive"),
        ("~nobody-at-all/tensorflow", "folder"),
    ],
)
def test_kinds_of_source(source, kind):
    assert parse_origin(source, None).kind == kind


@pytest.mark.parametrize(
    ("source", "ref", "cause"),
    [
        ("a.zip#sha256=abc", None, "not a SHA-256"),
        ("ftp://example.test/a.zip", None, "cannot download"),
        ("https://[example.test/a.zip", None, "cannot download"),
        ("https://example.test:port/a.zip", None, "cannot download"),
        (os.fsdecode("ソース".encode("shift_jis")), None, "not UTF-8"),
        ("https://example.test/tensorflow", "--upload-pack=x", "not a version"),
        ("debian", "2.15", "is TensorFlow 2.14.1"),
    ],
)
def test_sources_that_make_no_sense(source, ref, cause):
    with pytest.raises(InputError, match=cause):
        parse_origin(source, ref)


@pytest.fixture
def freshness(fetch, home, tmp_path):
    def tell(source):
        log = tmp_path / "log"
        log.write_text("")
        origin = parse_origin(str(source), None)
        tell_freshness(home, origin, fetch(source), Progress(log))
        return log.read_text()

    return tell


def test_a_checkout_that_is_dirty_or_behind_is_only_read(freshness, tree, commits, tmp_path):
    git(tmp_path, "clone", "--quiet", tree, "clone")
    clone = tmp_path / "clone"
    said = freshness(clone)
    assert f"commit {commits[1][:12]}, which is less than a day old" in said
    assert "warning" not in said
    git(tree, "commit", "--allow-empty", "--message=Third")
    edit(clone / "tensorflow/native.c", "EDITION 2", "EDITION 4")
    before = snapshot(clone)
    said = freshness(clone)
    assert "behind origin/main" in said and "dirty" in said and "tensorflow/native.c" in said
    assert snapshot(clone) == before


def test_a_branch_shows_its_commit_and_age(freshness, tree, commits, monkeypatch):
    later = time.time() + 200.5 * 86400
    monkeypatch.setattr(time, "time", lambda: later)
    assert f"commit {commits[1][:12]}, which is 200 days old" in freshness(tree.as_uri())


def test_damage_to_a_cached_source_shows(fetch, home, tree, commits):
    root = fetch(tree.as_uri()).root
    assert folder.is_intact(home, root)
    edit(root / "tensorflow/native.c", "EDITION 2", "EDITION 5")
    assert not folder.is_intact(home, root)


def test_a_login_reaches_the_server_and_no_command_line(fetch, server, tmp_path, monkeypatch):
    trace = tmp_path / "trace"
    monkeypatch.setenv("GIT_TRACE", str(trace))  # Lists each program that git starts.
    server.faults.append((401, {"WWW-Authenticate": 'Basic realm="git"'}))
    with pytest.raises(UnreachableError):
        fetch(server.url.replace("://", "://me:s3cret%2F$x@") + "/tf.git")
    assert server.headers["Authorization"] == f"Basic {base64.b64encode(b'me:s3cret/$x').decode()}"
    assert "remote-http" in trace.read_text() and "s3cret" not in trace.read_text()
