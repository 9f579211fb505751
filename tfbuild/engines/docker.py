"""Run the steps in containers. Files move by copy and a named volume, never by bind mount."""

import platform
import socket
import tarfile
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from pathlib import Path, PurePosixPath

import docker
import msgspec
from docker.errors import APIError, DockerException, NotFound
from requests import RequestException

from tfbuild.base.errors import MachineError
from tfbuild.base.files import lock_for
from tfbuild.base.home import Home
from tfbuild.base.owners import Owner, this_process
from tfbuild.engines import safeguards, tar_files
from tfbuild.engines.container import Container
from tfbuild.engines.daemon import connected, is_podman
from tfbuild.engines.engine import (
    NO_COMPILER,
    Command,
    Compiler,
    Conversation,
    Engine,
    Entries,
    Sink,
)
from tfbuild.engines.images import (
    any_image,
    base_image,
    build_image,
    is_registry_digest,
    locked_image,
)
from tfbuild.engines.safeguards import Safeguards
from tfbuild.hardware.limits import Capacity
from tfbuild.plan import tables
from tfbuild.plan.model import Toolchain
from tfbuild.runs.progress import Progress

FAILURES = (DockerException, RequestException)
_COPY_SECONDS = 3600
_KERNEL_NAMES = {"amd64": "x86_64", "arm64": "aarch64"}  # Podman reports Go's names.
_DESCRIBE = """
command -v "$1" || command -v "$2" || exit 1
getconf GNU_LIBC_VERSION
{ "$1" --version || "$2" --version; } 2>/dev/null | head -n 1
cd /
dpkg-query --show 2>/dev/null | while read -r package version; do
    # Of the files as they are, at the paths that dpkg lists for the package.
    contents=$(cut -c35- "/var/lib/dpkg/info/$package.md5sums" | xargs -rd'\\n' sha256sum)
    printf '%s\\t%s %s\\n' "$package" "$version" "$(echo "$contents" | sha256sum | cut -c-64)"
done 2>/dev/null
"""


