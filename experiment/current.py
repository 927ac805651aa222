"""A session's current: the work-up's test shocks, lowering it, and building it up again."""

import math
from collections.abc import Callable, Sequence
from functools import partial

from ..configs.errors import Aborted
from ..hardware.guard import Guard, tenths
from ..hardware.scene import Choices
from ..records.journal import Record, of_kind
from . import aversive
from .sitting import Sitting, numbered
from .stage import Paused
from .workup import Answer, Probe, bearable_step, highest_tolerated, least_tests, next_step

Step = Callable[[Sequence[Answer], float, float], Probe | float]
_LONG_BREAK_S = 1800.0
"""After so long without a trial the electrode may have moved, so the current is built up again."""
_ACTIVITY = ("onset", "rating", "judgement", "shock")
_NO_SPARE_SHOCKS = (
    "limits.max_shocks leaves too few shocks to build the current up. To go on, raise it "
    "within your approval, or resume, pause with P and lower the current with L"
)


class Current:
    def __init__(self, sitting: Sitting, guard: Guard) -> None:
        self._sitting, self._guard, self._journal = sitting, guard, sitting.journal
        self._settings = sitting.protocol.workup

    @property
    def present_ma(self) -> float:
        """The working current or, until that is found, the highest that has been accepted."""
        found = self._since("working_current", "workup_restarted")
        return min(found[-1]["current_ma"] if found else self._guard.accepted_ma, self._ceiling_ma)

    @property
    def can_repeat_workup(self) -> bool:
        return self._spare >= least_tests(self._sitting.protocol) + self._steps_to(self.present_ma)

    def settle(self) -> float:
        """Runs whatever work-up is still needed, and returns the working current."""
        self._forget_what_is_in_doubt()
        if not self._since("working_current", "workup_restarted"):
            self._work_up(partial(next_step, self._settings), may_end_early=True)
        if (current := self.present_ma) > self._guard.accepted_ma:
            if self._spare < self._steps_to(current, self._guard.accepted_ma):
                raise Aborted(_NO_SPARE_SHOCKS)
            # Only what has been borne since the last setback counts.
            setbacks = self._journal.find("current_capped", current_ma=0)
            retreat = current * self._settings.factor_step
            self._work_up(partial(bearable_step, f"again-{len(setbacks)}", current, retreat), False)
        return self.present_ma

    def pause_if_overdue(self) -> None:
        """For the last moment before shocks, since any wait after `settle` can grow long."""
        if self._guard.accepted_ma and self._long_break_since_last_shock():
            raise Paused(
                f"after over {_LONG_BREAK_S / 60:.0f} minutes without a trial, "
                "the current has to be built up again"
            )

    def lower(self, current_ma: float, by: str) -> None:
        """For the rest of the session."""
        self._journal.append("lowered", sync=True, current_ma=current_ma, by=by)
        self._guard.cap(current_ma)

    def restart_workup(self) -> None:
        self._guard.cap(0.0)
        self._journal.append("workup_restarted", sync=True)

    @property
    def _ceiling_ma(self) -> float:
        lowered = [record["current_ma"] for record in self._journal.find("lowered")]
        return min([self._guard.ceiling_ma, *lowered])

    @property
    def _spare(self) -> int:
        return self._guard.remaining - self._sitting.shocks_left()

    @property
    def _next_name(self) -> str:
        return f"workup-{len(self._journal.find('judgement')) + 1}"

    def _steps_to(self, current_ma: float, from_ma: float = 0.0) -> int:
        step_ma = self._sitting.rig.limits.max_step_ma or math.inf
        start_ma = from_ma or min(self._settings.start_ma, step_ma)
        return (not from_ma) + max(0, math.ceil((current_ma - start_ma) / step_ma - 1e-9))

    def _since(self, kind: str, mark: str, **fields: float) -> list[Record]:
        """The records of this kind after the last of the kind `mark`."""
        records, marks = self._journal.records, self._journal.find(mark, **fields)
        return of_kind(records[records.index(marks[-1]) if marks else 0 :], kind)

    def _forget_what_is_in_doubt(self) -> None:
        """Nothing builds on a shock that was never judged, not seen to flow, or long ago."""
        guard, journal = self._guard, self._journal
        if self._next_name in guard.spent:
            judged = self._since("judgement", "current_capped", current_ma=0)
            known = [Probe(*r["probe"]).current_ma for r in judged if r["value"] is not None]
            guard.cap(max(known, default=0.0))
            journal.append("judgement", probe=Probe("unjudged", "painful", 0.0), value=None)
        if guard.accepted_ma and (self._long_break_since_last_shock() or guard.unconfirmed):
            guard.cap(0.0)

    def _long_break_since_last_shock(self) -> bool:
        """Ratings or trials without a shock that came after it do not make up for it."""
        later = self._sitting.stage.now()
        for record in reversed(self._journal.records):
            if record["kind"] in _ACTIVITY:
                if later - record["time"] > _LONG_BREAK_S:
                    return True
                if record["kind"] == "shock":
                    break
                later = record["time"]
        return False

    def _work_up(self, step: Step, may_end_early: bool) -> None:
        sitting, guard, journal = self._sitting, self._guard, self._journal
        sitting.instruct(sitting.texts.workup)
        reserved = sitting.shocks_left()
        while True:
            judged = self._since("judgement", "workup_restarted")
            answers = [Answer(Probe(*record["probe"]), record["value"]) for record in judged]
            first_ma = min(guard.reach_ma, max(tenths(self._settings.start_ma), 0.1))
            outcome = step(
                answers, guard.reach_ma if guard.accepted_ma else first_ma, self._ceiling_ma
            )
            if isinstance(outcome, Probe) and guard.remaining <= reserved:
                outcome = min(highest_tolerated(self._settings, answers), guard.accepted_ma)
                if not (may_end_early and outcome):
                    raise Aborted(_NO_SPARE_SHOCKS)
                sitting.warn("The limit on shocks leaves none for the rest of the work-up.")
            if not isinstance(outcome, Probe):
                break
            if self._agrees(outcome.current_ma):
                value = self._test(self._next_name, outcome)
                journal.append("judgement", probe=outcome, value=value)
        if outcome <= 0:
            raise Aborted("the work-up found no current that the participant can bear")
        journal.append("working_current", sync=True, current_ma=outcome)
        aversive.disarm(sitting, "the work-up is done")
        sitting.view.say(f"The working current is {outcome:.1f} mA.")

    def _agrees(self, current_ma: float) -> bool:
        sitting, accepted = self._sitting, self._guard.accepted_ma
        if current_ma <= accepted:
            return True
        sitting.view.status(f"Work-up: asking the participant about {current_ma:.1f} mA.")
        if sitting.ask_yes("agree", sitting.texts.agree if accepted else sitting.texts.agree_first):
            self._guard.log_agreement(current_ma)
            return True
        if not accepted:
            raise Paused("the participant declined the first shock")
        self.lower(accepted, by="participant")
        sitting.view.say(f"The participant declined a rise. {accepted:.1f} mA is now the most.")
        return False

    def _test(self, name: str, probe: Probe) -> int | None:
        sitting, texts, before_ma = self._sitting, self._sitting.texts, self._guard.accepted_ma
        aversive.arm(sitting, probe.current_ma)
        self.pause_if_overdue()
        sitting.view.status(f"Work-up: shock {self._guard.count + 1}, {probe.current_ma:.1f} mA.")
        if not aversive.give_test(sitting, name):
            return None
        if probe.question == "intensity":
            scale = Choices(numbered(self._settings.rating_points), 0, texts.intensity_ends)
            value = sitting.ask_scale("intensity", texts.intensity, scale)[0] + 1
            mild, too_strong = value == 1, value > self._settings.target_rating
        else:
            value = int(sitting.ask_yes(probe.question, getattr(texts, probe.question)))
            mild = value == (probe.question == "bearable")
            too_strong = probe.question == "bearable" and not value
        if too_strong:
            self.lower(tenths(probe.current_ma - 0.1), by="participant")
        if mild and self._guard.manual and probe.current_ma > before_ma:
            self._make_sure_it_flows(probe.current_ma)
        return value

    def _make_sure_it_flows(self, current_ma: float) -> None:
        """A stimulator that reports nothing could be off, and the work-up climb unfelt."""
        sitting = self._sitting
        if sitting.ask_yes("felt", sitting.texts.felt) or sitting.ask_operator(
            f"The participant did not feel {current_ma:.1f} mA. Look, but change nothing: "
            "is the output on, and are the leads and electrode in place?"
        ):
            return
        aversive.disarm(sitting, "the shocks did not flow")
        self.restart_workup()
        raise Paused("the shocks did not flow. Mend that; the work-up then starts again")
