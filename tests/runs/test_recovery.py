"""Faults that a build gets past, and those at which it must stop."""

import shutil
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from pipeline.stand_in import edit

from tfbuild.base.home import Home


def attempts(result):
    """How often Bazel was set to compile everything."""
    log = Path(result.get("log") or result["fix"].partition("log is ")[2].partition(". ")[0])
    commands = [line for line in log.read_text().split("\n") if line.startswith("$ ")]
    return sum("--jobs=" in line and "--aspects" not in line for line in commands)


@pytest.mark.docker
@pytest.mark.slow
def test_a_real_memory_cap_lowers_the_jobs(project, docker_client):
    project.engine = "docker"
    project.hook("""python3 -c 'import time; kept = b"x" * (700 << 20); time.sleep(6)' || exit""")
    result = project.build("--memory", "1400M", "--jobs", "4").json
    lowered = [warning for warning in result["warnings"] if warning.startswith("Out of memory")]
    assert lowered[-1].endswith("--jobs 1.")
    project.assert_whole(result)


@pytest.mark.long
def test_a_killed_compiler_and_a_crash_are_each_got_past(project):
    project.hook(
        "if [ $file = first ]; then once oom && kill -KILL $$; once crash && kill -SEGV $$; fi"
    )
    result = project.build("--jobs", "2").json
    assert "Out of memory. Going on with --jobs 1." in result["warnings"]
    assert "The compiler crashed on tensorflow/first.c. Trying it again." in result["warnings"]
    assert attempts(result) == 3
    project.assert_whole(result)


@pytest.mark.parametrize(
    ("script", "said", "count"),
    [
        ("[ $file = first ] && kill -SEGV $$", "crashed twice on tensorflow/first.c", 2),
        ("[ $file = first ] && kill -KILL $$", "ran out of memory", 2),
        ("", "undeclared", 1),
    ],
    ids=["crash", "memory", "error"],
)
@pytest.mark.slow
def test_recovery_is_bounded(project, script, said, count):
    project.hook(script)
    if not script:
        edit(project.tree / "tensorflow/first.c", ";", " = unheard_of;")
    failure = project.build("--jobs", "2", status=1).json
    assert said in failure["error"] and attempts(failure) == count


@pytest.mark.slow
def test_heat_pauses_the_compiler_until_it_cools(project, engine, tmp_path):
    sensor = tmp_path / "temp"
    sensor.write_text("50000\n")
    project.hook("if [ $file = second ]; then hold; fi")
    env = {"TFBUILD_TEMPERATURE_FILE": str(sensor), "TFBUILD_MAX_CELSIUS": "85"}
    process = project.start(env=env)
    (compiler,) = project.wait_for(project.held)

    def paused():
        states = [container["State"] for container in project.containers()]
        return "paused" in states or compiler.status() == psutil.STATUS_STOPPED

    assert not paused()
    sensor.write_text("91000\n")
    project.read_until(process, "The CPU is at 91 °C. Pausing until it is 75 °C.")
    sensor.write_text("80000\n")
    time.sleep(5)
    assert paused()
    sensor.write_text("70000\n")
    project.read_until(process, "cooled to 70")
    assert not paused()
    project.release()
    project.assert_whole(project.finish(process))


@pytest.fixture
def small_disk(project, engine, request, tmp_path):
    """Moves the project's home and Docker's volume to a disk of their own. It has the tools."""
    project.build()
    disk = tmp_path / "disk"
    disk.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=4g", "tmpfs", disk]).returncode:
        pytest.skip("this user cannot mount a disk")
    request.addfinalizer(lambda: subprocess.run(["umount", disk], check=True))
    shutil.copytree(project.home / "notes", disk / "notes", ignore=shutil.ignore_patterns("iden*"))
    (disk / "work").mkdir()
    (disk / "work/tools").symlink_to(project.home / "work/tools")
    project.home = disk
    if engine == "docker":
        (disk / "volume").mkdir()
        volume = request.getfixturevalue("docker_client").volumes.create(
            f"tfbuild-{Home(disk).identity}",
            driver_opts={"type": "none", "o": "bind", "device": str(disk / "volume")},
        )
        request.addfinalizer(volume.remove)
    return disk


