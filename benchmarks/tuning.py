"""How often the tuning tests call null data tuned. About a minute."""

import numpy as np
from threadpoolctl import threadpool_limits

from feargen.analysis.tuning.curves import Axis
from feargen.analysis.tuning.permutation import group_p, individual_p

CIRCLE = Axis()
AXES = {
    "circle": CIRCLE,
    "one-sided line": Axis(tuple(range(-5, 1)), circular=False),
    "two-sided line": Axis(tuple(range(-5, 6)), circular=False),
    "line, CS+ guessed": Axis(tuple(range(-5, 1)), circular=False, guessed=True),
}
GROUPS, PEOPLE = 3000, 30
random = np.random.default_rng(0)


def null_data(kind, axis, people):
    shape = (GROUPS, people, len(axis.x))
    if kind == "skewed noise":  # Like skin conductance: half of the values are zero.
        return random.exponential(size=shape) * (random.random(shape) < 0.5)
    noise = random.normal(size=shape)
    if kind == "with gaps":
        return np.where(random.random(shape) < 0.1, np.nan, noise)
    angles = np.radians(axis.x if axis.circular else axis.x * 180 / np.ptp(axis.x))
    liking = np.cos(angles - random.uniform(0, 2 * np.pi, (GROUPS, people, 1)))
    return noise + (kind == "own preferences") * 1.5 * liking


def null_rates():
    kinds = ("white noise", "own preferences", "skewed noise", "with gaps")
    error = 196 * np.sqrt(0.05 * 0.95 / GROUPS)
    print(f"Percent called tuned, of {GROUPS} groups of {PEOPLE} (target: 5 ± {error:.1f})")
    print(f"{'':22}", *(f"{kind:>16}" for kind in kinds))
    for name, axis in AXES.items():
        curve, rates = [axis.main_curve if axis.guessed else "gaussian"], []
        for kind in kinds:
            groups = enumerate(null_data(kind, axis, PEOPLE))
            rates.append(np.mean([group_p(y, axis, curve, 999, i) < 0.05 for i, y in groups]))
        print(f"{name:22}", *(f"{100 * rate:16.1f}" for rate in rates))
    rates = []
    for kind in kinds[:3]:
        people = [(np.arange(8), y) for y in null_data(kind, CIRCLE, 1)[:, 0]]
        rates.append(np.mean(individual_p(people, CIRCLE, ["von_mises"]) < 0.05))
    print(f"{'one person, no target':22}", *(f"{100 * rate:16.1f}" for rate in rates))


if __name__ == "__main__":
    with threadpool_limits(1):
        null_rates()
