"""The parent's handle on a fit process: started on demand, kept alive, killed when overdue."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing import Pipe
from pathlib import Path

from qoicheck_core.definition import Definition, EngineName
from qoicheck_core.errors import DefinitionError, EngineUnavailable, Problem
from qoicheck_core.fitting.records import Tuning
from qoicheck_core.home import home
from qoicheck_core.payloads import Outcome
from qoicheck_core.records import Outline, Replicate
from qoicheck_worker import settings
from qoicheck_worker.messages import Reply, Request

VALIDATION_SECONDS = 60
COMPILATION_SECONDS = 1800
_TICK_SECONDS = 0.2
# What Python, the compiler and BLAS need to run. Credentials are not among them.
_INHERITED = ("PATH", "LD_LIBRARY_PATH", "CMDSTAN", "CXX", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
_ONE_THREAD = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")

Tick = Callable[[], None]


@dataclass(frozen=True)
class Job:
    """What a fit process needs for a check's replicates. `fetch` looks in the fit store."""

    definition: Definition
    engine: EngineName | None
    tuning: Tuning | None
    fetch: Callable[[str], bytes | None]


class Crashed(Exception):
    pass


class _Child:
    def __init__(self) -> None:
        memory = settings.fit_memory_bytes()
        self.folder = tempfile.mkdtemp(prefix="qoicheck-fit-")
        self.connection, theirs = Pipe()
        environment = {name: os.environ[name] for name in _INHERITED if name in os.environ}
        environment |= dict.fromkeys(_ONE_THREAD, "1") | {
            "HOME": str(Path.home()),
            "QOICHECK_HOME": str(home()),
            "TMPDIR": self.folder,
            "PYTHONUTF8": "1",
            "PYTHONPATH": os.pathsep.join(os.path.abspath(path) for path in sys.path),
        }
        arguments = [str(theirs.fileno()), str(memory), self.folder]
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-m", "qoicheck_worker.child", *arguments],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,  # A program's `print` goes here.
                pass_fds=[theirs.fileno()],
                cwd=self.folder,
                env=environment,
                start_new_session=True,
            )

    def kill(self) -> int:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.communicate()
        self.connection.close()
        shutil.rmtree(self.folder, ignore_errors=True)
        return self.process.returncode


class FitProcess:
    """For one thread at a time. A `tick` is called while waiting, and may raise to abandon."""

    def __init__(self) -> None:
        self._child: _Child | None = None
        self._loaded: tuple[Definition, EngineName | None] | None = None

    def start(self) -> _Child:
        """Calling it early lets the child's imports overlap other work."""
        if self._child and self._child.connection.poll():  # It died while idle.
            self.stop()
        self._child = self._child or _Child()
        return self._child

    def stop(self) -> int:
        child, self._child, self._loaded = self._child, None, None
        return child.kill() if child else 0

    def validate(self, definition: Definition, tick: Tick = lambda: None) -> Outline:
        request = Request(action="validate", definition=definition)
        try:
            [(reply, _)] = self._ask(request, VALIDATION_SECONDS, tick)
        except TimeoutError:
            message = f"Simulating and loading one data set took over {VALIDATION_SECONDS} s."
            raise DefinitionError(Problem(message=message)) from None
        except Crashed as crash:
            raise DefinitionError(Problem(message=f"{crash} It was trying one data set.")) from None
        assert reply.outline
        return reply.outline

    def fit(self, job: Job, number: int, tick: Tick) -> Outcome:
        """Whatever the model does is an outcome. Raises only if the check cannot run at all."""
        request = Request(action="fit", replicate=number, tuning=job.tuning)
        timeout = job.definition.sampler.timeout
        record, values = Replicate(replicate=number, status="failed"), b""
        for _ in range(2):  # A crash may come from outside, such as the kernel's want of memory.
            try:
                self._load(job, tick)
                for reply, frames in self._ask(request, timeout, tick, job.fetch):
                    record, values = reply.record or record, frames.pop("values", values)
                scores = frames.pop("scores")
                return Outcome(record, scores, values, reply.fit_key, reply.other_key, frames)
            except Crashed as crash:
                status, error = "failed", Problem(message=str(crash))
            except TimeoutError:
                message = f"The fit was stopped after {timeout:g} s."
                status, error = "timed_out", Problem(field="sampler.timeout", message=message)
                break
            except DefinitionError as refusal:
                status, error = "failed", refusal.problems[0]
                break
        return Outcome(record.changed(status=status, error=error), values=values)

    def _load(self, job: Job, tick: Tick) -> None:
        self.start()
        if self._loaded != (job.definition, job.engine):
            request = Request(action="load", definition=job.definition, engine=job.engine)
            self._loaded = None
            try:
                list(self._ask(request, COMPILATION_SECONDS, tick))
            except TimeoutError:
                raise EngineUnavailable(f"Compiling took over {COMPILATION_SECONDS} s.") from None
            self._loaded = job.definition, job.engine

    def _ask(
        self,
        request: Request,
        seconds: float,
        tick: Tick,
        fetch: Callable[[str], bytes | None] = lambda _: None,
    ) -> Iterator[tuple[Reply, dict[str, bytes]]]:
        connection = self.start().connection
        deadline = time.monotonic() + seconds
        tick()  # Before the child is busy, so that abandoning here does not cost its life.
        try:
            connection.send_bytes(request.model_dump_json().encode())
            while True:
                tick()
                if not connection.poll(_TICK_SECONDS):
                    if time.monotonic() > deadline:
                        raise TimeoutError
                    continue
                reply = Reply.model_validate_json(connection.recv_bytes())
                frames = {name: connection.recv_bytes() for name in reply.frames}
                if not reply.wants:
                    break
                connection.send_bytes(fetch(reply.wants) or b"")
                yield reply, frames
        except BaseException as error:
            code = self.stop()  # It is in the middle of something, and cannot be asked again.
            if isinstance(error, EOFError | OSError) and not isinstance(error, TimeoutError):
                cause = signal.strsignal(-code) if code < 0 else f"exit status {code}"
                raise Crashed(f"The fit process crashed ({cause}).") from None
            raise
        if reply.problems:
            raise DefinitionError(*reply.problems)
        if reply.unavailable:
            raise EngineUnavailable(reply.unavailable)
        yield reply, frames