@pytest.mark.parametrize("filled_mb", [150, 300], ids=["nearly", "utterly"])
@pytest.mark.slow
def test_a_full_disk_stops_the_build_and_the_same_command_resumes(project, small_disk, filled_mb):
    project.hook("if [ $file = second ] && once hold; then hold; fi")
    process = project.start()
    project.wait_for(project.held)
    ballast = small_disk / "ballast"
    size = shutil.disk_usage(small_disk).free - (250 << 20)
    subprocess.run(["fallocate", "-l", str(size), ballast], check=True)
    with suppress(OSError), ballast.open("ab", buffering=0) as file:
        file.write(bytes(filled_mb << 20))
    assert process.wait() == 3
    said = process.stderr.read()
    assert "Free some space" in said and "Traceback" not in said
    project.assert_tidy()
    (small_disk / "ballast").unlink()
    project.assert_whole(project.build().json)


@pytest.mark.slow
def test_a_download_that_is_cut_short_is_tried_again(project):
    project.server.faults += ["cut"] * 2
    result = project.build().json
    assert len(project.server.requests) == 3
    project.assert_whole(result)


@pytest.mark.slow
def test_bazels_download_comes_from_an_alternative_location(project, engine, tmp_path):
    (tmp_path / "answer.tar.gz").write_bytes(project.server.files.pop("/answer.tar.gz"))
    assert "answer.tar.gz" in project.build(status=3).json["error"]
    project.assert_whole(project.build(env={"TFBUILD_ALTERNATIVES": str(tmp_path)}).json)


@pytest.mark.slow
def test_corrupt_cache_entries_are_made_again(project):
    project.hook("")
    first = project.build().json
    (kept,) = [
        lock.parent
        for lock in project.home.glob("results/*/*.lock.json")
        if first["sha256"] in lock.read_text()
    ]
    (lock,) = kept.glob("*.lock.json")
    lock.write_text(lock.read_text()[:200])
    second = project.build().json
    assert not second["reused"] and second["sha256"] == first["sha256"]

    # The wheel, and Bazel's copy of each object, which it needs once its output base is gone.
    next(kept.glob("*.whl")).write_bytes(b"spoilt")
    local = project.home / "work/local"
    hooks = local.glob("builds/*/source/tensorflow/hook.sh")
    (bench,) = [hook.parents[2] for hook in hooks if project.token in hook.read_text()]
    subprocess.run(["chmod", "-R", "u+w", bench], check=True)
    shutil.rmtree(bench)
    mine = f"first_{project.token}".encode()
    spoilt = [
        entry
        for entry in local.glob("caches/actions/cas/*/*")
        if entry.stat().st_size < 1 << 20 and mine in entry.read_bytes()
    ]
    assert spoilt
    for entry in spoilt:
        entry.write_bytes(entry.read_bytes().replace(mine, mine.upper()))
    third = project.build().json
    assert not third["reused"] and third["sha256"] == first["sha256"]
    project.assert_whole(third)


@pytest.mark.long
def test_a_full_java_heap_gets_a_larger_one(project):
    project.hook(
        'if once heap; then echo "java.lang.OutOfMemoryError: Java heap space"; exit 1; fi'
    )
    built = project.build("--memory", "4G").json
    assert "--host_jvm_args=-Xmx3072m" in Path(built["log"]).read_text()


@pytest.mark.long
def test_no_other_user_can_read_a_password_while_it_compiles(project):
    project.hook("if once hold; then hold; fi")
    secret = f"s3cret-{project.token}"
    profile = project.tree.with_name("private.toml")
    profile.write_text(f'extends = "avx2-mkl"\nbazel_flags = ["--bes_header=Key={secret}"]\n')
    project.what = ("--profile", profile, *project.what[2:])
    process = project.start(env={"PIP_INDEX_URL": f"http://me:{secret}@127.0.0.1:1/"})
    project.wait_for(project.held)
    lines = [" ".join(one.info["cmdline"] or ()) for one in psutil.process_iter(["cmdline"])]
    project.release()
    log = Path(project.finish(process)["log"]).read_text()
    folder = Path(log.partition("--output_base=")[2].partition("/bazel-")[0])
    assert not [line for line in lines if secret in line] and folder.stat().st_mode & 0o077 == 0
    servers = psutil.process_iter(["cmdline"])
    assert not [one for one in servers if str(folder) in " ".join(one.info["cmdline"] or ())]
