"""What a study asks of a participant, in the terms of an ethics application."""

from collections.abc import Mapping

from ..configs.protocol import Protocol
from ..configs.rig import Rig
from ..hardware.guard import ceiling_ma
from .checks import least_tests, trial_seconds
from .plan import Plan

# For the estimate of a session's length.
_SET_UP_RUN_S, _BREAK_S, _TEST_SHOCK_S, _ANSWER_S = 180, 60, 15, 3


def ethics_summary(
    protocol: Protocol, rig: Rig, plans: Mapping[str, Plan]
) -> list[tuple[str, str]]:
    limits, train, width = rig.limits, protocol.shock, rig.stimulator.pulse_width_us
    events, tests = f"{protocol.aversive}s", least_tests(protocol)
    rating_s = protocol.ratings.cross_s + protocol.timing.picture_s + _ANSWER_S

    def limit(value: float | None, unit: str) -> str:
        return f"{value:g} {unit}" if value else "not set"

    rows = []
    for label, plan in plans.items():
        planned, trials_s = plan.shocks, trial_seconds(protocol, plan)
        rest_s = len(plan.runs) * (_SET_UP_RUN_S if protocol.record.gaze else _BREAK_S)
        rest_s += (
            bool(planned) * tests * _TEST_SHOCK_S + sum(map(len, plan.ratings.values())) * rating_s
        )
        breaks = {phase.name: phase.break_s for phase in protocol.phases}
        rest_s += sum(breaks.get(run.phase, 0) for run in plan.runs if run.number > 1)
        total = f"about {(trials_s + rest_s) / 60:.0f} min in all"
        rows.append(("Duration", f"{label}{trials_s / 60:.0f} min of trials, {total}"))
        if protocol.aversive != "none":
            workup = f", plus at least {tests} in the work-up" * bool(planned)
            rows.append((f"Planned {events}", f"{label}{planned}{workup}"))
    if protocol.aversive == "none":
        return rows
    if protocol.aversive == "sound":
        sound = protocol.sound
        rows.append(
            ("One sound", f"{sound.duration_s:g} s of white noise at {sound.level_db:g} dB")
        )
    else:
        ceiling = ceiling_ma(limits, train, width)
        rows += [
            ("One shock", f"{train.pulses} pulses of {width} µs, {train.interval_ms:g} ms apart"),
            ("Highest current", limit(ceiling, "mA")),
            ("Highest charge", limit(ceiling * train.pulses * width / 1000, "µC a shock")),
            ("Largest rise", limit(limits.max_step_ma, "mA, each agreed to by the participant")),
        ]
    rows.append(("Worst case", limit(limits.max_shocks, f"{events} a session, work-up included")))
    return [*rows, ("Shortest interval", limit(limits.min_interval_s, "s"))]
