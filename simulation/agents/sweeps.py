"""Runs agents over the values of one parameter, in parallel."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ...analysis.errors.metrics import Sample, learning_curve, measure
from ...analysis.errors.regression import regress
from ...analysis.parallel import Progress
from ...analysis.statistics import mean_of_present
from ...analysis.store import CACHE, Tables, map_cached
from ...configs.agents import MODELS, Agent
from ...configs.artifacts import Errors, Task
from ...configs.errors import InputError, suggest
from .playing import Condition
from .tasks import lengthened

LAST_TRIALS = 100
_MOST_KEPT = 5_000_000
# Starting other processes takes as long as playing this many trials.
_WORTH_PROCESSES = 3_000_000


@dataclass(frozen=True)
class Line:
    """One model on one task, at each value of a parameter."""

    task_name: str
    task: Task
    label: str
    model: str
    parameter: str = ""
    values: Sequence[float] = (np.nan,)
    fixed: dict[str, Any] = field(default_factory=dict)

    def conditions(self) -> list[Condition]:
        conditions = []
        for value in self.values:
            swept = {self.parameter: value} if self.parameter else {}
            name = self.label + f" {self.parameter}={value:g}" * bool(swept)
            conditions.append(
                Condition(name, Agent.of(self.model, **self.fixed | swept), self.task)
            )
        return conditions


def own_lines(
    name: str, task: Task, models: str, sweep: str | None, fixed: Sequence[str], short: bool
) -> list[Line]:
    """From the command's options. `short` keeps the blocks as long as people get them."""
    lines = []
    for model in chosen(models, MODELS, "model"):
        settings = dict(_assignment(text, model) for text in fixed)
        played = task if short else lengthened(task, model)
        line = Line(name, played, MODELS[model], model, fixed=settings)
        if sweep:
            parameter, typed = _assignment(sweep, model)
            agents = [Agent.of(model, **{parameter: value.strip()}) for value in typed.split(",")]
            values = sorted({getattr(agent, parameter) for agent in agents})
            line = replace(line, parameter=parameter, values=values)
        lines.append(line)
    return lines


def chosen(typed: str, known: Collection[str], kind: str) -> list[str]:
    names = list(dict.fromkeys(name.strip().lower().replace("-", "_") for name in typed.split(",")))
    for name in names:
        if name not in known:
            raise InputError(f"unknown {kind} '{name}'", suggest(name, known))
    return names


def _assignment(text: str, model: str) -> tuple[str, str]:
    name, _, value = text.partition("=")
    if not value or "," in name:
        raise InputError(
            f"'{text}' does not give one parameter a value", "Write it like distortion=0.5."
        )
    return chosen(name, Agent.of(model).parameters, f"{MODELS[model]} parameter")[0], value.strip()


class Outcome(NamedTuple):
    """Each table begins with sweep, task, model, parameter and value."""

    agents: pd.DataFrame
    regression: pd.DataFrame
    curves: pd.DataFrame
    trials: pd.DataFrame


def run_sweeps(
    sweeps: dict[str, list[Line]],
    count: int,
    seed: int,
    out: Path,
    jobs: int | None,
    progress: Progress,
    keep_trials: bool = False,
) -> Outcome:
    labels, conditions = [], []
    for name, lines in sweeps.items():
        for line in lines:
            conditions += line.conditions()
            own = (name, line.task_name, line.label, line.parameter or None)
            labels += [(*own, value) for value in line.values]
    trials = count * sum(block.trials for own in conditions for block in own.task.blocks)
    if keep_trials and trials > _MOST_KEPT:
        cause = f"trials.tsv would have {trials:,} rows, and at most {_MOST_KEPT:,} are written"
        raise InputError(cause, "Lower --agents, or sweep fewer values.")
    jobs = jobs or (None if trials > _WORTH_PROCESSES else 1)
    work = partial(_run, count, seed, keep_trials)
    keys = [[count, seed, keep_trials, repr(condition)] for condition in conditions]
    cache = out / CACHE / "agents"
    played = map_cached(work, conditions, keys, cache, jobs, progress, "Playing conditions")
    outcomes = [Outcome(**tables) for tables in played]
    names = ["sweep", "task", "model", "parameter", "value"]
    tables = []
    for parts in zip(*outcomes, strict=True):
        front = pd.DataFrame(labels, columns=names)
        front = front.iloc[np.repeat(front.index, [len(part) for part in parts])]
        joined = pd.concat([part for part in parts if len(part)] or parts, ignore_index=True)
        tables.append(pd.concat([front.reset_index(drop=True), joined], axis=1))
    return Outcome(*tables)


def _run(count: int, seed: int, keep_trials: bool, condition: Condition) -> Tables:
    sample, about = condition.run(count, seed)
    task, regression = sample.task, pd.DataFrame()
    metrics = measure(sample, Errors(last_trials=LAST_TRIALS))
    metrics = metrics.drop(columns=["sample", "included", "reason", "group"]).join(about)
    if task.kind == "context":
        regression = regress(task, {"all": sample.errors.sum(0)}, seed, thorough=False)
        regression = regression.drop(columns=["group", "loo_without"]).rename(
            columns={"model": "fit"}
        )
    curve = [mean_of_present(learning_curve(sample, block)) for block in range(len(task.blocks))]
    curves = pd.DataFrame({"accuracy": np.concatenate(curve)})
    curves.insert(0, "trial", curves.index + 1)
    trials = _trials(sample) if keep_trials else pd.DataFrame()
    return Outcome(metrics, regression, curves, trials)._asdict()


def _trials(sample: Sample) -> pd.DataFrame:
    """As `feargen errors` reads people's."""
    task = sample.task
    artifacts = pd.DataFrame(
        [s.features | {"correct_action": "|".join(s.best)} for s in task.stimuli]
    )
    played = {
        "sample": sample.name,
        "subject": sample.player + 1,
        "trial": np.arange(len(sample.player)) - np.searchsorted(sample.player, sample.player) + 1,
        "block": sample.block + 1,
        "stimulus": sample.stimulus + 1,
        "action": np.array(task.actions)[sample.action],
        "correct": sample.correct.astype(int),
    }
    looks = artifacts.iloc[sample.stimulus].reset_index(drop=True)
    return pd.DataFrame(played).join(looks.rename(columns={n: f"feature_{n}" for n in played}))
