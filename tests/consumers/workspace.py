"""A folder outside the checkout, with graft's package and a git repository of its sources."""

import atexit
import os
import shutil
import subprocess
import tempfile
from functools import cache
from pathlib import Path

HERE = Path(__file__).resolve().parent
CHECKOUT = HERE.parents[1]
#: A CMake build in which the program is built.
BUILD = Path(os.environ.get("GRAFT_BUILD", CHECKOUT / "build/test")).resolve()

ROOT = Path(tempfile.mkdtemp(prefix="graft-consumers-")).resolve()
atexit.register(shutil.rmtree, ROOT)

# ROOT is the home folder, so that `~/graft` is the package. ccache keeps its cache, and sees paths relative to ROOT.
ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")} | {
    "HOME": str(ROOT),
    "CCACHE_DIR": subprocess.check_output(["ccache", "--get-config", "cache_dir"], text=True).strip(),
    "CCACHE_BASEDIR": str(ROOT),
    "CCACHE_NOHASHDIR": "1",
    "CMAKE_CXX_COMPILER_LAUNCHER": "ccache",
}


def attempt(*command: str | Path, cwd: Path = ROOT, **variables: str) -> subprocess.CompletedProcess[str]:
    """Runs a command with further environment variables. Its `stdout` holds both streams."""
    return subprocess.run(
        command, cwd=cwd, env={**ENVIRONMENT, **variables}, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )


def run(*command: str | Path, cwd: Path = ROOT, **variables: str) -> str:
    """The output of a command that must succeed."""
    result = attempt(*command, cwd=cwd, **variables)
    if result.returncode != 0:
        raise AssertionError(f"{' '.join(map(str, command))} exits with {result.returncode}:\n{result.stdout}")
    return result.stdout


def empty_folder() -> Path:
    return Path(tempfile.mkdtemp(dir=ROOT))


def project(name: str | None = None) -> Path:
    """A new folder with the consumers' sources, and the build files in the folder `name`."""
    folder = empty_folder()
    for file in [
        HERE / "core.cpp",
        HERE / "driver.cpp",
        HERE / "holds.cpp",
        *((HERE / name).iterdir() if name else []),
    ]:
        shutil.copy(file, folder)
    return folder


@cache
def package() -> Path:
    """The CPack archive, unpacked and then moved."""
    folder = empty_folder()
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", folder)
    (archive,) = folder.glob("graft-*.tar.gz")
    run("tar", "xf", archive, cwd=folder)
    moved = (folder / archive.name.removesuffix(".tar.gz")).rename(ROOT / "graft")
    shutil.rmtree(folder)
    return moved


def pkg_config_folder(prefix: Path) -> str:
    (file,) = prefix.rglob("graft.pc")
    return str(file.parent)


@cache
def repository() -> Path:
    """A git repository with the tracked files as they are in the working tree."""
    folder = empty_folder()
    for name in subprocess.check_output(["git", "ls-files", "-z"], cwd=CHECKOUT, text=True).split("\0"):
        if (CHECKOUT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(CHECKOUT / name, folder / name)
    run("git", "init", "--initial-branch=main", cwd=folder)
    run("git", "add", "--all", "--force", cwd=folder)
    run("git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", "commit", "-m", "graft", cwd=folder)
    return folder


def wrap_graft(folder: Path, dependencies: str) -> None:
    """Lets the Meson project in the folder get these dependencies from graft's sources."""
    (folder / "subprojects").mkdir()
    (folder / "subprojects/graft.wrap").write_text(
        f"[wrap-git]\nurl = {repository().as_uri()}\nrevision = main\n\n[provide]\ndependency_names = {dependencies}\n",
        encoding="utf-8",
    )
