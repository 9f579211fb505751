"""Recipes, their components, and the one list of files that is both staged and locked."""

import shutil

import pytest

from tfbuild.base import assets
from tfbuild.base.errors import InputError
from tfbuild.base.home import Home
from tfbuild.lockfile.own_files import recipe_hashes
from tfbuild.plan.recipe_files import read_recipe

FULL = {"package": "tensorflow", "source": "debian"}


@pytest.mark.parametrize(
    ("options", "recipe"),
    [
        ({"package": "lite"}, "lite-debian"),
        ({"package": "lite", "source": "debian"}, "lite-debian"),
        ({"package": "lite-c", "source": "debian"}, "lite-debian"),
        ({"source": "debian"}, "tensorflow-debian"),
        ({"package": "libtensorflow"}, "libtensorflow-debian"),
        ({}, "tensorflow-upstream"),
    ],
)
def test_source_and_package_choose_the_recipe(plan, options, recipe):
    assert plan(**options).recipe.name == recipe


@pytest.mark.parametrize(
    "options", [{"package": "lite"}, {"package": "lite", "custom_operators": ("FlexErf",)}, FULL]
)
def test_every_staged_file_is_locked(plan, options, tmp_path):
    made = plan(**options)
    recipes = assets.folder("recipes")
    staged = {f"recipes/{file.relative_to(recipes)}" for file in made.own_files.values()}
    assert "recipes/components/lite/src/layers/kernels.inc" in staged
    assert (
        staged | {"data/manylinux.toml", "steps/package.py"}
        <= recipe_hashes(Home(tmp_path), made).keys()
    )


def test_one_package_does_not_depend_on_the_files_of_another(plan, tmp_path):
    lite = " ".join(recipe_hashes(Home(tmp_path), plan(package="lite")))
    assert not [word for word in ("tensorflow", "core", "flex", "lite_c") if word in lite]


def test_flex_and_the_full_wheel_take_one_core(plan):
    flex, full = plan(package="lite", custom_operators=("FlexErf",)), plan(**FULL)
    protobuf = "tfbuild_vendor/core/protobuf.BUILD"
    assert flex.own_files[protobuf] == full.own_files[protobuf]
    pins = [{row.file for row in made.dependencies} for made in (flex, full)]
    assert pins[0] < pins[1]


def test_the_profile_decides_onednn_instructions_and_abi(plan):
    with_it, without = plan("avx2-mkl", **FULL), plan("sse4", "cxx11_abi=false", **FULL)
    assert "onednn" in [row.repository for row in with_it.dependencies]
    assert "onednn" not in [row.repository for row in without.dependencies]
    assert {"--define=tfbuild_onednn=true", "--copt=-mavx2"} <= set(with_it.bazel.flags)
    assert not {"--define=tfbuild_onednn=true", "--copt=-mavx2"} & set(without.bazel.flags)
    assert "--cxxopt=-D_GLIBCXX_USE_CXX11_ABI=0" in without.bazel.flags


@pytest.mark.parametrize(
    ("settings", "options", "remedy"),
    [
        (["cuda=true"], {}, "cuda=false"),
        (["compiler=gcc"], {}, "compiler=pinned"),
        ([], {"python": "3.14"}, "--python 3.13"),
    ],
)
def test_what_the_full_wheel_refuses(plan, settings, options, remedy):
    with pytest.raises(InputError) as refused:
        plan("avx2", *settings, **FULL, **options)
    assert remedy in refused.value.remedy


@pytest.mark.parametrize(
    ("file", "text", "named"),
    [
        ("lite-debian/recipe.toml", "when = { mlk = true }", "`mlk` is not a key"),
        ("lite-debian/recipe.toml", 'when = { mkl = "yes" }', "`mkl` takes true or false"),
        ("lite-debian/recipe.toml", "colour = 1", "`colour`"),
        ("components/lite/component.toml", 'when = { arch = ["arm"] }', "`arch` takes a list"),
        ("components/lite/component.toml", 'when = { arch = "x86_64" }', "`arch` takes a list"),
        ("components/core/component.toml", 'when = { python = "3.9" }', "`python` takes a range"),
    ],
)
def test_a_wrong_row_is_named_with_its_file(tmp_path, file, text, named):
    shutil.copytree(assets.folder("recipes"), tmp_path, dirs_exist_ok=True)
    with (tmp_path / file).open("a") as table:
        table.write(f'\n[[warnings]]\nwhy = "A test."\n{text}\n')
    with pytest.raises(InputError) as refused:
        read_recipe(tmp_path / "lite-debian/recipe.toml")
    assert file in refused.value.cause and named in refused.value.cause
