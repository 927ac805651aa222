"""The gates to the stimulator and to the speaker, which add the dose limits."""

import math
from collections.abc import Iterable
from typing import Any

from ..configs.aversive import Sound, Train
from ..configs.errors import DeviceError
from ..configs.rig import Limits
from .gate import Audit, Gate, Record, Refused
from .interfaces import Clock, Dose, Speaker, Stimulator
from .lines import Lines


def tenths(current_ma: float) -> float:
    """Round down to what a stimulator can be set to."""
    return math.floor(current_ma * 10 + 1e-6) / 10


def ceiling_ma(limits: Limits, train: Train, pulse_width_us: int) -> float:
    """The highest current within every dose limit; 0 while any limit is unset."""
    if limits.missing("shock") or pulse_width_us > (limits.max_pulse_width_us or 0):
        return 0.0
    by_charge = (limits.max_charge_uc or 0) / (train.pulses * pulse_width_us / 1000)
    return tenths(min(limits.max_current_ma or 0, by_charge))


class Guard(Gate):
    def __init__(
        self,
        stimulator: Stimulator,
        lines: Lines,
        clock: Clock,
        limits: Limits,
        train: Train,
        pulse_width_us: int,
        audit: Audit,
        history: Iterable[Record] = (),
    ) -> None:
        self._stimulator, self._lines, self._train = stimulator, lines, train
        self._dose = Dose(0.0, pulse_width_us)
        self._agreed_ma, self._train_over = 0.0, -math.inf
        self.manual = stimulator.manual
        self.ceiling_ma = ceiling_ma(limits, train, pulse_width_us)
        self.accepted_ma = 0.0
        """The highest current that the participant has had and not turned down."""
        self.unconfirmed = False
        """The stimulator could have told whether the last shock flowed, but was never asked."""
        super().__init__(clock, limits, audit, history)

    @property
    def current_ma(self) -> float:
        return self._dose.current_ma

    @property
    def reach_ma(self) -> float:
        """The highest current that the next shock may have."""
        return min(self.ceiling_ma, tenths(self.accepted_ma + (self._limits.max_step_ma or 0)))

    def log_agreement(self, current_ma: float) -> None:
        """The participant agrees to a rise to this current."""
        self._log("rise_agreed", current_ma=current_ma)
        self._agreed_ma = current_ma

    def cap(self, current_ma: float) -> None:
        """Nothing above this current may follow without new steps and a new agreement."""
        self._agreed_ma, self._prepared = 0.0, None
        self.accepted_ma = min(self.accepted_ma, current_ma)
        self._log("current_capped", sync=True, current_ma=current_ma)

    def set_current(self, current_ma: float) -> None:
        if self._prepared is not None or self._clock.now() < self._train_over:
            raise Refused("a shock is pending or under way")
        self._check_current(current_ma)
        self._dose = Dose(tenths(current_ma), self._dose.pulse_width_us)
        self._stimulator.set(self._dose)
        self._log("current_set", current_ma=self.current_ma)

    def confirm(self) -> bool:
        """Compares the pulses sent with the stimulator's own count."""
        sent = self._lines.pulses_sent
        try:
            self._stimulator.confirm(sent)
        except DeviceError as error:
            self.disarm(str(error))
            # Once the electrode is put right, the same current can feel much stronger.
            self.cap(0.0)
            raise
        self._log("shock_ended", pulses=sent)
        return sent == self._train.pulses

    def _switch_on(self) -> None:
        if self.ceiling_ma <= 0:
            raise Refused("the limits allow no shock")
        self._lines.lower()
        self._stimulator.set(self._dose)
        self._log("armed", current_ma=self.current_ma)
        self._stimulator.enable()

    def _switch_off(self) -> None:
        try:
            self._lines.lower()
        finally:
            self._stimulator.disable()

    def _checked_dose(self) -> dict[str, Any]:
        if self.current_ma <= 0:
            raise Refused("no current is set")
        self._check_current(self.current_ma)
        self._stimulator.verify(self._dose)
        return vars(self._dose) | {"pulses": self._train.pulses}

    def _start(self) -> dict[str, Any]:
        self._train_over = self._clock.now() + self._train.pulses * self._train.interval_ms / 1000
        self._lines.start_train(self._train)
        return {"current_ma": self.current_ma}

    def _check_current(self, current_ma: float) -> None:
        if not 0 <= current_ma <= self.reach_ma:
            raise Refused(f"{current_ma} mA is beyond the {self.reach_ma} mA allowed now")
        if current_ma > max(self.accepted_ma, self._agreed_ma):
            raise Refused(f"the participant has not agreed to {current_ma} mA")

    def _learn(self, record: Record) -> None:
        super()._learn(record)
        if record["kind"] == "shock":
            self.accepted_ma = max(self.accepted_ma, record["current_ma"])
            self.unconfirmed = not self.manual
        elif record["kind"] == "shock_ended":
            self.unconfirmed = False
        elif record["kind"] == "current_capped":
            self.accepted_ma = min(self.accepted_ma, record["current_ma"])
            self.unconfirmed &= self.accepted_ma > 0


class SoundGuard(Gate):
    def __init__(
        self,
        speaker: Speaker,
        clock: Clock,
        limits: Limits,
        sound: Sound,
        audit: Audit,
        history: Iterable[Record] = (),
    ) -> None:
        self._speaker, self._sound = speaker, sound
        super().__init__(clock, limits, audit, history)

    def _switch_on(self) -> None:
        if self._sound.level_db > (self._limits.max_sound_db or 0):
            raise Refused("the limits allow no sound this loud")
        self._log("armed", level_db=self._sound.level_db)

    def _switch_off(self) -> None:
        self._speaker.silence()

    def _checked_dose(self) -> dict[str, Any]:
        return {"level_db": self._sound.level_db}

    def _start(self) -> dict[str, Any]:
        self._speaker.play()
        return {}
