"""`configure`, in a checkout of the stand-in tree."""

import platform
import subprocess

import pytest
from pipeline.servers import file_server
from pipeline.stand_in import FLAGSHIP, make_tree, serve_dependency, snapshot

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="the flagship is for x86")


def test_the_printed_command_builds(tfbuild, tmp_path):
    tree = make_tree(tmp_path / "checkout")
    with (tree / ".bazelrc").open("a") as rc:
        rc.write("startup --batch\n")  # So that no Bazel server outlives the test.
    arguments = ("configure", *FLAGSHIP, "--source", tree, "--jobs", "1")
    with file_server() as server:
        serve_dependency(tree, server)
        before = snapshot(tree)
        done = tfbuild(*arguments)
        assert done.returncode == 0, done.stderr
        written = {path for path, now in snapshot(tree).items() if before.get(path) != now}
        assert {str(path.relative_to(tree)) for path in written if path.is_file()} == {
            ".tf_configure.bazelrc",
            ".tfbuild.bazelrc",
            "tools/python_bin_path.sh",
        }
        # A shell with nothing of tfbuild's in it, in another folder.
        shell = {"PATH": "/usr/bin:/bin", "HOME": str(tmp_path), "USER": "someone"}
        built = subprocess.run(
            ["sh", "-c", done.stdout], cwd="/", env=shell, capture_output=True, text=True
        )
    assert built.returncode == 0, built.stderr
    assert list(tree.glob("bazel-bin/tensorflow/tools/pip_package/wheel_house/tensorflow-*.whl"))

    document = tfbuild(*arguments, "--json").json
    assert document["command"] == done.stdout.strip()
    planned = tfbuild("plan", *arguments[1:], "--json").json["bazel"]["flags"]
    assert {"--copt=-mavx2", "--jobs=1"} <= set(planned)
    lines = (tree / ".tfbuild.bazelrc").read_text().splitlines()
    assert [line for line in lines if line.startswith("build ")] == [
        f'build "{flag}"' for flag in document["flags"]
    ]
    assert len(document["flags"]) == len(planned)


def test_an_unknown_prompt_is_answered_by_the_key_that_the_error_names(tfbuild, tmp_path):
    tree = make_tree(tmp_path / "checkout")
    script = tree / "configure.py"
    script.write_text(script.read_text() + 'assert input("Any milk? [Y/n]: ") == "oat"\n')
    (tree / ".tfbuild.bazelrc").write_text("build --flags-of-another-profile\n")
    arguments = ("configure", *FLAGSHIP, "--source", tree)

    stopped = tfbuild(*arguments)
    assert stopped.returncode == 1 and stopped.stdout == ""
    assert 'prompts."Any milk"' in stopped.stderr
    assert not (tree / ".tfbuild.bazelrc").exists()

    answered = tfbuild(*arguments, "--set", 'prompts."Any milk"=oat')
    assert answered.returncode == 0, answered.stderr


@pytest.mark.parametrize(
    ("options", "remedy"),
    [
        (("--package", "lite", "--source", "debian"), "Clone or unpack it"),
        (("--package", "lite", "--profile", "rpi4-64"), "tfbuild cross"),
        (("--engine", "docker"), "No such option"),
    ],
)
def test_refusals_leave_the_checkout_alone(tfbuild, tmp_path, options, remedy):
    tree = make_tree(tmp_path / "checkout")
    before = snapshot(tree)
    chosen = {"--profile": "avx2", "--source": tree} | dict(
        zip(options[::2], options[1::2], strict=True)
    )
    done = tfbuild("configure", *(word for pair in chosen.items() for word in pair))
    assert done.returncode == 2 and remedy in done.stderr
    assert snapshot(tree) == before


def test_a_path_that_bazel_would_refuse_later(tfbuild, tmp_path):
    done = tfbuild("configure", *FLAGSHIP, "--source", make_tree(tmp_path / "私の checkout"))
    assert done.returncode == 0 and "cannot build in a path with spaces" in done.stderr
