"""What a lab's PCs install."""

import re
import sys
import tomllib
from importlib.metadata import distributions, packages_distributions
from pathlib import Path

CHECKOUT = Path(__file__).parents[1]
PROJECT = tomllib.loads((CHECKOUT / "pyproject.toml").read_text(encoding="utf-8"))


def plain(requirement):
    return re.split(r"[^\w.-]", requirement)[0].lower().replace("_", "-")


def test_the_tests_run_without_all_that_the_light_install_leaves_out():
    lines = (CHECKOUT / "not-needed.txt").read_text(encoding="utf-8").splitlines()
    left_out = {line for line in lines if not line.startswith("#")}
    assert left_out == set(PROJECT["tool"]["uv"]["exclude-dependencies"])
    assert left_out & {plain(each.name) for each in distributions()} == set()


def test_every_library_that_the_source_imports_is_declared():
    project, brought_by = PROJECT["project"], packages_distributions()
    declared = set(map(plain, project["dependencies"] + project["optional-dependencies"]["video"]))
    source = "\n".join(file.read_text(encoding="utf-8") for file in CHECKOUT.glob("cyborg/**/*.py"))
    found = re.findall(
        r"(?m)^ *(?:from (\w+)[\w.]* import |import (\w+)[\w.]*(?: as \w+)?$)", source
    )
    imported = set(map("".join, found)) - sys.stdlib_module_names - {"cyborg"}
    installed = imported & brought_by.keys()  # pywin32's modules are only on Windows
    assert {"numpy", "pyglet", "uvicorn"} <= installed
    assert {name for name in installed if not declared & set(map(plain, brought_by[name]))} == set()
