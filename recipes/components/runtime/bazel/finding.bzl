"""Turn the lists in files.bzl into paths."""

load("//tfbuild_vendor/core:units.bzl", "paths")
load(":files.bzl", "UNWANTED")

def _patterns(folders, extension):
    return [path + extension for path in paths("tensorflow", folders)]

def sources(folders, but = []):
    """The files of one list, less those of the others."""
    unwanted = [pattern for other in [UNWANTED] + but for pattern in _patterns(other, ".cc")]
    return native.glob(_patterns(folders, ".cc"), exclude = unwanted, allow_empty = False)

def messages(folders, but, known = []):
    """Without their extension."""
    found = native.glob(_patterns(folders, ".proto"), exclude = _patterns(but, ".proto"))
    return [file[:-len(".proto")] for file in found if file[:-len(".proto")] not in known]
