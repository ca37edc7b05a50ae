"""The `qoicheck` command's entry point, which sets up the process before anything is imported."""

import atexit
import gc
import os

lazy from qoicheck.cli import app


def main() -> None:
    # The fit processes take a core each, and nothing in this one gains from more threads.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # By default, collecting garbage takes a fifth of the time of importing, and more at exit.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    app(prog_name="qoicheck")


if __name__ == "__main__":
    main()
