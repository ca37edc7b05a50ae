import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from qoicheck_core.base.errors import DefinitionError
from qoicheck_worker.pool import Pool
from qoicheck_worker.process import Job
from support import servers
from support.checks import Run, define, outline_of

SLOW = {"sampler": {"warmup": 100_000, "chains": 16}, "data": "N = 100000"}


def fit(process, definition, number=1, engine="stanli"):
    return process.fit(
        Job(definition, outline_of(definition, engine), None, lambda _: None), number, lambda: None
    )


def test_it_inherits_no_credentials_and_starts_in_an_empty_folder(process, monkeypatch):
    monkeypatch.setenv("QOICHECK_DATABASE_URL", "postgresql://user:secret@db/lab")
    monkeypatch.setenv("QOICHECK_TOKEN", "secret")
    process.validate(define())
    child = psutil.Process(process.start().process.pid)
    assert "secret" not in str(child.environ())
    folder = Path(child.cwd())
    assert list(folder.iterdir()) == []
    process.stop()
    assert not folder.exists()


def test_a_programs_print_does_not_disturb_the_outcome(process):
    printing = define(edit={"mu ~ normal": 'print("mu is ", mu); mu ~ normal'})
    assert fit(process, printing).scores == Run(define(replicates=1)).outputs[0].scores


def test_a_crash_is_tried_once_more_and_then_recorded_with_the_data(process):
    finished, killed = threading.Event(), []

    def kill_each_child():
        while not finished.wait(0.05):
            if process._loaded and (pid := process._child.process.pid) not in killed:
                finished.wait(1)
                killed.append(pid)
                os.kill(pid, signal.SIGKILL)

    with ThreadPoolExecutor() as threads:
        threads.submit(kill_each_child)
        outcome = fit(process, define(**SLOW))
        finished.set()
    assert (outcome.record.status, len(killed)) == ("failed", 2)
    assert "crashed" in outcome.record.error.message
    assert outcome.values
    assert fit(process, define()).record.status == "ranked"


def test_a_fit_that_times_out_is_ended(process):
    child = psutil.Process(process.start().process.pid)
    slow = define(**SLOW | {"sampler": SLOW["sampler"] | {"timeout": 0.5}})
    assert fit(process, slow).record.status == "timed_out"
    assert servers.all_ended([child])


def test_memory_past_the_limit_is_an_error_at_its_line(process, monkeypatch):
    monkeypatch.setenv("QOICHECK_MAX_FIT_MEMORY_GB", "1")
    with pytest.raises(DefinitionError, match=r"data, line 2.*more memory"):
        process.validate(define(data="N = 20\nbig = exp(1:1e8)"))


def test_the_deepest_nesting_that_is_allowed_runs(process):
    chain = "\n".join(f"a{i + 1} = a{i} + 1" for i in range(190))
    nested = "a0 = " + "abs(" * 195 + "mu" + ")" * 195
    grids, quantities = {"g": {"set": "mu = 1"}}, {"q": "g.a190 + a190"}
    deep = define(data=f"N = 20\n{nested}\n{chain}", grids=grids, quantities=quantities)
    assert fit(process, deep, 5).record.status == "ranked"


def test_two_checks_on_one_uncompiled_program_compile_it_once(cmdstan, tmp_path, monkeypatch):
    monkeypatch.setenv("QOICHECK_HOME", str(tmp_path))
    makes, finished = set(), threading.Event()

    def watch():
        while not finished.wait(0.2):
            for child in psutil.Process().children(recursive=True):
                with suppress(psutil.Error):
                    if child.name() == "make" and "python" in child.parent().name():
                        makes.add(child.ppid())

    def check(_):
        with pool.borrow() as process:
            return fit(process, define(), engine="cmdstan")

    with Pool(2).running() as pool, ThreadPoolExecutor() as threads:
        threads.submit(watch)
        try:
            first, second = threads.map(check, range(2))
        finally:
            finished.set()
        alone = check(None)
    assert len(makes) == 1
    assert first.record.status == "ranked"
    assert first.scores == second.scores == alone.scores
