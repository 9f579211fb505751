"""The commands that build TensorFlow's core for a CPU on which upstream's downloads do not run."""

from tfbuild.plan.profile_files import load_profile
from tfbuild.plan.recipe_files import choose_recipe
from tfbuild.plan.release import pinned_release


def full_wheel_pythons() -> tuple[str, ...]:
    return pinned_release(choose_recipe("tensorflow", "debian", None)).python


def core_builds(name: str, python: str | None) -> dict[str, str]:
    """By package, for the profile of that name. Upstream has no C library for ARM."""
    profile = load_profile(name)
    if profile.arch != "x86_64":
        return {"libtensorflow": f"tfbuild cross --target {name} --package libtensorflow"}
    if "avx" in profile.features:
        return {}
    start = f"tfbuild wheel --profile {name}"
    wheel = {"tensorflow": f"{start} --source debian --python {python}"}
    library = {"libtensorflow": f"{start} --package libtensorflow"}
    return wheel | library if python in full_wheel_pythons() else library
