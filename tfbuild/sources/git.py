"""One commit of a git repository, as a plain folder."""

import os
import re
import shutil
from pathlib import Path
from urllib.parse import unquote, urlsplit

from tfbuild.base.download import UnreachableError
from tfbuild.base.errors import InputError
from tfbuild.base.files import atomic
from tfbuild.base.home import Home
from tfbuild.base.network import is_offline, refuse_offline
from tfbuild.base.programs import ProgramError, call
from tfbuild.base.redaction import without_login
from tfbuild.base.transfer import is_remote
from tfbuild.base.trust import download_environment
from tfbuild.sources.folder import seal
from tfbuild.sources.tree import read_facts

ANSWER_SECONDS = 40
_COMMIT = re.compile(r"[0-9a-f]{40}")
# Set inside a git hook, where they would turn these commands on the caller's own repository.
_CALLERS_REPOSITORY = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY")


def git_environment(home: Home) -> dict[str, str]:
    environment = {**download_environment(home), "GIT_TERMINAL_PROMPT": "0"}
    return {name: value for name, value in environment.items() if name not in _CALLERS_REPOSITORY}


def _with_login_apart(url: str, environment: dict[str, str]) -> tuple[str, dict[str, str]]:
    """Every user can read a command line, so git gets a web address's login from a helper."""
    bare = without_login(url)
    if bare == url or not is_remote(url):
        return url, environment
    login = url.removesuffix(bare.partition("://")[2]).partition("://")[2].removesuffix("@")
    user, _, password = map(unquote, login.partition(":"))
    scheme, host, *_ = urlsplit(bare)
    first = int(environment.get("GIT_CONFIG_COUNT") or 0)
    added = {"GIT_CONFIG_COUNT": str(first + 2), "LOGIN": f"username={user}\npassword={password}"}
    # The empty one turns off the user's own helpers, which would store this login.
    for number, helper in enumerate(("", '!f() { printf "%s\\n" "$LOGIN"; }; f'), first):
        added[f"GIT_CONFIG_KEY_{number}"] = f"credential.{scheme}://{host}.helper"
        added[f"GIT_CONFIG_VALUE_{number}"] = helper
    return bare, environment | added


def commit_time(home: Home, commit: str) -> int | None:
    return home.recall(f"commit {commit}", int)


def fetch_commit(home: Home, url: str, ref: str) -> tuple[Path, str]:
    """The folder and the commit. A branch is looked up afresh on every call."""
    try:
        commit = commit_of(home, url, ref)
        url, environment = _with_login_apart(url, git_environment(home))
        folder = home.cached("sources", commit)
        if not folder.is_dir():
            if _is_out_of_reach(url):
                refuse_offline(f"{ref} of {url}")
            with atomic(folder, private=True) as draft:
                draft.mkdir()
                for command in (
                    ["init", "--quiet"],
                    ["fetch", "--quiet", "--depth=1", "--", url, commit],
                    ["-c", "core.autocrlf=false", "checkout", "--quiet", commit],
                    ["show", "--no-patch", "--format=%ct"],
                ):
                    said = call(["git", *command], cwd=draft, env=environment)
                home.remember(f"commit {commit}", int(said.split()[-1]))
                shutil.rmtree(draft / ".git")
                read_facts(draft.joinpath, url)  # Keeps what is not TensorFlow out of the cache.
            seal(home, folder)
    except ProgramError as error:
        if "not our ref" in str(error):
            raise InputError(f"{url} has no commit {ref}.", "Check --tf.") from None
        if "does not appear to be a git repository" in str(error):
            raise InputError(f"{url} is not a git repository.", "Check --source.") from None
        raise UnreachableError(
            f"Could not reach the git repository {url}:\n{error}",
            "Check the address, the network, HTTPS_PROXY and TFBUILD_CA_BUNDLE.",
        ) from None
    return folder, commit


def commit_of(home: Home, url: str, ref: str) -> str:
    """Raises ProgramError when the repository does not answer."""
    subject = f"ref {without_login(url)} {ref}"
    if _COMMIT.fullmatch(ref):
        return ref
    if _is_out_of_reach(url):
        return home.recall(subject, str) or ref
    name, commit = _resolve(url, ref, git_environment(home))
    home.remember(f"branch {ref} {commit}", not name.startswith("refs/tags/"))
    return home.remember(subject, commit)


def is_branch(home: Home, ref: str, commit: str) -> bool:
    return bool(home.recall(f"branch {ref} {commit}", bool))


def _is_out_of_reach(url: str) -> bool:
    return is_offline() and not (url.startswith("file:") or os.path.isdir(url))


def _resolve(url: str, ref: str, environment: dict[str, str]) -> tuple[str, str]:
    url, environment = _with_login_apart(url, environment)
    tags = [f"refs/tags/{tag}{peeled}" for tag in (ref, f"v{ref}") for peeled in ("^{}", "")]
    names = [ref, f"refs/heads/{ref}", *tags]
    listing = call(["git", "ls-remote", "--", url, *names], env=environment, timeout=ANSWER_SECONDS)
    commits = {name: commit for commit, name in map(str.split, listing.splitlines())}
    for name in names:
        if name in commits:
            return name, commits[name]
    raise InputError(
        f"{url} has no branch or tag {ref!r}.",
        "Give --tf a branch, a tag, or all 40 digits of a commit.",
    )
