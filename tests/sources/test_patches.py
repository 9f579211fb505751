"""Patches, as git writes them and as people pass them on."""

import os

import pytest
from pipeline.stand_in import snapshot

from tfbuild.base import assets
from tfbuild.base.errors import InputError
from tfbuild.hardware.host import this_host
from tfbuild.plan.planner import make_plan
from tfbuild.plan.profile_files import load_profile
from tfbuild.plan.request import Request
from tfbuild.sources.fetch import with_patches
from tfbuild.sources.patches import check_readable
from tfbuild.sources.vendoring import with_dependencies

FILE = "tensorflow/native.c"
PATCH = f"""\
diff --git a/{FILE} b/{FILE}
--- a/{FILE}
+++ b/{FILE}
@@ -6,3 +6,3 @@
{" "}
-#define EDITION 1
+#define EDITION 2 /* 修正 */
{" "}
"""
PLAIN = PATCH.partition("\n")[2]


def new_file(name):
    return f"--- /dev/null\n+++ {name}\n@@ -0,0 +1 @@\n+new\n"


@pytest.fixture
def patched(home, fetch, tree, tmp_path):
    def apply(*contents):
        files = [tmp_path / f"修正 {number}.patch" for number in range(len(contents))]
        for file, content in zip(files, contents, strict=True):
            file.write_bytes(content if isinstance(content, bytes) else content.encode())
        before = snapshot(tree)
        try:
            return with_patches(home, fetch(tree), files)
        finally:
            assert snapshot(tree) == before

    return apply


FORMS = {
    "git diff": PATCH,
    "mail": f"From: Someone\nSubject: [PATCH] Fix\n\n---\n{PATCH}-- \n2.39.5\n",
    "fenced": f"```diff\n{PATCH}```\n",
    "bom": PATCH.encode("utf-8-sig"),
    "crlf": PATCH.replace("\n", "\r\n"),
    "powershell": PATCH.replace("\n", "\r\n").encode("utf-16"),
    "no last line end": PATCH.removesuffix("\n"),
    "trimmed lines": PATCH.replace("\n \n", "\n\n"),
    "diff -u": PLAIN.replace(f"a/{FILE}", f"{FILE}.orig").replace("b/", ""),
    "diff -u ./": PLAIN.replace("a/", "./").replace("b/", "./"),
    "diff -ru": PLAIN.replace("a/", "tensorflow.orig/").replace("b/", "tensorflow/"),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_file(patched, tree, form):
    source = patched(FORMS[form])
    expected = (tree / FILE).read_bytes().replace(b"EDITION 1", "EDITION 2 /* 修正 */".encode())
    assert list(source.overlay) == [FILE]
    assert dict(source.entries())[FILE].read_bytes() == expected


def test_bytes_of_another_encoding_are_kept(patched):
    source = patched(PATCH.encode("shift_jis"))
    assert "修正".encode("shift_jis") in source.locate(FILE).read_bytes()


def test_a_file_that_has_crlf_itself(patched, tree):
    (tree / "run.bat").write_bytes(b"one\r\n")
    source = patched("--- a/run.bat\n+++ b/run.bat\n@@ -1 +1 @@\n-one\r\n+two\r\n")
    assert source.locate("run.bat").read_bytes() == b"two\r\n"


def test_patches_build_on_each_other_and_add_rename_and_delete(patched):
    second = PATCH.replace("+#define EDITION 2 /* 修正 */", "+#define EDITION 3")
    second = second.replace("EDITION 1", "EDITION 2 /* 修正 */")
    rename = (
        "diff --git a/tensorflow/tool.c b/moved.c\nsimilarity index 100%\n"
        "rename from tensorflow/tool.c\nrename to moved.c\n"
    )
    source = patched(PATCH, second, rename, new_file("b/a/新しい.h"), new_file("tools/bare.h"))
    files = dict(source.entries())
    assert "EDITION 3" in files[FILE].read_text()
    assert {"moved.c", "a/新しい.h", "tools/bare.h"} <= set(files)
    assert "tensorflow/tool.c" not in files


def test_a_patch_changes_what_the_tree_says_of_itself(patched):
    rest = " # A second line, as upstream has.\n"
    patch = f"--- a/.bazelversion\n+++ b/.bazelversion\n@@ -1,2 +1,2 @@\n-6.5.0\n+6.6.0\n{rest}"
    assert patched(patch).facts().bazel == "6.6.0"


@pytest.mark.parametrize(
    ("contents", "words"),
    [
        ([PATCH.replace("EDITION 1", "EDITION 9")], f"patch failed: {FILE}"),
        ([PATCH.replace("native.c", "absent.c")], "absent.c"),
        ([PATCH, PATCH], "already has this change"),
        ([PATCH[:-30]], "corrupt"),
        ([""], "git diff"),
        (["<html>A page about the patch</html>"], "git diff"),
        ([new_file("b/../outside")], "outside the source tree"),
    ],
)
def test_refusals(patched, cached, contents, words):
    with pytest.raises(InputError, match="does not apply") as raised:
        patched(*contents)
    assert words in str(raised.value)
    assert cached() == []


def test_nothing_is_laid_beyond_a_link(patched, tree):
    (tree / "link").symlink_to(tree / "tools")
    with pytest.raises(InputError, match="beyond a link"):
        patched(new_file("b/link/new"))


def test_a_pipe_is_refused_unread(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(InputError, match="not a file"):
        check_readable([tmp_path / "pipe"])


def test_a_change_that_the_debian_source_would_lose(patched, home):
    line = 'workspace(name = "org_tensorflow")'
    source = patched(f"--- a/WORKSPACE\n+++ b/WORKSPACE\n@@ -1,2 +1,3 @@\n {line}\n+# Mine\n \n")
    plan = make_plan(Request(profile=load_profile("avx2"), package="lite"), this_host(home))
    with pytest.raises(InputError, match="changes WORKSPACE"):
        with_dependencies(home, source, plan)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (f"--- a/{FILE}\n+++ b/{FILE}\n@@ -7,0 +8 @@\n+#define MORE 1\n", "no context"),
        (PATCH + "Only in b/tensorflow: new.c\n", "without its contents"),
        (PATCH + "Binary files a/x.bin and b/x.bin differ\n", "leaves out"),
        (PATCH + "".join(f"  {line}" for line in new_file("b/c").splitlines(True)), "indented"),
        (PATCH + "+#define FORGOTTEN 1\n", "past the end"),
    ],
)
def test_a_part_that_git_would_skip_or_misplace_is_refused(tmp_path, text, said):
    (tmp_path / "a.patch").write_text(text)
    with pytest.raises(InputError, match=said):
        check_readable([tmp_path / "a.patch"])


def test_our_own_patches_and_a_mailed_one_are_whole(tmp_path):
    (tmp_path / "a.patch").write_text(f"Subject: A\n\n- one\n---\n{PATCH}-- \n2.39.5\n")
    ours = list(assets.folder("recipes").rglob("*.patch"))
    check_readable([tmp_path / "a.patch", *ours])
    assert len(ours) > 20
