"""The parent's handle on a fit process: started on demand, kept alive, killed when overdue."""

import signal
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass

from qoicheck_core.base import limits
from qoicheck_core.base.errors import DefinitionError, EngineFault, EngineUnavailable, Problem
from qoicheck_core.definition.fields import Definition
from qoicheck_core.records.outline import Outline
from qoicheck_core.records.payloads import ReplicateOutput
from qoicheck_core.records.replicates import Replicate
from qoicheck_worker import confinement
from qoicheck_worker.child_handle import Child
from qoicheck_worker.messages import Reply, Request

_TICK_SECONDS = 0.2

type Tick = Callable[[], None]


@dataclass(frozen=True)
class Job:
    """What a fit process needs for a check's replicates. `fetch` looks in the fit store."""

    definition: Definition
    outline: Outline
    settings: str | None
    fetch: Callable[[str], bytes | None]


class Crashed(Exception):
    pass


class FitProcess:
    """A fit process, for one thread at a time. A `tick` is called in a wait, and may raise."""

    def __init__(self, *, compiles: bool = False) -> None:
        self._compiles = compiles
        self._child: Child | None = None
        self._loaded: tuple[Definition, Outline] | None = None

    def start(self) -> Child:
        """Starts the child if need be. Doing so early lets its imports overlap other work."""
        if self._child and self._child.connection.poll():  # It died while idle.
            self.stop()
        self._child = self._child or Child(compiles=self._compiles)
        return self._child

    def stop(self) -> int:
        child, self._child, self._loaded = self._child, None, None
        return child.kill() if child else 0

    def validate(self, definition: Definition, tick: Tick = lambda: None) -> Outline:
        self._renew_for_cmdstan()
        outline = self._answer(Request(action="validate", definition=definition), tick).outline
        assert outline
        return outline

    def starter(self, file: str, code: str, includes: dict[str, str], observed: str) -> str:
        request = Request(
            action="starter", file=file, code=code, includes=includes, observed=observed
        )
        return self._answer(request, lambda: None).text

    def _answer(self, request: Request, tick: Tick) -> Reply:
        try:
            [(reply, _)] = self._ask(request, limits.VALIDATION_SECONDS, tick)
        except TimeoutError:
            message = f"Trying the program on one data set took over {limits.VALIDATION_SECONDS} s."
            raise DefinitionError(Problem(message=message)) from None
        except Crashed as crash:
            raise DefinitionError(Problem(message=f"{crash} It was trying one data set.")) from None
        return reply

    def fit(self, job: Job, number: int, tick: Tick) -> ReplicateOutput:
        """Runs a replicate, whatever the model does. Raises only if the check cannot run."""
        request = Request(action="fit", replicate=number, settings=job.settings)
        timeout = job.definition.sampler.seconds
        record, values = Replicate(replicate=number, status="failed"), b""
        for _ in range(2):  # A crash may come from outside, such as the kernel's want of memory.
            try:
                self._load(job, tick)
                for reply, frames in self._ask(request, timeout, tick, job.fetch):
                    record, values = reply.record or record, frames.pop("values", values)
                scores = frames.pop("scores")
                return ReplicateOutput(
                    record, scores, values, reply.fit_key, reply.other_key, frames
                )
            except Crashed as crash:
                status, error = "failed", Problem(message=str(crash))
            except TimeoutError:
                message = f"The fit was stopped after {timeout:g} s."
                status, error = "timed_out", Problem(field="sampler.timeout", message=message)
                break
            except DefinitionError as refusal:
                status, error = "failed", refusal.problems[0]
                break
        return ReplicateOutput(record.changed(status=status, error=error), values=values)

    def confirm(self, job: Job, number: int, tick: Tick) -> None:
        """Witnesses a replicate's fit. Raises `EngineFault` if the witness disagrees."""
        request = Request(action="confirm", replicate=number, settings=job.settings)
        with suppress(Crashed, TimeoutError, DefinitionError):  # These say nothing against the fit.
            self._load(job, tick)
            list(self._ask(request, job.definition.sampler.seconds, tick, job.fetch))

    def _load(self, job: Job, tick: Tick) -> None:
        self.start()
        if self._loaded != (job.definition, job.outline):
            self._renew_for_cmdstan()
            request = Request(action="load", definition=job.definition, outline=job.outline)
            self._loaded = None
            seconds = max(job.definition.sampler.seconds, limits.VALIDATION_SECONDS)
            list(self._ask(request, seconds, tick))
            self._loaded = job.definition, job.outline

    def _renew_for_cmdstan(self) -> None:
        """Stops a child that started before CmdStan was installed, and so cannot reach it."""
        if self._child and self._child.cmdstan != confinement.cmdstan():
            self.stop()

    def _ask(
        self,
        request: Request,
        seconds: float,
        tick: Tick,
        fetch: Callable[[str], bytes | None] = lambda _: None,
    ) -> Iterator[tuple[Reply, dict[str, bytes]]]:
        child = self.start()
        connection, deadline = child.connection, time.monotonic() + seconds
        tick()  # Before the child is busy, so that abandoning here does not cost its life.
        try:
            child.clear_console()
            connection.send_bytes(request.model_dump_json().encode())
            while True:
                _await_reply(child, deadline, tick)
                reply = Reply.model_validate_json(connection.recv_bytes())
                frames = {name: connection.recv_bytes() for name in reply.frames}
                if reply.to_compile:
                    deadline += _compile(reply.to_compile, tick)
                    connection.send_bytes(b"")
                elif reply.wants:
                    connection.send_bytes(fetch(reply.wants) or b"")
                    yield reply, frames
                else:
                    break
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
        if reply.fault:
            raise EngineFault(reply.fault[0], may_be_rewrites=reply.fault[1])
        yield reply, frames


def _await_reply(child: Child, deadline: float, tick: Tick) -> None:
    tick()
    while not child.connection.poll(_TICK_SECONDS):
        tick()
        if time.monotonic() > deadline:
            raise TimeoutError
        if child.printed() > limits.PRINTED_BYTES:
            message = f"It printed over {limits.PRINTED_BYTES >> 20} MB. Remove its `print`."
            raise DefinitionError(Problem(field="model", message=message))


def _compile(code: str, tick: Tick) -> float:
    """Compiles in a process that may write but sees no data, and gives the seconds taken."""
    compiler, started = FitProcess(compiles=True), time.monotonic()
    try:
        list(compiler._ask(Request(action="compile", code=code), limits.COMPILATION_SECONDS, tick))
    except TimeoutError:
        raise EngineUnavailable(f"Compiling took over {limits.COMPILATION_SECONDS} s.") from None
    finally:
        compiler.stop()
    return time.monotonic() - started
