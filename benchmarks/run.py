"""Times every command and the Python API beside the peers, each in a fresh process.

Each job has a small input and one ten times as large. Times include start-up. The peers' scripts
(whole_scripts.py) only read and compute, while a command also writes its tables and report.
"""

import argparse
import importlib.util
import os
import platform
import random
import shutil
import sys
import tempfile
import time
from functools import cache, partial
from pathlib import Path

import inputs
import kernels
from cases import cases, uncovered
from measure import Failed, feargen, measure, script

SCALES = {"small": 1, "large": 10}
# A peer is cut off when it has taken this long, or this many times as long as feargen.
PATIENCE_S, PATIENCE_TIMES = 15, 3
COLUMNS = "Job", "Input", "Program", "Wall s", "CPU s", "MiB", "Peer ÷ feargen"


class Bench:
    """The cases of one scale, which share a folder and their peers' results."""

    def __init__(self, folder, scale, seed, warm):
        self.folder, self.warm, self.done, self.peers = folder, warm, set(), {}
        self.write = cache(lambda files: files(folder, scale, seed))

    def rows(self, case):
        job = case.name, case.size
        try:
            if case.files:
                self.write(case.files)
            if case.after and case.after not in self.done:
                self._run(case.after)
            if self.warm and case.warm:
                self._run(case.line)
            own = self._run(case.line)
        except inputs.Absent as reason:
            yield *job, "feargen", "", "", "", f"skipped: {reason}"
            return
        yield *job, "feargen", *_cells(own), ""
        for peer in case.peers:
            yield "", "", peer.name, *self._beside(peer, own)

    def _run(self, line):
        shutil.rmtree(self.folder / "out", ignore_errors=True)
        cost = measure(script(line) if line.startswith("api_") else feargen(line), self.folder)
        self.done.add(line)
        return cost

    def _beside(self, peer, own):
        if absent := [name for name in peer.modules if not importlib.util.find_spec(name)]:
            return "", "", "", f"skipped: {absent[0]} is not installed"
        if peer not in self.peers:
            run = partial(measure, script(peer.script), self.folder)
            limit = max(PATIENCE_S, PATIENCE_TIMES * own.wall)
            try:
                if self.warm:
                    run(limit)
                self.peers[peer] = run(limit)
            except Failed as error:
                return "", "", "", f"failed: {error}"
        cost = self.peers[peer]
        ratio = cost.wall / own.wall
        return *_cells(cost), f"{'>' * cost.cut_off}{ratio:.{1 if ratio >= 1 else 2}f}×"


def _cells(cost):
    figures = f"{cost.wall:.2f}", f"{cost.cpu:.2f}", f"{cost.mebibytes:,.0f}"
    return [">" * cost.cut_off + figure for figure in figures]


def _print_row(*cells):
    print("|", " | ".join(cell.replace("|", "/") for cell in cells), "|", flush=True)


def _print_head(columns):
    print()
    _print_row(*columns)
    _print_row(*["---"] * len(columns))


def time_programs(wanted, scales, seed):
    """Returns how many of feargen's own programs failed."""
    failures, seen = 0, set()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        benches = [Bench(Path(scratch, str(s)), s, seed, s == scales[0]) for s in scales]
        for bench in benches:
            bench.folder.mkdir()
        for sizes in zip(*(cases(scale, seed) for scale in scales), strict=True):
            for bench, case in zip(benches, sizes, strict=True):
                if case[:3] in seen or not wanted(case.name):
                    continue
                if not seen:
                    _print_head(COLUMNS)
                seen.add(case[:3])
                try:
                    for row in bench.rows(case):
                        _print_row(*row)
                except Failed as error:
                    failures += 1
                    _print_row(case.name, case.size, "feargen", "", "", "", f"FAILED: {error}")
    return failures


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", metavar="A,B", help="jobs that begin like this, or 'kernels'")
    parser.add_argument("--size", choices=SCALES, help="else both")
    parser.add_argument("--seed", type=int, default=random.randrange(10_000), help="else a new one")
    options = parser.parse_args()
    if missing := uncovered():
        sys.exit(f"No case in cases.py times {', '.join(missing)}.")
    starts = tuple(start.strip() for start in (options.only or "").split(","))
    names = [*(case.name for case in cases(1, 0)), "kernels"]
    if unknown := [start for start in starts if not any(n.startswith(start) for n in names)]:
        parser.error(f"no job begins with '{unknown[0]}'; there are: {'; '.join(names)}")

    sys.stdout.reconfigure(encoding="utf-8")
    began = time.perf_counter()
    print(f"Seed {options.seed}; {os.cpu_count()} cores; {platform.system()} {platform.machine()}.")
    scales = [SCALES[options.size]] if options.size else list(SCALES.values())
    failures = time_programs(lambda name: name.startswith(starts), scales, options.seed)
    if "kernels".startswith(starts):
        _print_head(kernels.COLUMNS)
        for row in kernels.rows(options.seed):
            _print_row(*row)
    print(f"\nThis took {(time.perf_counter() - began) / 60:.1f} minutes.")
    sys.exit(bool(failures))


if __name__ == "__main__":
    main()
