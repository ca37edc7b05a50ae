"""The fit process: the only place where users' Stan code and expressions run."""

import gc
import os
import shutil
import signal
import sys
import threading
import traceback
from collections.abc import Mapping
from contextlib import suppress
from multiprocessing.connection import Connection

from qoicheck_core.base import limits
from qoicheck_core.base.errors import DefinitionError, EngineFault, EngineUnavailable, Problem
from qoicheck_core.checks.registry import KINDS, validate
from qoicheck_core.model.starter.template import starter
from qoicheck_core.records.payloads import ReplicateOutput
from qoicheck_core.stan import compiling
from qoicheck_worker.confinement import confine
from qoicheck_worker.messages import Reply, Request


def serve(parent: Connection) -> None:
    has_values = False  # Whether the parent has this replicate's.

    def send(reply: Reply, frames: Mapping[str, bytes]) -> None:
        header = reply.changed(frames=tuple(frames)).model_dump_json().encode()
        for frame in (header, *frames.values()):
            parent.send_bytes(frame)

    def fetch(key: str, so_far: ReplicateOutput) -> bytes | None:
        nonlocal has_values
        send(
            Reply(wants=key, record=so_far.record), {} if has_values else {"values": so_far.values}
        )
        has_values = True
        return parent.recv_bytes() or None

    def have_compiled(code: str) -> None:
        send(Reply(to_compile=code), {})
        parent.recv_bytes()

    compiling.compiler = have_compiled
    while True:
        request = Request.model_validate_json(parent.recv_bytes())
        reply, has_values = Reply(), False
        frames: dict[str, bytes] = {}
        try:
            if request.action == "validate" and request.definition:
                reply = Reply(outline=validate(request.definition))
            elif request.action == "load" and request.definition and request.outline:
                runner = KINDS[request.outline.kind].open(request.definition, request.outline)
            elif request.action == "confirm":
                runner.confirm(request.replicate, request.settings, fetch)
            elif request.action == "starter":
                text = starter(request.file, request.code, request.includes, request.observed)
                reply = Reply(text=text)
            elif request.action == "compile":
                compiling.compile_here(request.code)
            else:
                done = runner.run(request.replicate, request.settings, fetch)
                reply = Reply(record=done.record, fit_key=done.fit_key, other_key=done.other_key)
                frames = {"scores": done.scores, **done.new_fits}
                frames |= {} if has_values else {"values": done.values}
        except DefinitionError as error:
            reply = Reply(problems=error.problems)
        except EngineUnavailable as error:
            reply = Reply(unavailable=str(error))
        except EngineFault as fault:
            reply = Reply(fault=(str(fault), fault.may_be_rewrites))
        except MemoryError:
            reply = Reply(problems=(Problem(message=limits.OUT_OF_MEMORY),))
        except Exception as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            message = f"Unexpected {type(error).__name__} in {place.name}: {str(error)[:500]}"
            reply = Reply(problems=(Problem(message=message),))
        send(reply, frames)


def _die_with_parent(folder: str) -> None:
    """Kills the process group when the parent ends, which closes our input.

    Unlike a parent-death signal, it also ends the compiler and CmdStan, and works off Linux.
    """
    os.read(0, 1)
    shutil.rmtree(folder, ignore_errors=True)
    os.killpg(0, signal.SIGKILL)


def main(socket: int, folder: str, *, compiles: bool) -> None:
    confine(folder, compiles=compiles)
    gc.freeze()  # The imported modules stay, so collections need not look at them.
    threading.Thread(target=_die_with_parent, args=(folder,)).start()
    sys.setrecursionlimit(50 * max(limits.NESTING, 200))
    os.set_inheritable(socket, False)
    os.dup2(1, 2)  # A broken installation has spoken by now, and users' programs may not.
    with suppress(EOFError, ConnectionError):
        serve(Connection(socket))


if __name__ == "__main__":
    try:
        main(int(sys.argv[1]), sys.argv[2], compiles=sys.argv[3:] == ["compile"])
    except BaseException:
        traceback.print_exc()
        os._exit(1)
