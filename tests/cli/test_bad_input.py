"""Bad input to `wheel` gets exit status 2, a cause and a remedy, before any tool is fetched."""

import pytest
from pipeline.servers import closed_port
from pipeline.stand_in import archive_of, edit, make_tree


@pytest.fixture
def tree(tmp_path):
    return make_tree(tmp_path / "私の ソース", "2.14.1")


@pytest.fixture
def refusal(tfbuild, tree, tmp_path):
    """Its options take the places of these, which are good."""

    def run(*options):
        home = tmp_path / "home"
        good = {"--profile": "native", "--python": "3.11", "--source": tree, "--out": "out"}
        kept = [word for pair in good.items() if pair[0] not in options for word in pair]
        with closed_port() as down:
            done = tfbuild(
                *("wheel", *kept, "--set", "compiler=gcc", "--engine", "local", "--json", *options),
                home=home,
                cwd=tmp_path,
                env={"TFBUILD_UPSTREAM": down, "TFBUILD_CONDA_CHANNEL": down},
            )
        assert done.returncode == 2, done.stderr
        cause, remedy = done.json["error"], done.json["fix"]
        assert f"error: {cause}\n{remedy}" in done.stderr
        assert "] image" not in done.stderr
        assert not (tmp_path / "out").exists() and not list(home.glob("**/.partial-*"))
        return cause, remedy

    return run


@pytest.mark.parametrize(
    ("options", "cause_holds", "remedy_holds"),
    [
        (("--profile", "avx2-mlk"), "avx2-mlk", "Did you mean 'avx2-mkl'?"),
        (("--set", "complier=gcc"), "complier", "Did you mean 'compiler'?"),
        (("--python", "3.12"), "cannot use Python 3.12", "--python 3.11"),
        (("--source", "."), "not a TensorFlow source tree", "top of a TensorFlow checkout"),
        (("--source", "absent"), "no folder or archive", "--source"),
        (("--source", "absent.tar.gz"), "no archive", "Check the path"),
        (("--tf", "2.15"), "holds TensorFlow 2.14.1", "Leave out --tf"),
        (("--patch", "absent.patch"), "Cannot read the patch", "Check the path"),
    ],
)
def test_options(refusal, options, cause_holds, remedy_holds):
    cause, remedy = refusal(*options)
    assert cause_holds in cause and remedy_holds in remedy


def test_a_misspelt_key_in_a_profile(refusal, tmp_path):
    (tmp_path / "私の.toml").write_text('extends = "native"\r\nmlk = true\r\n', "utf-16")
    cause, remedy = refusal("--profile", "私の.toml")
    assert "私の.toml" in cause and "mlk" in cause and "Did you mean 'mkl'?" in remedy


def test_an_extends_cycle(refusal, tmp_path):
    (tmp_path / "hen.toml").write_text('extends = "egg.toml"')
    (tmp_path / "egg.toml").write_text('extends = "hen.toml"')
    cause, remedy = refusal("--profile", "hen.toml")
    assert "hen.toml" in cause and "egg.toml" in cause and "built-in profile" in remedy


def test_a_python_that_an_archive_turns_out_not_to_take(refusal, tree, tmp_path):
    (tmp_path / "tf.tgz").write_bytes(archive_of(tree))
    cause, remedy = refusal("--source", "tf.tgz", "--python", "3.13")
    assert "2.14.1" in cause and "cannot use Python 3.13" in cause and "--python 3.11" in remedy


def test_a_patch_that_does_not_apply(refusal, tmp_path):
    patch = "--- a/WORKSPACE\n+++ b/WORKSPACE\n@@ -1 +1 @@\n-never there\n+new\n"
    (tmp_path / "修正 1.patch").write_text(patch)
    cause, remedy = refusal("--patch", "修正 1.patch")
    assert "修正 1.patch does not apply" in cause and "WORKSPACE" in cause and "git diff" in remedy


def test_a_checkout_with_windows_line_ends(refusal, tree):
    edit(tree / "configure", "\n", "\r\n")
    cause, remedy = refusal()
    assert "CRLF" in cause and "autocrlf" in remedy


def test_a_wrong_hash(refusal, tree, tmp_path):
    (tmp_path / "tf.tgz").write_bytes(archive_of(tree))
    cause, remedy = refusal("--source", f"tf.tgz#sha256={'0' * 64}")
    assert "wrong hash" in cause and "#sha256=" in remedy


# Permissions do not stop root, and /proc does.
@pytest.mark.parametrize("out", ["file", "file/below", "broken-link", "/proc/dist"])
def test_an_unwritable_out(refusal, tmp_path, out):
    (tmp_path / "file").touch()
    (tmp_path / "broken-link").symlink_to("unmounted/disk")
    cause, remedy = refusal("--out", out)
    assert "Cannot write to --out" in cause and "--out" in remedy
