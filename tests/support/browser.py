"""Headless Chromium: the one on PATH, or else Debian's, or else Playwright's own."""

import os
import shutil
import subprocess
import sys
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

_QUIET = "background-networking", "component-update", "sync", "quic", "gpu"


def _installed():
    return next(
        filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
    )


@contextmanager
def chromium():
    if not _installed() and shutil.which("apt-get") and os.geteuid() == 0:
        for step in (["update"], ["install", "--yes", "--no-install-recommends", "chromium"]):
            environment = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
            subprocess.run(["apt-get", "-qq", *step], env=environment, check=False)
    if not _installed():
        subprocess.run([sys.executable, "-m", "playwright", "install", "chromium"], check=True)
    with sync_playwright() as playwright:
        flags = [f"--disable-{feature}" for feature in _QUIET]
        browser = playwright.chromium.launch(executable_path=_installed(), args=flags)
        yield browser
        browser.close()
