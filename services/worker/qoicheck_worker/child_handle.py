"""One child process, in a folder and a process group of its own."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from multiprocessing import Pipe
from pathlib import Path

from qoicheck_worker import confinement


class Child:
    def __init__(self, *, compiles: bool) -> None:
        self.cmdstan = confinement.cmdstan()  # It can reach no other.
        self._folder = tempfile.mkdtemp(prefix="qoicheck-fit-")
        self._console = tempfile.TemporaryFile("ab")  # noqa: SIM115
        self.connection, theirs = Pipe()
        arguments = [str(theirs.fileno()), self._folder, "compile" if compiles else "fit"]
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-m", "qoicheck_worker.child", *arguments],
                stdin=subprocess.PIPE,
                stdout=self._console,
                pass_fds=[theirs.fileno()],
                cwd=self._folder,
                env=confinement.environment(self._folder),
                start_new_session=True,
            )

    def printed(self) -> int:
        """The bytes of a program's `print`. stanli's go to our file, and CmdStan's to its own."""
        size = os.fstat(self._console.fileno()).st_size
        with suppress(OSError):  # A run's folder can go at any moment.
            size += sum(file.stat().st_size for file in Path(self._folder).glob("*/*stdout*"))
        return size

    def clear_console(self) -> None:
        self._console.truncate(0)

    def kill(self) -> int:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.communicate()
        self.connection.close()
        self._console.close()
        shutil.rmtree(self._folder, ignore_errors=True)
        return self.process.returncode
