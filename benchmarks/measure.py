"""What a program costs, with every process that it starts."""

import os
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

_LOOK_EVERY_S = 0.05


class Cost(NamedTuple):
    wall: float
    cpu: float
    mebibytes: float
    cut_off: bool


class Failed(Exception):
    """Its text is the program's last line."""


def feargen(line):
    return [sys.executable, "-m", "feargen.cli", *line.split()]


def script(line):
    return [sys.executable, Path(__file__).resolve().with_name("whole_scripts.py"), *line.split()]


def measure(program, folder, limit=None):
    """Memory is the largest resident size of all processes at one time, so the libraries that
    they share count once for each. After `limit` seconds the program is cut off.
    """
    # An installed package has its bytecode, so nobody should be timed compiling it.
    environment = {n: v for n, v in os.environ.items() if n != "PYTHONDONTWRITEBYTECODE"}
    with tempfile.TemporaryFile() as log:
        began, used = time.perf_counter(), sum(os.times()[2:4])
        process = subprocess.Popen(
            program, cwd=folder, env=environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log
        )
        watch = _Watch(process.pid, began + (limit or float("inf")))
        watch.start()
        process.wait()
        wall = time.perf_counter() - began
        watch.over.set()
        watch.join()
        if process.returncode and not watch.cut_off:
            log.seek(0)
            lines = log.read().decode(errors="replace").strip().splitlines()
            raise Failed(lines[-1] if lines else f"exit code {process.returncode}")
    # Windows keeps no account of finished processes, so there the last look at each counts.
    cpu = max(sum(os.times()[2:4]) - used, sum(watch.cpu.values()))
    return Cost(wall, cpu, watch.peak / 2**20, watch.cut_off)


class _Watch(threading.Thread):
    def __init__(self, pid, deadline):
        super().__init__(daemon=True)
        self.first, self.deadline, self.over = psutil.Process(pid), deadline, threading.Event()
        self.cpu, self.peak, self.cut_off = {}, 0, False

    def run(self):
        while not self.over.wait(_LOOK_EVERY_S):
            with suppress(psutil.Error):
                self._look([self.first, *self.first.children(recursive=True)])

    def _look(self, family):
        self.cpu |= {member.pid: sum(member.cpu_times()[:2]) for member in family}
        self.peak = max(self.peak, sum(member.memory_info().rss for member in family))
        if time.perf_counter() > self.deadline:
            self.cut_off = True
            for member in reversed(family):
                member.kill()
