"""Matrix files, through --dry-run, which needs no engine or network."""

from pathlib import Path

import pytest
from pipeline.stand_in import make_tree

from tfbuild.base.errors import InputError
from tfbuild.base.home import Home
from tfbuild.nightly.cells import read_cells
from tfbuild.nightly.matrix import read_matrix
from tfbuild.nightly.wording import in_matrix_words
from tfbuild.plan.profile_files import load_profile
from tfbuild.verify.models import write_samples

GOOD = '[[build]]\nprofiles = ["avx2", "rpi3"]\npackage = "lite"\npython = ["3.11", "3.13"]\n'


@pytest.fixture
def dry_run(tfbuild, tmp_path):
    def run(text, *options):
        matrix = tmp_path / "matrix.toml"
        matrix.write_bytes(text if isinstance(text, bytes) else text.encode())
        done = tfbuild(
            "nightly", matrix, "--out", tmp_path / "site", "--dry-run", "--json", *options
        )
        assert not (tmp_path / "site").exists()
        return done

    return run


def places(done):
    assert done.returncode == 0, done.stderr
    return [(build["profile"], build["python"]) for build in done.json["builds"]]


def test_lists_expand_however_the_file_was_saved(dry_run):
    expected = [("avx2", "3.11"), ("avx2", "3.13"), ("rpi3", "3.11"), ("rpi3", "3.13")]
    assert places(dry_run(GOOD)) == expected
    assert places(dry_run(GOOD.replace("\n", "\r\n").encode("utf-16"))) == expected


def test_a_bare_3_10_is_not_3_1(dry_run):
    assert places(dry_run('[[build]]\nprofile = "avx2"\ntf = 2.14\npython = 3.10')) == [
        ("avx2", "3.10")
    ]


def test_paths_are_relative_to_the_matrix(dry_run, tmp_path):
    (tmp_path / "my fleet.toml").write_text('extends = "avx2"')
    (tmp_path / "fix.patch").write_text("")
    entry = 'profiles = "my fleet.toml"\npatch = "fix.patch"\nset = { cxx11_abi = false }'
    done = dry_run(f'[[build]]\npackage = "lite"\npython = "3.11"\n{entry}')
    assert places(done) == [("my-fleet", "3.11")]


def test_shards_share_out_every_build_once_and_keep_a_profile_together(dry_run):
    first, second = (places(dry_run(GOOD, "--shard", f"{number}/2")) for number in (1, 2))
    assert first + second == places(dry_run(GOOD))
    assert {profile for profile, _ in first} == {"avx2"}
    assert dry_run(GOOD, "--shard", "0/2").returncode == 2


MISTAKES = [
    ("pyhton", 'profiles = ["sse4"]\npyhton = "3.11"'),
    ("profiles", 'package = "lite"'),
    ("profiles", "profiles = []"),
    ("python", 'profiles = ["sse4"]\npython = true'),
    ("profiles", 'profiles = ["avx3"]\npackage = "lite"\npython = "3.11"'),
    ("profiles", 'profiles = ["avx2"]\npackage = "lite"\npython = "3.11"'),  # Entry 1 has it.
    ("python", 'profiles = ["sse4"]\npackage = "lite"\npython = ["3.11", "3.6"]'),
    ("package", 'profiles = ["sse4"]\npackage = "light"\npython = "3.11"'),
    ("set", 'profiles = ["sse4"]\npackage = "lite"\nset = ["mlk=true"]'),
    ("patch", 'profiles = ["sse4"]\npackage = "lite"\npatch = ["absent.patch"]'),
    ("source", 'profiles = ["sse4"]\nsource = "absent.tar.gz"'),
    ("jobs", 'profiles = ["sse4"]\njobs = 0'),
    ("memory", 'profiles = ["sse4"]\nmemory = "lots"'),
    ("engine", 'profiles = ["sse4"]\nengine = "podman"'),
    ("remote-cache", 'profiles = ["sse4"]\nremote_cache = "https://me:se/cret@cache.test"'),
]


@pytest.mark.parametrize(("key", "entry"), MISTAKES)
def test_a_mistake_names_its_entry_and_key(dry_run, key, entry):
    done = dry_run(f"{GOOD}[[build]]\n{entry}")
    assert done.returncode == 2
    assert f"entry 2, key `{key}`" in done.json["error"]
    assert "cret" not in done.stderr


def test_nothing_is_built_before_all_mistakes_are_named(tfbuild, tmp_path):
    matrix = tmp_path / "matrix.toml"
    matrix.write_text(f'{GOOD}[[build]]\nprofiles = "avx3"\n[[build]]\nprofiles = "rpi9"')
    done = tfbuild("nightly", matrix, "--out", tmp_path / "site", home=tmp_path / "home")
    assert done.returncode == 2
    assert "entry 2" in done.stderr and "entry 3" in done.stderr
    assert not (tmp_path / "site").exists() and not (tmp_path / "home/runs").exists()


@pytest.mark.parametrize(
    ("text", "words"),
    [("", "no [[build]]"), (f"format = 2\n{GOOD}", "Upgrade"), (f"jobs = 2\n{GOOD}", "outside")],
)
def test_a_file_that_is_no_matrix_is_refused(dry_run, text, words):
    done = dry_run(text)
    assert done.returncode == 2 and words in done.stderr


