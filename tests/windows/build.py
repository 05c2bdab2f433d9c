"""Builds a Windows Python with cyborg's libraries, for Wine: python -m tests.windows.build."""

import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from tests.windows.wine import CHECKOUT, Wine

HERE = Path(__file__).parent
CACHE = user_cache_path("cyborg-wine")
_LINKER = "x86_64-w64-mingw32-ld"
_DONE = "built"


def place() -> Path:
    """Return the build's folder, which is named by all that goes into it."""
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text(encoding="utf-8"))
    parts = [
        repr((project["project"], project["dependency-groups"], project["tool"]["uv"])).encode(),
        *((HERE / name).read_bytes() for name in ("build.py", "wine_stand_ins.py")),
        subprocess.run(["wine", "--version"], capture_output=True, check=True).stdout,
    ]
    return CACHE / hashlib.sha256(b"\0".join(parts)).hexdigest()[:12]


def lacking() -> str | None:
    """Return why nothing can be run under Wine, if so."""
    if not shutil.which("wine"):
        return "Wine is not installed"
    if not (place() / _DONE).exists():
        return "the Windows Python is not built; run `uv run python -m tests.windows.build`"
    return None


def build() -> Path:
    for program in ("wine", "wineserver", "micromamba", "uv", _LINKER):
        if not shutil.which(program):
            sys.exit(f"The Windows Python cannot be built without {program}; see .ci/run.")
    root = place()
    CACHE.mkdir(parents=True, exist_ok=True)
    with FileLock(root.with_suffix(".lock")):
        if not (root / _DONE).exists():
            shutil.rmtree(root, ignore_errors=True)
            _fetch_python(root / "python")
            with Wine(root, root / "prefix") as wine:
                wine.run("winecfg", "-v", "win10")
                # PsychoPy writes in Windows' Arial, and draws no text without it.
                fonts = r"HKCU\Software\Wine\Fonts\Replacements"
                wine.run("reg", "add", fonts, "/v", "Arial", "/d", "DejaVu Sans", "/f")
                _link_random_numbers(wine.prefix / "drive_c/windows/system32")
                # As in a lab, so that each process comes with the environment's launcher.
                wine.run(root / "python/python.exe", "-m", "venv", "--without-pip", root / "venv")
                _install_libraries(root / "venv/Lib/site-packages")
                wine.run(
                    wine.python,
                    "-c",
                    "import cyborg.runtime.role_process, cyborg.room.console.hosting",
                )
            (root / _DONE).touch()
    return root


def _fetch_python(folder: Path) -> None:
    create = ["micromamba", "create", "--quiet", "--yes", "--always-copy", "--prefix", folder]
    wanted = ["--platform", "win-64", "--override-channels", "-c", "conda-forge", "python=3.11"]
    subprocess.run([*create, *wanted], env=os.environ | {"CONDA_OVERRIDE_WIN": "10"}, check=True)
    # Wine would take these, which are laid out for Linux, for `Lib`.
    for name in ("lib", "bin"):
        shutil.rmtree(folder / name, ignore_errors=True)


def _link_random_numbers(system: Path) -> None:
    """Libraries written in Rust, such as pydantic's core, need a DLL that Wine 8 lacks."""
    with tempfile.TemporaryDirectory() as scratch:
        exports = Path(scratch, "exports.def")
        exports.write_text("EXPORTS\nProcessPrng = advapi32.SystemFunction036\n")
        library = system / "bcryptprimitives.dll"
        if not library.exists():
            subprocess.run([_LINKER, "--shared", "-e", "0", "-o", library, exports], check=True)


def _install_libraries(folder: Path) -> None:
    install = ["uv", "pip", "install", "--quiet", "--no-compile-bytecode", "--target", folder]
    windows = ["--python-platform", "x86_64-pc-windows-msvc", "--python-version", "3.11"]
    subprocess.run(
        [*install, *windows, "-e", ".[tested]", "--group", "dev"], cwd=CHECKOUT, check=True
    )
    # The build serves every checkout, so each run says which source is meant.
    (link,) = folder.glob("*cyborg*.pth")
    link.unlink()  # it is a hard link into uv's cache
    link.write_text("import wine_stand_ins\n")
    shutil.copy(HERE / "wine_stand_ins.py", folder)


if __name__ == "__main__":
    print(f"The Windows Python is in {build()}")
