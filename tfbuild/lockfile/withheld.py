"""What a published lock leaves out: the user's patches, and their answers for ./configure."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

from msgspec.structs import replace

from tfbuild.base.errors import InputError
from tfbuild.base.files import sha256_of
from tfbuild.base.redaction import HIDDEN
from tfbuild.lockfile.lock import Lock, Patch
from tfbuild.plan.profile import Profile

_SWITCH = re.compile(r"[yn]|yes|no|true|false|[\d.,]{0,5}", re.I)  # Or a version: never a secret.
Answers = dict[str, str]


def private_answers(profile: Profile) -> Answers:
    """By the key that --set takes."""
    tables = {"configure": profile.configure, "prompts": profile.prompts}
    return {
        f"{table}.{name}": answer
        for table, answers in tables.items()
        for name, answer in answers.items()
        if not _SWITCH.fullmatch(answer)
    }


def without_answers(text: str, profile: Profile) -> str:
    for answer in sorted(private_answers(profile).values(), key=len, reverse=True):
        text = re.sub(rf"(?<!\w){re.escape(answer)}(?!\w)", HIDDEN, text)
    return text


def for_publishing(lock: Lock) -> Lock:
    hidden = dict.fromkeys(private_answers(lock.request.profile), HIDDEN)
    return _with(lock, hidden, lambda patch: b"")


def restored(lock: Lock, patches: Sequence[Path], settings: Sequence[str]) -> Lock:
    """A published lock with what it left out, from --patch and --set."""
    wanted = {row["name"]: row["sha256"] for row in lock.inputs.patches}
    given = {sha256_of(patch): patch for patch in patches}
    hidden = [key for key, text in private_answers(lock.request.profile).items() if text == HIDDEN]
    answers = {key.strip(): text.strip() for key, _, text in (s.partition("=") for s in settings)}
    absent = [patch.name for patch in lock.request.patches if not patch.content]
    lacking = [f"--patch {name}" for name in absent if wanted.get(name) not in given]
    lacking += [f"--set {key}=VALUE" for key in hidden if key not in answers]
    if lacking:
        raise InputError(
            "This lock is a published one, which leaves out patches and ./configure's answers.",
            f"Give those of the first build: {' '.join(lacking)}",
        )
    others = [str(given[one]) for one in given.keys() - map(wanted.get, absent)]
    if others := others + sorted(answers.keys() - hidden):
        raise InputError(f"The lock does not lack {others[0]}.", "Leave that option out.")
    return _with(lock, answers, lambda one: one.content or given[wanted[one.name]].read_bytes())


def _with(lock: Lock, answers: Answers, content: Callable[[Patch], bytes]) -> Lock:
    def table(name: str, old: Answers) -> Answers:
        return {key: answers.get(f"{name}.{key}", text) for key, text in old.items()}

    profile = lock.request.profile
    profile = replace(
        profile,
        configure=table("configure", profile.configure),
        prompts=table("prompts", profile.prompts),
    )
    patches = [Patch(patch.name, content(patch)) for patch in lock.request.patches]
    configure = {
        part: table({"env": "configure"}.get(part, part), old)
        for part, old in lock.inputs.configure.items()
    }
    return replace(
        lock,
        request=replace(lock.request, profile=profile, patches=patches),
        inputs=replace(lock.inputs, configure=configure),
    )