@pytest.mark.parametrize(
    ("entry", "remedy"),
    [
        ('package = "lite"\npython = "3.6"', '`python = "3.9"`'),
        ('source = "debian"\nset = ["cuda=true"]', '`set = "cuda=false"`, or leave out `source`'),
    ],
)
def test_a_remedy_is_given_in_the_matrixs_own_keys(dry_run, entry, remedy):
    done = dry_run(f'[[build]]\nprofiles = "avx2"\n{entry}')
    assert remedy in done.json["fix"] and " --" not in done.json["fix"]


def test_commands_and_lines_of_a_log_keep_their_options():
    text = "Try `--jobs 1`, --set mkl=false or --tf.\n  | gcc --source x\n`bazel --jobs 2` --jobs=2"
    expected = 'Try `jobs = "1"`, `set = "mkl=false"` or `tf`.\n' + text.partition("\n")[2]
    assert in_matrix_words(text) == expected


def test_two_sources_of_one_version_cannot_share_an_index(dry_run, tmp_path):
    releases = {"one": "2.19.1", "older": "2.18.0", "other": "2.19.1"}
    trees = [make_tree(tmp_path / name, release) for name, release in releases.items()]
    entries = [f'[[build]]\nprofiles = "avx2"\npython = "3.11"\nsource = "{at}"\n' for at in trees]
    assert len(places(dry_run("".join(entries[:2])))) == 2
    error = dry_run("".join(entries)).json["error"]
    assert "entry 3" in error and "same file name as in entry 1" in error


def test_profiles_with_names_beyond_ascii_keep_apart(dry_run, tfbuild, tmp_path):
    names = ["サーバー.toml", "古い.toml"]
    for name, parent in zip(names, ("avx2", "sse4"), strict=True):
        (tmp_path / name).write_text(f'extends = "{parent}"')
    assert len(set(places(dry_run(f'[[build]]\nprofiles = {names}\npackage = "lite"')))) == 2
    plans = [tfbuild("plan", "--profile", tmp_path / name, "--json").json for name in names]
    assert plans[0]["local_version"] != plans[1]["local_version"]


@pytest.mark.parametrize("shape", ["{} = 1", "[{}]", "set = {{ {} = 1 }}"])
@pytest.mark.parametrize("part", ["a", '"a.b" ', "'a'"])
def test_a_key_of_very_many_parts_is_refused_before_it_is_parsed(part, shape, tmp_path):
    (tmp_path / "a.toml").write_text("[[build]]\n" + shape.format(".".join([part] * 5000)))
    for read in (read_matrix, lambda path: load_profile(str(path))):
        with pytest.raises(InputError, match=r"more than 16 dotted parts \(at line 2\)"):
            read(tmp_path / "a.toml")


def test_a_refusal_names_the_profile_that_it_is_about(dry_run):
    done = dry_run('[[build]]\nprofiles = ["avx2", "rpi3"]\npackage = "lite"\ntf = "2.19.1"')
    assert "The profile is rpi3." in done.json["error"]


def test_the_docs_fleet(dry_run, tmp_path):
    write_samples(tmp_path)
    (tmp_path / "float.tflite").rename(tmp_path / "model.tflite")
    page = (Path(__file__).parents[2] / "docs/how-to/nightly.md").read_text()
    done = dry_run(page.partition("```toml")[2].partition("```")[0])
    assert places(done) == [("avx2", "3.11"), ("avx2", "3.13"), ("rpi3", "3.11")]


def test_an_entry_overrules_the_defaults_and_exclusions_add_up(dry_run):
    done = dry_run(
        '[defaults]\npackage = "lite"\npython = [3.10, 3.11]\nprofiles = ["avx", "sse4"]\n'
        '[[build]]\nexclude = { profile = "avx", python = 3.10 }\n'
        '[[build]]\nprofiles = "avx2"\npython = [3.11, 3.12]\n'
        '[[exclude]]\nprofiles = ["sse4", "avx2"]\npython = 3.11'
    )
    assert places(done) == [("avx", "3.11"), ("sse4", "3.10"), ("avx2", "3.12")]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (f"[defaults]\njobs = 0\n{GOOD}", r"\[defaults] for entry 1, key `jobs`"),
        (f"[defaults]\njob = 1\n{GOOD}", r"\[defaults], key `job`"),
        (f"defaults = 1\n{GOOD}", "not one table"),
        (f"[default]\n{GOOD}", "defaults"),
        (GOOD + 'exclude = ["rpi3"]', "takes tables"),
        (GOOD + "exclude = [{}]", "takes tables"),
        (GOOD + 'exclude = [{ profile = "rpi4" }]', "exclusion 1 of .* entry 1.*no build"),
        (GOOD + "exclude = [{ jobs = 1 }]", "no such key"),
        (GOOD + '[[exclude]]\npackage = "lite"', "every build"),
        (GOOD + f"exclude = [{'{ python = 3.11 },' * 101}]", "limit of 100"),
        (f"[[build]]\nprofiles = {[*range(999)]}\ntf = {[*range(999)]}", "limit of 1,000"),
        (GOOD + 'models = "absent.tflite"', "key `models`: Cannot read"),
        (GOOD + 'models = "matrix.toml"', "key `models`: .* not a TensorFlow Lite model"),
    ],
    ids=lambda value: value[-30:],
)
def test_a_mistake_in_a_fleets_keys(tools_home, tmp_path, text, words):
    (tmp_path / "matrix.toml").write_text(text)
    with pytest.raises(InputError, match=words):
        read_cells(Home(tools_home), tmp_path / "matrix.toml", {})
