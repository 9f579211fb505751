import re

import pytest

from tfbuild.base.errors import InputError
from tfbuild.plan.profile_files import builtin_names, load_profile

MINE = 'description = "推論サーバー"\nextends = "avx2"\ncopts = ["-mtune=znver3"]\n'


@pytest.fixture
def load(tmp_path):
    def write_and_load(text, *settings):
        (tmp_path / "mine.toml").write_text(text, encoding="utf-8")
        return load_profile(str(tmp_path / "mine.toml"), settings)

    return write_and_load


def test_every_builtin_loads_and_is_described():
    profiles = [load_profile(name) for name in builtin_names()]
    assert {"x86-64", "avx2-mkl", "native", "wsl", "rpi3", "arm64"} <= set(builtin_names())
    assert len({profile.description for profile in profiles}) == len(profiles)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_files_as_editors_save_them(tmp_path, load, encoding, line_end):
    expected = load(MINE)
    (tmp_path / "mine.toml").write_bytes(MINE.replace("\n", line_end).encode(encoding))
    assert load_profile(str(tmp_path / "mine.toml")) == expected
    assert expected.description == "推論サーバー"


@pytest.mark.parametrize(
    "text", [f"```toml\n{MINE}```\n", MINE.replace(" = ", "\u00a0=\u3000"), f'format = "1"\n{MINE}']
)
def test_files_as_people_paste_them(load, text):
    assert load(text) == load(MINE)


def test_a_legacy_encoding_is_refused_with_its_line(tmp_path):
    (tmp_path / "mine.toml").write_bytes(MINE.encode("shift_jis"))
    with pytest.raises(InputError, match=r"(?s)Line 1 .*Save the file as UTF-8"):
        load_profile(str(tmp_path / "mine.toml"))


def test_japanese_paths_and_a_parent_beside_the_file(tmp_path, plan):
    folder = tmp_path / "私の 設定"
    folder.mkdir()
    (folder / "基本.toml").write_text(MINE, encoding="utf-8")
    (folder / "本番.toml").write_text('extends = "基本.toml"\nmkl = true', encoding="utf-8")
    made = plan(str(folder / "本番.toml"))
    assert "--copt=-mtune=znver3" in made.bazel.flags and made.situation.mkl
    assert re.fullmatch(r"x[0-9a-f]{6}\.mkl", made.local_version)


def test_lists_add_up_tables_merge_and_the_rest_is_replaced(load):
    profile = load(
        'extends = "rpi3"\ncopts = ["-g"]\njobs = 3\n[configure]\nA = true\nB = "file"',
        "copts=-O1 '-DX=a b'",
        "configure.B=set",
        "jobs=5",
    )
    assert profile.copts == (*load_profile("rpi3").copts, "-g", "-O1", "-DX=a b")
    assert profile.configure == {"A": "1", "B": "set"}
    assert profile.jobs == 5


def test_new_features_replace_the_old_and_drop_the_emulated_cpu(load):
    profile = load('extends = "avx2"\nfeatures = ["sse3"]')
    assert (profile.features, profile.emulate) == (("sse3",), "")


@pytest.mark.parametrize(
    ("setting", "key", "value"),
    [
        ("mkl=true", "mkl", True),
        ("mkl = Yes", "mkl", True),
        ("cxx11_abi=0", "cxx11_abi", False),
        ("compiler=clang", "compiler", "clang"),
        ("cpus=0.5", "cpus", 0.5),
        ("features=sse3,ssse3", "features", ("sse3", "ssse3")),
        ("cuda_compute_capabilities=[7.5, 8.6]", "cuda_compute_capabilities", ("7.5", "8.6")),
        ('prompts."new thing"=n', "prompts", {"new thing": "n"}),
    ],
)
def test_set(setting, key, value):
    assert getattr(load_profile("avx2", [setting]), key) == value


@pytest.mark.parametrize(
    ("reference", "settings", "message"),
    [
        ("axv2", [], "Did you mean 'avx2'"),
        ("RPI3", [], "Did you mean 'rpi3'"),
        ("missing.toml", [], "Cannot read the profile"),
        ("~nobody-at-all/x.toml", [], "Cannot read the profile"),
        ("a\0.toml", [], "not a path"),
        ("avx2", ["mkl"], "has no value"),
        ("avx2", ["mkl=perhaps"], "`mkl` has the wrong kind"),
        ("avx2", ["cxx11-abi=false"], "Did you mean 'cxx11_abi'"),
        ("avx2", ["python=3.11"], "Use the option --python"),
        ("avx2", ["copts='-O3"], "Close each quote"),
        ("avx2", ["jobs=0"], "Write jobs = 4"),
        ("avx2", ["cpus=nan"], "Write cpus = 2"),
    ],
)
def test_bad_names_and_settings(reference, settings, message):
    with pytest.raises(InputError, match=message):
        load_profile(reference, settings)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ('extend = "avx2"', "Did you mean 'extends'"),
        ('extends = "avx-2"', "Did you mean 'avx2'"),
        ('extends = ["avx2"]', "not one name"),
        ("extends = “avx2”", "typographic quotes"),
        ('extends = "C:\\Users\\base.toml"', "Write paths with /"),
        ('name = "mine"', "takes its file's name"),
        ("format = 2", "Upgrade tfbuild"),
        ("jobs = " + "9" * 5000, "not valid TOML"),
        ('copts = "-O3"', r"Write copts = \["),
        ('features = ["sse4.1"]', "Did you mean 'sse4_1'"),
        ('extends = "avx2"\narch = "aarch64"', "Extend a profile for aarch64"),
        ('copts = ["-march=native"]', 'extends = "native"'),
        ('bazel_flags = ["--config mkl"]', "--config=nogcp"),
        ('keep = ["../secret"]', "inside the source tree"),
        ('keep = ["/etc/passwd"]', "`keep` cannot be"),
        ("cuda_compute_capabilities = [2.1]", "8.6"),
        ('[configure]\nA = "1"\nmkl = true', "Move it above"),
        ("[configure]\nA = 'x\" --flag'", "Remove the quote"),
        ('copts = ["-O3\\nbuild --evil"]', "line break"),
    ],
    ids=lambda value: value[:30],
)
def test_bad_files_name_cause_and_remedy(load, text, message):
    with pytest.raises(InputError, match=message):
        load(text)


def test_an_extends_cycle_is_spelt_out(tmp_path, load):
    (tmp_path / "other.toml").write_text('extends = "mine.toml"')
    with pytest.raises(InputError, match=r"mine\.toml -> other\.toml -> mine\.toml"):
        load('extends = "other.toml"')


def test_an_error_names_the_file_at_fault(tmp_path, load):
    (tmp_path / "base.toml").write_text('os = "debain12"')
    with pytest.raises(InputError, match=r"(?s)base\.toml.*debian12"):
        load('extends = "base.toml"')
