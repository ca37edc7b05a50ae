"""Finds CmdStan on this machine, or installs it with its compiler from conda-forge."""

import os
from collections.abc import Sequence
from pathlib import Path
lazy import asyncio

lazy import rattler

from qoicheck_core.base.errors import EngineUnavailable
from qoicheck_core.base.home import home

CMDSTAN_PACKAGE = "cmdstan=2.39"


def find_cmdstan() -> Path:
    """`CMDSTAN` if it is set, else our own installation, else the newest of CmdStanPy's."""
    if named := os.environ.get("CMDSTAN"):
        candidates = [Path(named)]
    else:
        theirs = Path.home().glob(".cmdstan/cmdstan-*")
        candidates = [home() / "cmdstan/bin/cmdstan", *sorted(theirs, reverse=True)]
    for folder in candidates:
        if (folder / "bin/stanc").exists():
            return folder.resolve()
    if named:
        advice = f"`CMDSTAN` is {named}, which holds no CmdStan. Correct it, or unset it and run"
    else:
        advice = "None was found where it ran. Set `CMDSTAN` to the folder of one, or run"
    raise EngineUnavailable(
        "This check needs CmdStan: it asks for it, or stanli cannot run its program, or stanli's "
        f"values for it cannot be confirmed. {advice}: qoicheck install-cmdstan"
    )


def programs() -> Path:
    """Where the compiled programs are kept."""
    (folder := home() / "programs").mkdir(exist_ok=True)
    return folder


def installation(cmdstan: Path) -> Path:
    """With the compiler and libraries that conda-forge puts beside it."""
    return cmdstan.parent.parent if (cmdstan.parent.parent / "conda-meta").is_dir() else cmdstan


def build_environment(cmdstan: Path) -> dict[str, str]:
    """conda-forge's CmdStan has to be built on with the compiler installed beside it."""
    environment = {"CMDSTAN": str(cmdstan)}
    if installation(cmdstan) != cmdstan:
        tools = cmdstan.parent
        if compiler := min([*tools.glob("*-conda-*-c++"), *tools.glob("*-clang++")], default=None):
            environment["CXX"] = str(compiler)
        path = [str(tools), *os.environ.get("PATH", os.defpath).split(os.pathsep)]
        environment["PATH"] = os.pathsep.join(dict.fromkeys(path))
    return environment


def install_cmdstan() -> Path:
    prefix = home() / "cmdstan"
    install_from_conda_forge([CMDSTAN_PACKAGE], prefix)
    return prefix / "bin/cmdstan"


def install_from_conda_forge(packages: Sequence[str], prefix: Path) -> None:
    async def install() -> None:
        machine = rattler.VirtualPackage.detect()
        records = await rattler.solve(["conda-forge"], packages, virtual_packages=machine)
        await rattler.install(records, prefix, show_progress=False, execute_link_scripts=False)

    asyncio.run(install())
