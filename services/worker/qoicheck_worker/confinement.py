"""What a fit process, or one that compiles, may reach and use."""

import logging
import os
import resource
import sys
from contextlib import suppress
from pathlib import Path

import qoicheck_core
from qoicheck_core.base import limits
from qoicheck_core.base.errors import EngineUnavailable
from qoicheck_core.base.home import home
from qoicheck_core.stan.toolchain import find_cmdstan, installation, programs
from qoicheck_worker import landlock, settings

# What Python, the compiler and BLAS need to run. Credentials are not among them.
_INHERITED = (
    *("PATH", "LD_LIBRARY_PATH", "CMDSTAN", "CXX", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"),
    *("QOICHECK_FIT_PATHS", *limits.DEFAULTS),
)
_ONE_THREAD = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
# Otherwise glibc returns each grid's arrays to the kernel, and the next must fault them in again.
_KEEP_FREED_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(2**25), "MALLOC_TRIM_THRESHOLD_": str(2**26)}
_SOFTWARE = ("bin", "include", "lib", "lib64", "libexec")
_SYSTEM = (
    *("/etc/ld.so.cache", "/etc/localtime", "/usr/share/zoneinfo", "/nix/store", "/gnu/store"),
    *("/dev/urandom", "/proc/cpuinfo", "/proc/meminfo", "/sys/devices/system/cpu"),
)


def log_strength() -> None:
    """Logs whether Landlock confines users' programs on this machine."""
    log = logging.getLogger(__name__)
    if version := landlock.version():
        log.info("Users' programs are confined by Landlock.", extra={"landlock": version})
    else:
        log.warning("There is no Landlock here, so users' programs run with this user's rights.")


def cmdstan() -> Path | None:
    with suppress(EngineUnavailable):
        return find_cmdstan()
    return None


def environment(folder: str) -> dict[str, str]:
    variables = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    if found := cmdstan():
        variables["CMDSTAN"] = str(found)
    return variables | {
        **dict.fromkeys(_ONE_THREAD, "1"),
        **dict.fromkeys(("HOME", "TMPDIR"), folder),
        "QOICHECK_HOME": str(home()),
        "PYTHONUTF8": "1",
        **_KEEP_FREED_MEMORY,
        "PYTHONPATH": os.pathsep.join(os.path.abspath(path) for path in sys.path),
    }


def confine(folder: str, *, compiles: bool) -> None:
    """Confines the process for good. Landlock binds only this thread, so start no other first."""
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    for limit in (resource.RLIMIT_DATA, resource.RLIMIT_FSIZE):
        with suppress(ValueError):  # The machine's own limit is lower.
            resource.setrlimit(limit, (limits.FIT_BYTES, limits.FIT_BYTES))
    allowed = dict.fromkeys(_software(), landlock.READ)
    if found := cmdstan():  # Its first build adds object files to its own folder.
        allowed |= {found: landlock.WRITE if compiles else landlock.READ}
        if (prefix := installation(found)) != found:
            parts = (*_SOFTWARE, "*-conda-*")
            allowed |= {path: landlock.READ for part in parts for path in prefix.glob(part)}
    allowed[programs()] = landlock.WRITE if compiles else landlock.RUN
    landlock.restrict(allowed | dict.fromkeys([Path(folder), Path(os.devnull)], landlock.WRITE))


def _software() -> list[Path]:
    """The paths of software. Not all of `sys.path`, which may hold a folder of a user's files."""
    prefixes = "/", "/usr", "/usr/local", sys.prefix, sys.base_prefix
    paths = [Path(prefix, part) for prefix in prefixes for part in _SOFTWARE]
    paths += [Path(p) for p in sys.path if any(Path(p).glob("*.dist-info"))]
    paths += [Path(qoicheck_core.__file__).parent, Path(__file__).parent]
    libraries = os.environ.get("LD_LIBRARY_PATH", "").split(os.pathsep)
    return paths + [Path(p) for p in (*_SYSTEM, *libraries, *settings.fit_paths()) if p]
