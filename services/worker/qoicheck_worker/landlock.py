"""Linux's Landlock, by its three system calls. See landlock(7)."""

import ctypes
import os
import struct
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_ASK_VERSION = _PATH_BENEATH = 1
_NO_NEW_PRIVILEGES = 38
_RIGHTS_IN_VERSION = {1: 13, 2: 14, 3: 15, 5: 16, 9: 17}  # How many of the lowest bits.
_TCP_SINCE, _SCOPES_SINCE = 4, 6

RUN = 0b101  # To execute and read a file whose name is known.
READ = RUN | 1 << 3  # And to list a folder.
WRITE = READ | sum(1 << bit for bit in (1, 4, 5, 7, 8, 10, 12, 13, 14))  # No devices or sockets.
_OF_A_FILE = RUN | 1 << 1 | 1 << 14


def version() -> int:
    """The kernel's version of Landlock, or 0 if it has none."""
    with suppress(OSError):
        return _call(_CREATE_RULESET, None, 0, _ASK_VERSION) if sys.platform == "linux" else 0
    return 0


def restrict(allowed: Mapping[Path, int]) -> None:
    """Leaves this thread and its later children only these paths, no TCP, and no one to signal."""
    if not (known := version()):
        return
    rights = (1 << max(n for since, n in _RIGHTS_IN_VERSION.items() if since <= known)) - 1
    tcp, scopes = (0b11 if known >= since else 0 for since in (_TCP_SINCE, _SCOPES_SINCE))
    handled = struct.pack("=3Q", rights, tcp, scopes)
    ruleset = _call(_CREATE_RULESET, handled, len(handled), 0)
    for path, access in allowed.items():
        with suppress(FileNotFoundError, NotADirectoryError, PermissionError):
            opened = os.open(path, os.O_PATH)
            access &= rights if path.is_dir() else rights & _OF_A_FILE
            _call(_ADD_RULE, ruleset, _PATH_BENEATH, struct.pack("=Qi", access, opened), 0)
            os.close(opened)
    ctypes.CDLL(None).prctl(_NO_NEW_PRIVILEGES, *map(ctypes.c_ulong, (1, 0, 0, 0)))
    _call(_RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)


def _call(*arguments: int | bytes | None) -> int:
    words = (ctypes.c_long(a) if isinstance(a, int) else a for a in arguments)
    if (result := ctypes.CDLL(None, use_errno=True).syscall(*words)) < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result
