"""Static checks, then a control without the wheel, then the wheel."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from pathlib import Path
from typing import Self

import msgspec
from packaging.requirements import Requirement
from packaging.version import Version

from tfbuild.base import assets
from tfbuild.base.errors import MachineError
from tfbuild.base.files import digest_of, scratch_folder, sha256_of
from tfbuild.base.home import Home
from tfbuild.base.programs import ProgramError
from tfbuild.engines.engine import Command, Engine
from tfbuild.hardware.features import known_x86_features
from tfbuild.hardware.host import Host
from tfbuild.inspection.feeds import Feed
from tfbuild.plan.model import Plan
from tfbuild.plan.platforms import System, architecture, platforms
from tfbuild.plan.profile import Profile
from tfbuild.runs.progress import Progress
from tfbuild.verify import crypto, static
from tfbuild.verify.cpus import cpus_for
from tfbuild.verify.install import install_subject, requirements_folder
from tfbuild.verify.job import CONTROL, SITE, Job, UsersModel, staged
from tfbuild.verify.judge import judge
from tfbuild.verify.machine import Machine, obtain_machine
from tfbuild.verify.subject import Subject, read_subject
from tfbuild.verify.systems import Needs, newer_than_containers, system_to_run_on
from tfbuild.verify.verdict import UnprovenError, Verdict


@dataclass(frozen=True)
class Verifier:
    home: Home
    host: Host
    profile: Profile
    engine: Engine
    progress: Progress
    pythons: Sequence[str] = ()  # By default the wheel's, or for an abi3 wheel the system's.

    @classmethod
    def of(cls, home: Home, host: Host, plan: Plan, engine: Engine, progress: Progress) -> Self:
        return cls(home, host, plan.profile, engine, progress, plan.verified_on)

    @cached_property
    def _runner(self) -> Host:
        """The machine that will run the wheel, whose CPU need not be this one."""
        if self.engine.is_here:
            return self.host
        listed = bytearray()
        self.engine.prepare_to_run(self.progress)
        self.engine.run(Command(["grep", "-m1", "^flags", "/proc/cpuinfo"]), listed.extend)
        features = known_x86_features(listed.decode().split())
        return msgspec.structs.replace(self.host, features=features)

    def prefetch(self, plan: Plan) -> None:
        """Get what `verify_build` will need, while there is still time to hear that it cannot."""
        try:
            needed = [Requirement(text.format(numpy=plan.numpy)) for text in plan.package.requires]
            for python in plan.verified_on if plan.package.imports else [None]:
                machine = self._machine(self._system_for(self.profile.os, python, {}), python)
                requirements_folder(self.home, machine, self.profile.arch, needed)
        except (MachineError, UnprovenError) as error:
            self.progress.warn(f"The result may stay unproven. {error}")

    def verify_build(self, result: Path, sha256: str, models: Sequence[Path] = ()) -> Verdict:
        """Finished work is delivered even when this machine cannot prove it."""
        try:
            return self.verify_each(result, sha256, [UsersModel(file, Feed()) for file in models])
        except MachineError as error:
            return Verdict("unproven", [str(error)])

    def verify_each(self, path: Path, sha256: str, models: Sequence[UsersModel]) -> Verdict:
        """On each Python: the wheel alone, and then each model in a process of its own.

        The worst counts.
        """
        if len(self.pythons) > 1:
            each = (replace(self, pythons=[python]) for python in self.pythons)
            return reduce(Verdict.and_also, (one.verify_each(path, sha256, models) for one in each))
        alone = verdict = self.verify(path, sha256)
        for model in models if alone.verdict != "fails" else ():
            found = self.verify(path, sha256, model)
            news = [
                f"{model.file.name}: {line}" for line in found.reasons if line not in alone.reasons
            ]
            verdict = verdict.and_also(Verdict(found.verdict, news))
        return verdict

    def verify(self, path: Path, sha256: str, model: UsersModel | None = None) -> Verdict:
        checks = [
            *assets.folder("scripts").glob("smoke/*.py"),
            *Path(__file__).parent.glob("*.py"),
        ]
        subject = "verdict " + digest_of(
            sha256,
            path.name,
            model and model.digest,
            self.profile,
            self.pythons,
            (self._runner.features, self.host.glibc, self.engine.name),
            [sha256_of(file) for file in sorted(checks)],
        )
        if known := self.home.recall(subject, Verdict):
            return known
        try:
            verdict = self._decide(read_subject(path), model)
        except UnprovenError as error:
            return Verdict("unproven", [str(error)])
        # A failure may be this machine's, such as a lack of memory, so it is tried again.
        return verdict if verdict.verdict == "fails" else self.home.remember(subject, verdict)

    def _decide(self, subject: Subject, model: UsersModel | None) -> Verdict:
        home, profile = self.home, self._profile_for(subject)
        if objections := static.objections(subject, profile, self.host):
            return Verdict("fails", objections)
        python = self._python_for(subject, profile)
        machine = self._machine(self._system_for(profile.os, python, subject.needs), python)
        with scratch_folder(home.work) as scratch:
            site = scratch / SITE
            try:
                install_subject(home, machine, subject, site)
            except ProgramError as error:
                return Verdict("fails", [f"pip refuses to install it: {error}"])
            if objections := crypto.unguarded(subject.binaries, site, profile):
                return Verdict("fails", objections)
            crypto.set_traps(subject.binaries, site, profile)
            with staged(
                self.engine,
                machine,
                subject,
                site.parent,
                requirements=requirements_folder(home, machine, profile.arch, subject.requirements),
                model=model,
                hidden_capabilities=crypto.hidden_capabilities(profile),
                progress=self.progress,
            ) as job:
                verdict = self._try_each_cpu(subject, job)
        floor = platforms().systems.get(profile.os or "")
        if floor and machine.system and machine.system != floor:
            verdict.reasons.append(
                f"tfbuild cannot run Python {machine.python} and NumPy on {floor.title} itself, "
                f"whose glibc is {floor.glibc}. The wheel's symbols and tag suit it."
            )
        return verdict

    def _try_each_cpu(self, subject: Subject, job: Job) -> Verdict:
        doubts = []
        system = job.machine.system
        for cpu in cpus_for(self.profile, self._runner):
            self.progress.note(f"Running the wheel's code on {cpu}.")
            control = job.run(CONTROL, cpu)
            if not control.passed:
                raise UnprovenError(
                    f"Even without the wheel, Python and NumPy do not run on {cpu}: "
                    f"{control.complaint()}"
                )
            software = (f"{system.title}, " if system and system.suite else "") + control.said(
                "software"
            )[0]
            trial = job.run(subject.check, cpu)
            verdict = judge(trial, subject, self.profile, cpu, software)
            if trial.passed or verdict.verdict == "fails":
                return verdict
            doubts += verdict.reasons
        return Verdict("unproven", [*doubts, "Verify it on a machine of that kind."])

    def _profile_for(self, subject: Subject) -> Profile:
        """Where the profile names no system, Lite is tried on the oldest that it claims."""
        known, portable = platforms(), subject.package and subject.package.portable
        older = known.portable if portable and architecture(self.profile.arch).conda else ()
        names = [self.profile.os] if self.profile.os else [*older, known.usual]
        *tried, last = (msgspec.structs.replace(self.profile, os=name) for name in names)
        return next((one for one in tried if not static.objections(subject, one, self.host)), last)

    def _python_for(self, subject: Subject, profile: Profile) -> str | None:
        """None is the system's own."""
        if subject.is_archive:
            return None
        if self.pythons or not subject.is_abi3:
            return next(iter(self.pythons), subject.python)
        system = platforms().systems.get(profile.os or "")
        own = system.python if system else self.host.python
        return max(own, subject.python or own, key=Version)

    def _system_for(self, name: str | None, python: str | None, needs: Needs) -> System | None:
        if floor := platforms().systems.get(name or ""):
            return system_to_run_on(floor, self.profile, python, needs)
        return newer_than_containers(needs) if self.engine.is_isolated else None

    def _machine(self, system: System | None, python: str | None) -> Machine:
        cpus = cpus_for(self.profile, self._runner)
        if not cpus:
            raise UnprovenError(f"{self.profile.name} is not this CPU, and names none to emulate.")
        emulated = any(cpu.model for cpu in cpus)
        return obtain_machine(self.home, self.host, self.profile.arch, system, python, emulated)
