"""The sweeps behind the model signatures of Pettine et al. (2022)."""

from itertools import product
from typing import Any

from ...configs.agents import MODELS
from ...configs.artifacts import published_task
from .lines import Line, chosen
from .tasks import basic_task, lengthened, with_orange_star

_STATE_MODELS = ("prodatt", "exdatt")
_DISTORTIONS = (0, 0.1, 0.2, 0.4, 0.6, 0.8, 1)
_CONTEXT_LIMITS = {
    "prodatt": (46, 55, 65, 80, 120, 150, 180, 230, 300),
    "exdatt": (345, 540, 570, 600, 850, 880, 910, 1200, 1500),
}
_CONFUSION_BETAS = (0, 2, 4, 6, 10, 16, 32, 64)
_WEIGHT_SCALES = (0.01, 0.1, 0.2, 0.3, 0.4, 1, 2, 3)
UNWEIGHTED = "ProDAtt, unweighted"


def published_sweeps(only: str | None = None) -> dict[str, list[Line]]:
    sweeps = _all_sweeps()
    return {name: sweeps[name] for name in chosen(only, sweeps, "sweep")} if only else sweeps


def _all_sweeps() -> dict[str, list[Line]]:
    tasks = {name: published_task(name) for name in ("artifacts-2", "artifacts-3")}
    tasks["artifacts-1"] = with_orange_star()

    def line(task: str, model: str, *sweep: Any, label: str = "", **fixed: Any) -> Line:
        played = lengthened(tasks[task], model)
        return Line(task, played, label or MODELS[model], model, *sweep, fixed=fixed)

    confusion = ("confusion_beta", _CONFUSION_BETAS)
    control = {"label": UNWEIGHTED, "weighted_confusion": False}
    return {
        "basic": [
            Line(f"{count} artifacts, reward {reward:g}", basic_task(count, reward), label, model)
            for reward, count, (model, label) in product((1, 0.8), (2, 4), MODELS.items())
        ],
        "distortion": [line("artifacts-1", m, "distortion", _DISTORTIONS) for m in _STATE_MODELS],
        "context": [
            line(task, model, "context_limit", _CONTEXT_LIMITS[model])
            for task, model in product(("artifacts-2", "artifacts-3"), _STATE_MODELS)
        ],
        "confusion": [
            *(line("artifacts-3", model, *confusion, confusion=0.3) for model in _STATE_MODELS),
            line("artifacts-3", "prodatt", *confusion, confusion=0.3, **control),
        ],
        "network": [
            line(task, "network", "weight_scale", _WEIGHT_SCALES)
            for task in ("artifacts-2", "artifacts-3")
        ],
    }
