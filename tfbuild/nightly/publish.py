"""Put one attempt's files on the site."""

import hashlib
import json
import os
import shutil
import zipfile
from dataclasses import dataclass
from email.parser import BytesHeaderParser
from pathlib import Path

import msgspec
from packaging.utils import canonicalize_name

from tfbuild.base.files import write_json
from tfbuild.base.redaction import each_text
from tfbuild.lockfile.lock import read_lock
from tfbuild.lockfile.results import Result
from tfbuild.lockfile.withheld import for_publishing, without_answers
from tfbuild.nightly.records import LOG, Published, Record
from tfbuild.nightly.site import Site
from tfbuild.packages.provides import Forwarder
from tfbuild.pipeline import Outcome
from tfbuild.plan.profile import Profile

LOG_BYTES = 2 << 20


@dataclass(frozen=True)
class Made:
    result: Result
    published: Published
    forwarders: list[Forwarder]

    def in_record(self, record: Record) -> Record:
        described = tuple(
            msgspec.structs.replace(
                self.published,
                file=one.file,
                sha256=hashlib.sha256(one.content).hexdigest(),
                project=one.project,
                version=one.version,
                metadata_sha256=hashlib.sha256(one.metadata).hexdigest(),
            )
            for one in self.forwarders
        )
        return msgspec.structs.replace(record, wheel=self.published, forwarders=described)


def describe(outcome: Outcome, *, inputs: str, settings: str, source: str) -> Published:
    result, plan, metadata = outcome.result, outcome.plan, _metadata(outcome.result)
    return Published(
        file=result.wheel.name,
        sha256=result.sha256,
        project=canonicalize_name(plan.wheel_name),
        version=result.version,
        requires_python=BytesHeaderParser().parsebytes(metadata).get("Requires-Python"),
        metadata_sha256=hashlib.sha256(metadata).hexdigest() if metadata else None,
        verdict=outcome.verdict.verdict,
        reasons=outcome.verdict.reasons,
        dev_number=plan.dev_number,
        serial=plan.serial,
        inputs=inputs,
        settings=settings,
        source=source,
        reused=outcome.reused,
    )


def add(site: Site, record: Record, profile: Profile, log: Path | None, made: Made | None) -> None:
    """`profile` has the answers that must not be published."""
    with site.adding(record) as folder:
        if log:
            (folder / LOG).write_text(without_answers(_public_log(log), profile), encoding="utf-8")
        if made:
            ours, public = made.result, Result(folder / made.result.wheel.name, made.result.sha256)
            for file in filter(Path.is_file, (ours.wheel, ours.profile_data)):
                shutil.copyfile(file, folder / file.name)
            write_json(public.lock, for_publishing(read_lock(ours.lock)))
            provenance = json.loads(ours.provenance.read_bytes())
            told = provenance["predicate"]["buildDefinition"]
            for part in (told["externalParameters"]["profile"], told["internalParameters"]):
                for key in part.keys() & {"configure", "prompts"}:
                    part[key] = each_text(part[key], lambda text: without_answers(text, profile))
            write_json(public.provenance, provenance)
            if metadata := _metadata(ours):
                (folder / f"{ours.wheel.name}.metadata").write_bytes(metadata)
            for one in made.forwarders:
                (folder / one.file).write_bytes(one.content)
                (folder / f"{one.file}.metadata").write_bytes(one.metadata)


def result_of(site: Site, record: Record) -> Result:
    assert record.wheel
    return Result(site.path / record.folder / record.wheel.file, record.wheel.sha256)


def _metadata(result: Result) -> bytes:
    if result.wheel.suffix != ".whl":
        return b""
    with zipfile.ZipFile(result.wheel) as wheel:
        name = result.wheel.name.partition("-")[0]
        return wheel.read(f"{name}-{result.version}.dist-info/METADATA")


def _public_log(log: Path) -> str:
    with log.open("rb") as file:
        start = max(0, file.seek(0, os.SEEK_END) - LOG_BYTES)
        file.seek(start)
        text = file.read().decode(errors="replace")
    if start:
        text = "[The start of this log is left out.]\n" + text.partition("\n")[2]
    return text
