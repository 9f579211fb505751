"""Runs in the source tree after Bazel: python link_inputs.py OUTBOX LICENSES_JSON.

Follows each built binary's link command to its objects, and each object to the headers that the
compiler read. Writes what it met to OUTBOX/linked.json, and copies the licences beside it.
Old releases run it on Python 2.
"""

import json
import os
import re
import shutil
import sys
import zipfile
from xml.etree import ElementTree

REPOSITORY = re.compile(r"(?:^|[\s/])external/([^/\s]+)/")
STATIC_LIBRARY = re.compile(r"^-l:lib(.+)\.a$|^-static-lib(.+)$", re.M)
LICENSE = re.compile(r"licen[sc]e|copying", re.I)


def read(path):
    with open(path, "rb") as file:
        return file.read().decode("utf-8", "replace")


def built_names(folder):
    for name in os.listdir(folder):
        if name.endswith(".whl"):
            for member in zipfile.ZipFile(os.path.join(folder, name)).namelist():
                yield os.path.basename(member)
        else:
            yield name


def link_commands():
    """For each library, archive and program: the files that hold its linker's arguments."""
    commands = {}
    for folder, below, names in os.walk(os.path.relpath(BINARIES, EXECUTION_ROOT)):
        below[:] = [name for name in below if not name.endswith((".runfiles", "_objs"))]
        for name in names:
            match = re.match(r"(.+)-\d+\.params$", name)
            if match:
                output = os.path.join(folder, match.group(1))
                commands.setdefault(output, []).append(os.path.join(folder, name))
    return commands


def follow_links(names):
    commands = link_commands()
    waiting = [output for output in commands if os.path.basename(output) in names]
    seen, repositories, libraries = set(waiting), set(), set()
    while waiting:
        path = waiting.pop()
        sources = [path[:-2] + ".d"] if path.endswith(".o") else commands.get(path, [])
        for text in map(read, filter(os.path.isfile, sources)):
            repositories.update(REPOSITORY.findall(text))
            libraries.update("".join(match) for match in STATIC_LIBRARY.findall(text))
            inputs = {word for word in text.split() if word.endswith(".o") or word in commands}
            waiting += inputs - seen
            seen |= inputs
    present = sorted(name for name in repositories if os.path.isdir(os.path.join(EXTERNAL, name)))
    return {"followed": len(seen), "repositories": present, "static": sorted(libraries)}


def downloads(query):
    """From `bazel query`: each repository that was fetched by hash."""
    found = {}
    for rule in ElementTree.parse(query).getroot() if os.path.isfile(query) else []:
        name = rule.get("name", "").rpartition(":")[2]
        fields = {field.get("name"): field for field in rule}
        if "sha256" in fields and os.path.isdir(os.path.join(EXTERNAL, name)):
            urls = [url.get("value") for url in fields.get("urls", [])]
            urls += [fields["url"].get("value")] if "url" in fields else []
            found[name] = {"sha256": fields["sha256"].get("value"), "urls": urls}
    return found


def module_downloads(lock):
    """From Bzlmod's lock file: what its extensions fetched, and each module's registry entry."""
    locked = json.loads(read(lock)) if os.path.isfile(lock) else {}
    found = {}
    for url, sha256 in locked.get("registryFileHashes", {}).items():
        module = re.search(r"/modules/([^/]+)/[^/]+/source\.json$", url)  # It pins the archive.
        if module and os.path.isdir(os.path.join(EXTERNAL, module.group(1) + "+")):
            found[module.group(1) + "+"] = {"sha256": sha256, "urls": [url]}
    fetched = os.listdir(EXTERNAL)
    for extension, systems in locked.get("moduleExtensions", {}).items():
        for system in systems.values():
            for name, spec in system.get("generatedRepoSpecs", {}).items():
                given = spec.get("attributes", {})
                end = "+{}+{}".format(extension.rpartition("%")[2], name)
                urls = given.get("urls") or ([given["url"]] if "url" in given else [])
                for folder in fetched:
                    if folder.endswith(end) and given.get("sha256"):
                        found[folder] = {"sha256": given["sha256"], "urls": urls}
    return found


def copy_licenses(repositories, known, destination):
    """`known` names the file, and its copy, where they are not simply at the top."""
    for repository in repositories:
        top = os.path.join(EXTERNAL, repository)
        usual = {name: name + "." + repository for name in os.listdir(top) if LICENSE.match(name)}
        for name, copy in known.get(repository, usual).items():
            if repository in known or os.path.isfile(os.path.join(top, name)):
                shutil.copyfile(os.path.join(top, name), os.path.join(destination, copy))


outbox = sys.argv[1]
BINARIES = os.path.realpath("bazel-bin")
EXECUTION_ROOT = os.path.dirname(os.path.realpath("bazel-out"))
EXTERNAL = os.path.normpath(os.path.join(EXECUTION_ROOT, "../../external"))
os.mkdir(os.path.join(outbox, "licenses"))
if os.path.isfile("LICENSE"):
    shutil.copyfile("LICENSE", os.path.join(outbox, "licenses/LICENSE"))
modules = module_downloads("MODULE.bazel.lock")
os.chdir(EXECUTION_ROOT)
linked = follow_links(set(built_names(os.path.join(outbox, "built"))))
linked["downloads"] = dict(modules, **downloads(os.path.join(outbox, "repositories.xml")))
copy_licenses(linked["repositories"], json.loads(sys.argv[2]), os.path.join(outbox, "licenses"))
with open(os.path.join(outbox, "linked.json"), "w") as file:
    json.dump(linked, file)
