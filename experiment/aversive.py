"""The people's side of any aversive event: the checklist, arming, and giving one."""

from ..configs.errors import Aborted
from ..hardware.guard import Guard
from ..hardware.scene import Scene
from .sitting import Sitting
from .stage import Paused

SWITCH_OFF = "Switch the stimulator's output off."
_WARNING_S, _SETTLE_S = 1.5, 0.3


def go_through_checklist(sitting: Sitting) -> None:
    answers = {}
    for question in sitting.protocol.event.checklist:
        answers[question] = sitting.ask_operator(question)
        if not answers[question]:
            sitting.guard.log_checklist(answers)
            raise Aborted(f"the checklist was answered with no: {question}")
    sitting.guard.log_checklist(answers)


def arm(sitting: Sitting, current_ma: float = 0.0) -> None:
    """Have the operator arm the output, or turn the stimulator's dial to this current."""
    guard, question = sitting.guard, ""
    if not isinstance(guard, Guard):
        question = f"Is the sound set to {sitting.protocol.sound.level_db:g} dB? Arm it?"
    elif not guard.armed:
        dose = f"{current_ma:.1f} mA, {sitting.rig.stimulator.pulse_width_us} µs"
        by_hand = "Set the dials to this and switch the output on first. " * guard.manual
        question = f"{dose}. {by_hand}Arm the stimulator?"
    elif guard.manual and current_ma != guard.current_ma:
        question = f"Is the dial set to {current_ma:.1f} mA?"
    if question and not sitting.ask_operator(question):
        raise Paused("the operator did not confirm the dose")
    sitting.stage.show(Scene())
    sitting.stage.hold_past(guard.ready_at)
    if isinstance(guard, Guard):
        guard.set_current(current_ma)
    if not guard.armed:
        guard.arm()


def disarm(sitting: Sitting, reason: str) -> None:
    guard, was_armed = sitting.guard, sitting.guard.armed
    guard.disarm(reason)
    if was_armed and isinstance(guard, Guard) and guard.manual:
        sitting.warn(SWITCH_OFF)


def fire(sitting: Sitting, due: float) -> bool:
    fired = sitting.guard.fire(due)
    if fired:
        sitting.mark(sitting.rig.markers.shock)
    else:
        sitting.warn(f"A shock was dropped: {sitting.journal.records[-1]['reason']}.")
    return fired


def confirm_delivery(sitting: Sitting, due: float) -> None:
    sitting.stage.hold(due + sitting.protocol.event.duration_s + _SETTLE_S)
    if not sitting.guard.confirm():
        sitting.warn("The PC stalled, so a shock ended before its last pulse.")


def give_test(sitting: Sitting, name: str) -> bool:
    """One event outside any trial, announced by a cross. Returns whether it went out."""
    sitting.guard.prepare(name)
    due = sitting.stage.show(sitting.cross()) + _WARNING_S
    sitting.stage.hold_past(due)
    if fired := fire(sitting, due):
        confirm_delivery(sitting, due)
    return fired


def try_sound(sitting: Sitting) -> None:
    """A sound has one level, so the participant hears it once and decides."""
    if sitting.journal.find("sound_tried", bearable=True):
        return
    if sitting.guard.remaining <= sitting.shocks_left():
        raise Aborted("limits.max_shocks leaves no sound for the participant to try")
    if not sitting.ask_yes("agree", sitting.texts.try_sound):
        raise Paused("the participant declined to hear the sound")
    arm(sitting)
    heard = give_test(sitting, f"workup-{len(sitting.journal.find('shock_intent')) + 1}")
    bearable = heard and sitting.ask_yes("bearable", sitting.texts.bearable)
    sitting.journal.append("sound_tried", bearable=bearable)
    if not bearable:
        raise Paused("the participant has not accepted the sound")
    disarm(sitting, "the sound has been tried")
