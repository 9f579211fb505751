"""The tests of Lite's own C++. They link what the result's build has left in the cache."""

from pathlib import Path

from results.built import each

from tfbuild.base.home import Home
from tfbuild.hardware.host import this_host
from tfbuild.lockfile.lock import read_lock
from tfbuild.pipeline import prepared
from tfbuild.plan.planner import make_plan
from tfbuild.plan.request import Request
from tfbuild.runs.run import Run
from tfbuild.steps.bazel import bazel_command, write_rc
from tfbuild.steps.configure import configure
from tfbuild.steps.stage import stage

SANITIZED = (
    r"--per_file_copt=tfbuild_vendor/src/,external/pthreadpool/@-fsanitize=address,"
    # The check of virtual calls needs libstdc++ after UBSan's library, and it is linked before.
    "-fsanitize=undefined,-fno-sanitize=vptr,-fno-sanitize-recover=all,-O1",
    *(
        f"--linkopt={flag}"
        for flag in ("-fsanitize=address,undefined", "-static-libasan", "-static-libubsan")
    ),
    "--force_pic",  # As the wheel's objects are.
    "--test_output=errors",
)


@each("tflite_runtime-*-abi3-*x86_64.whl")
def test_our_code_agrees_with_plain_loops_under_asan_and_ubsan(result, tools_home, tmp_path):
    home, profile = (
        Home(tools_home.resolve()),
        read_lock(Path(f"{result}.lock.json")).request.profile,
    )
    request = Request(profile=profile, package="lite", python="3.11")
    plan = make_plan(request, this_host(home))
    with (
        Run(home) as run,
        prepared(home, run, request, plan, "local", tmp_path) as build,
        build.exclusive(),
    ):
        stage(build)
        configure(build)
        write_rc(build)
        words = ["test", *SANITIZED, "//tfbuild_vendor/src/tests:all"]
        build.run("Testing", bazel_command(build, words))
    assert " 4 tests pass." in run.progress.log.read_text()