class DockerEngine(Engine):
    name = "docker"
    root = PurePosixPath("/tfbuild")
    is_isolated = True
    more_room = (
        "Free some space (`docker system df` shows what Docker holds), or move Docker's "
        "`data-root` to a larger disk in its daemon.json."
    )
    more_programs = "Give --image one that has it in /usr/bin, or leave --image out."

    def __init__(self, home: Home) -> None:
        """Raises one of FAILURES when no engine answers."""
        self._home = home
        with ExitStack() as stack:
            self._api = stack.enter_context(connected())
            self.info = self._api.info()
            self._connection = stack.pop_all()
        # Docker Desktop has a local socket, but a machine of its own.
        self.is_here = self.info.get("Name") == socket.gethostname()
        self._api.timeout = _COPY_SECONDS
        self._base = self._image = ""
        self._porter = ""
        self._warn: Callable[[str], None] = lambda message: None

    @property
    def volume(self) -> str:
        return f"tfbuild-{self._home.identity}"

    def capacity(self) -> Capacity:
        return Capacity(float(self.info["NCPU"]), self.info["MemTotal"] >> 20)

    def prepare(self, toolchain: Toolchain, progress: Progress) -> Compiler:
        self._warn = progress.warn
        reported = self.info["Architecture"]
        if (arch := _KERNEL_NAMES.get(reported, reported)) != platform.machine():
            raise MachineError(
                f"The Docker engine is on {arch}, and this machine is {platform.machine()}.",
                "Run tfbuild on the engine's machine, or use --engine local.",
            )
        self.remove_orphans()
        self._base = base_image(self._api, self._home, toolchain.base, toolchain.suite, progress)
        self._image = build_image(self._api, self._home, self._base, toolchain, progress)
        return self._compiler(toolchain) if toolchain.program else NO_COMPILER

    def prepare_as_locked(
        self, toolchain: Toolchain, identity: dict[str, str], progress: Progress
    ) -> Compiler:
        today = self._compiler(toolchain).identity
        versions = {
            name: described.split()[0]
            for name, described in identity.items()
            if name not in ("compiler", "base") and today.get(name) != described
        }
        if versions:
            self._image = locked_image(
                self._api, self._home, self._image, self._suite(), versions, progress
            )
        return self._compiler(toolchain)

    def _suite(self) -> str:
        """The image's Debian release, which the plan does not know of a user's own base."""
        said = bytearray()
        self.run(Command(["sh", "-c", '. /etc/os-release; echo "$VERSION_CODENAME"']), said.extend)
        return said.decode().strip()

    def _compiler(self, toolchain: Toolchain) -> Compiler:
        subject = f"toolchain {self._image} {toolchain.program} {_DESCRIBE}"
        known = self._home.recall(subject, Compiler)
        return known or self._home.remember(subject, self._describe(toolchain))

    def _describe(self, toolchain: Toolchain) -> Compiler:
        output = bytearray()
        command = Command(["sh", "-c", _DESCRIBE, "sh", toolchain.program, toolchain.compiler])
        status = self.run(command, output.extend)
        if status and (status != 1 or output):  # The script's own refusal is a silent 1.
            raise safeguards.cannot_start(_failure(status, output))
        if status:
            raise MachineError(
                f"The image {toolchain.base} has no {toolchain.compiler}, and no apt to get it.",
                "Give --image one that has a C++ compiler, or leave --image out.",
            )
        path, glibc, version, *packages = output.decode().splitlines()
        identity = {"compiler": version} | dict(row.split("\t") for row in packages)
        if is_registry_digest(self._base):  # Of a bootstrapped one, the packages say it all.
            identity["base"] = self._base
        return Compiler(path, glibc.split()[-1], identity)

    def prepare_to_run(self, progress: Progress) -> None:
        self._warn = progress.warn
        if not self._image:
            row = tables.images()["bookworm"]
            self._image = base_image(self._api, self._home, row.base, row.suite, progress)

    def prepare_to_look(self) -> bool:
        try:
            self._api.inspect_volume(self.volume)
        except NotFound:
            return False
        if not (image := any_image(self._api)):
            raise MachineError(
                f"No image of tfbuild's is left, with which to look into the volume {self.volume}.",
                f"Remove it with `docker volume rm {self.volume}`, or use --engine local.",
            )
        self._image = image
        return True

    def share(self, folder: Path) -> PurePosixPath:
        destination = self.root / "tools" / folder.name
        self._home.claim(destination)
        done = destination.with_name(f"{folder.name}.done")
        made = folder.stat()
        stamp = f"{made.st_ino} {made.st_ctime_ns}"  # One that was made again is copied again.
        with lock_for(folder.with_name(f"{folder.name}.share")):
            if self.read(done) != stamp:
                self.remove(destination)
                self.put(tar_files.everything_in(folder), destination)
                self.stamp(done, stamp)
        return destination

    def put(self, entries: Entries, destination: PurePosixPath) -> None:
        prefix = destination.relative_to(self.root)
        named = ((str(prefix / name), file) for name, file in entries)
        self._send(lambda tar: tar_files.add_entries(tar, named))

    def write(self, file: PurePosixPath, text: str, executable: bool = False) -> None:
        name = str(file.relative_to(self.root))
        self._send(lambda tar: tar_files.add_text(tar, name, text, executable))

    def _send(self, fill: Callable[[tarfile.TarFile], None]) -> None:
        with tempfile.TemporaryFile(dir=self._home.path) as file:
            with tarfile.open(fileobj=file, mode="w") as tar:
                fill(tar)
            file.seek(0)
            self._api.put_archive(self._porter_id(), str(self.root), file)

    def get(self, folder: PurePosixPath, destination: Path) -> None:
        chunks, _ = self._api.get_archive(self._porter_id(), str(folder))
        with tar_files.received(chunks, self._home.path) as tar:
            tar_files.unpack_files(tar, destination)

    def read(self, file: PurePosixPath) -> str | None:
        try:
            chunks, _ = self._api.get_archive(self._porter_id(), str(file))
        except NotFound:
            return None
        with tar_files.received(chunks, self._home.path) as tar:
            content = tar.extractfile(file.name)
            return content.read().decode(errors="replace") if content else None

    def _porter_id(self) -> str:
        """A container that never starts, through which files reach the volume."""
        self._porter = self._porter or self._create(Command(["true"]), frozenset())
        return self._porter

    def run(self, command: Command, sink: Sink) -> int:
        with self._container(command) as container:
            return container.follow(sink)

    @contextmanager
    def converse(self, command: Command) -> Iterator[Conversation]:
        from pexpect.socket_pexpect import SocketSpawn

        with self._container(command, terminal=True) as container:
            streams = {"stdin": 1, "stdout": 1, "stderr": 1, "stream": 1}
            connection = self._api.attach_socket(container.id, params=streams)
            self._api.start(container.id)
            try:
                terminal = SocketSpawn(getattr(connection, "_sock", connection))
                yield Conversation(terminal, container.exit_status)
            finally:
                connection.close()

    @contextmanager
    def serving(self, command: Command) -> Iterator[None]:
        with self._container(command) as container:
            output = self._api.attach(container.id, stream=True)
            self._api.start(container.id)
            next(output, None)
            yield

    @contextmanager
    def _container(self, command: Command, terminal: bool = False) -> Iterator[Container]:
        container = self._create(command, self._safeguards, terminal)
        try:
            # Podman 4.3 leaves OOMKilled false when the cap kills a container.
            yield Container(self._api, container, command, reports_oom=not is_podman(self.info))
        finally:
            self._discard(container)

    @cached_property
    def _safeguards(self) -> Safeguards:
        working = safeguards.working_safeguards(self.info, self._attempt)
        for warning in safeguards.warnings_about(working):
            self._warn(warning)
        return working

    def _attempt(self, command: Command, guards: Safeguards) -> str | None:
        """Run a command with these safeguards, and say why it failed, if it did."""
        output = bytearray()
        try:
            with ExitStack() as stack:
                container = self._create(command, guards)
                stack.callback(self._discard, container)
                status = Container(self._api, container, command).follow(output.extend)
        except APIError as error:
            return str(error.explanation or error)
        return _failure(status, output) if status else None

    def _create(self, command: Command, guards: Safeguards, terminal: bool = False) -> str:
        untrusted = command.untrusted
        owner = msgspec.json.encode(this_process()).decode()
        host_config = self._api.create_host_config(
            binds=[f"{self.volume}:{self.root}:{'ro' if untrusted else 'rw'}"],
            network_mode="host" if command.network else "none",
            cap_drop=["ALL"] if untrusted else None,
            log_config=docker.types.LogConfig(type="none"),
            **safeguards.host_options(command, guards),
        )
        created = self._api.create_container(
            self._image,
            entrypoint=safeguards.entrypoint(command, guards),
            environment=command.env,
            working_dir=str(command.cwd),
            user="0:0",
            tty=terminal,
            stdin_open=terminal,
            labels={"tfbuild.home": self._home.identity, "tfbuild.owner": owner},
            host_config=host_config,
            use_config_proxy=command.network,
        )
        return str(created["Id"])

    def _discard(self, container: str) -> None:
        with suppress(*FAILURES):
            self._api.remove_container(container, force=True)

    def remove_orphans(self) -> None:
        ours = {"label": f"tfbuild.home={self._home.identity}"}
        for container in self._api.containers(all=True, filters=ours):
            with suppress(msgspec.MsgspecError):
                owner = msgspec.json.decode(container["Labels"]["tfbuild.owner"], type=Owner)
                if not owner.is_alive:
                    self._discard(container["Id"])

    def close(self) -> None:
        if self._porter:
            self._discard(self._porter)
        self._connection.close()


def _failure(status: int, output: bytearray) -> str:
    return f"exit status {status}. {output.decode(errors='replace').strip()[-500:]}".strip()
