"""Installs the example and the faulty plugins as pip would: modules, with a dist-info beside."""

import os
import runpy
import shutil
import tomllib
from pathlib import Path

import pytest

from cyborg.util import plugins

EXAMPLE = Path(__file__).parents[3] / "examples" / "lab-plugins"
FAULTY = Path(__file__).with_name("faulty_plugins.py")


def register(site, name, version, groups):
    folder = site / f"{name.replace('-', '_')}-{version}.dist-info"
    folder.mkdir()
    (folder / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n")
    sections = (
        f"[{group}]\n" + "".join(f"{key} = {value}\n" for key, value in entries.items())
        for group, entries in groups.items()
    )
    (folder / "entry_points.txt").write_text("".join(sections))


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    site = tmp_path_factory.mktemp("site")
    project = tomllib.loads((EXAMPLE / "pyproject.toml").read_text())["project"]
    shutil.copytree(EXAMPLE / "lab_plugins", site / "lab_plugins")
    register(site, project["name"], project["version"], project["entry-points"])
    faulty = runpy.run_path(shutil.copy(FAULTY, site))
    groups = {
        f"cyborg.{kind}": {name: f"faulty_plugins:{name}" for name in faulty[kind.upper()]}
        for kind in ("rules", "decoders", "vision_engines")
    }
    groups["cyborg.rules"] |= {"twin": "faulty_plugins:vandal", "lost": "no_such_module:RULE"}
    register(site, "faulty", "0.3", groups)
    register(site, "rival", "2", {"cyborg.rules": {"twin": "faulty_plugins:vandal"}})
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(site)
        patch.setenv("PYTHONPATH", str(site), prepend=os.pathsep)
        plugins._entry_points.cache_clear()
        yield site
    plugins._entry_points.cache_clear()
