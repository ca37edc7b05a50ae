"""Programs that misbehave end in a clear error, and reach nothing of the machine."""

import os
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from qoicheck_core.base.errors import DefinitionError
from qoicheck_worker import confinement, landlock
from qoicheck_worker.process import Job
from support import servers
from support.checks import NORMAL_MEAN, define, outline_of

# One program, so that CmdStan compiles once. The data choose what goes wrong.
UNRULY = NORMAL_MEAN | {
    "model": """
    data { int N; vector[N] y; int fault; }
    transformed data {
      real s = 0;
      while (fault == 1 && s < 1) s = sin(s + y[1]) / 2;
      while (fault == 2 && s < 1) print(rep_vector(s + pi(), 1000));
      if (fault == 3) { matrix[50000, 50000] m = rep_matrix(y[1], 50000, 50000); s = sum(m); }
    }
    parameters { real mu; }
    model { mu ~ normal(s, 1); y ~ normal(mu, 2); }"""
}


def fit(process, engine, fault, timeout=100):
    definition = define(UNRULY, data=f"N = 20\nfault = {fault}", sampler={"timeout": timeout})
    return process.fit(
        Job(definition, outline_of(definition, engine), None, lambda _: None), 1, lambda: None
    ).record


@pytest.mark.parametrize(
    ("fault", "timeout", "message"),
    [(1, 1, "stopped after 1 s"), (2, 100, "Remove its `print`"), (3, 100, "more memory")],
)
def test_a_loop_a_flood_and_a_huge_matrix_are_errors(process, engine, fault, timeout, message):
    assert message in fit(process, engine, fault, timeout).error.message
    assert fit(process, engine, 0).status == "ranked"


def test_a_crash_of_cmdstan_is_named(process, cmdstan):
    def crash_each():
        for sampler in child.children():
            if sampler.cpu_times().user > 0.1:
                sampler.send_signal(signal.SIGSEGV)
        return fitting.done()

    child = psutil.Process(process.start().process.pid)
    with ThreadPoolExecutor() as threads:
        fitting = threads.submit(fit, process, "cmdstan", 1)
        servers.until(crash_each, ignoring=[psutil.Error])
    assert fitting.result().error.message == "CmdStan crashed (Segmentation fault)."


def test_a_killed_worker_takes_an_endless_sampler_with_it(engine, tmp_path):
    endless = define(UNRULY, data="N = 20\nfault = 1")
    script = f"""
from qoicheck_core.definition.fields import Definition
from qoicheck_worker.process import FitProcess, Job
from qoicheck_core.records.outline import Outline
endless = Definition.model_validate_json({endless.model_dump_json()!r})
outline = Outline.model_validate_json({outline_of(endless, engine).model_dump_json()!r})
FitProcess().fit(Job(endless, outline, None, lambda _: print(flush=True)), 1, lambda: None)"""
    with servers.running([sys.executable, "-c", script], stdout=subprocess.PIPE) as worker:
        worker.stdout.readline()
        watched = psutil.Process(worker.pid)
        servers.until(lambda: sum(c.cpu_times().user for c in watched.children(True)) > 2)
        children = watched.children(recursive=True)
        worker.kill()
    servers.until(lambda: servers.all_ended(children), 10)


@pytest.mark.parametrize("engine_name", ["stanli", "cmdstan"])
@pytest.mark.parametrize("form", ["#include {}", '#include "{}"', "#include <../../..{}>"])
def test_an_include_reads_no_file(process, tmp_path, engine_name, form):
    (file := tmp_path / "private.stan").write_text("a private line")
    edit = {"data {": f"{form.format(file)}\ndata {{"}
    with pytest.raises(DefinitionError, match="`includes` has no text") as error:
        process.validate(define(edit=edit, sampler={"engine": engine_name}))
    assert "a private line" not in str(error.value.problems)


@pytest.mark.skipif(landlock.version() < 6, reason="It needs Landlock 6, of Linux 6.12.")
@pytest.mark.parametrize("compiles", [False, True])
def test_a_confined_process_has_its_folder_and_little_else(cmdstan, home, tmp_path, compiles):
    (folder := tmp_path / "own").mkdir()
    for file in (tmp_path / "private", home / "private"):
        file.touch()
    with socket.create_server(("127.0.0.1", 0)) as listener:
        attempts = {
            "open('scratch', 'w')": True,
            f"open('{home}/programs/scratch', 'w')": compiles,
            f"open('{tmp_path}/private')": False,
            f"open('{home}/private')": False,
            f"open('{tmp_path}/new', 'w')": False,
            f"open('{confinement.__file__}', 'a')": False,
            "open(f'/proc/{os.getppid()}/environ')": False,
            "os.kill(os.getppid(), 0)": False,
            f"socket.create_connection({listener.getsockname()})": False,
        }
        script = f"""
import os, socket
from qoicheck_worker.confinement import confine
confine(os.getcwd(), compiles={compiles})
for attempt in {list(attempts)}:
    try:
        eval(attempt)
        print(attempt)
    except PermissionError:
        pass"""
        options = {"cwd": folder, "env": confinement.environment(os.fspath(folder)), "text": True}
        allowed = subprocess.check_output([sys.executable, "-c", script], **options)
    assert allowed.splitlines() == [attempt for attempt, works in attempts.items() if works]
