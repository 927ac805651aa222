"""Shows scenes on time, and on every frame listens for the keys and faults that stop a session.

Those become exceptions. Nothing below the runner catches them or tidies up on their way, so the
first thing that they reach is its `disarm`.
"""

import math
from collections import deque
from collections.abc import Collection

from ..configs.errors import Aborted
from ..configs.rig import Keys
from ..hardware.devices import Devices
from ..hardware.interfaces import FOCUS_LOST, PAUSE_KEY, KeyPress
from ..hardware.scene import Scene


class Paused(Exception):
    """Unwinds whatever was going on. The journal tells where to take it up again."""

    def __init__(self, reason: str, recalibrate: bool = False) -> None:
        super().__init__(reason)
        self.recalibrate = recalibrate


class Stage:
    def __init__(self, devices: Devices, keys: Keys) -> None:
        self._devices, self._display = devices, devices.display
        self._pauses = {
            keys.stop: "the participant pressed the stop key",
            PAUSE_KEY: "the operator paused",
            "c": "the operator asked for a calibration",
            FOCUS_LOST: "the window lost the keyboard; click on it",
        }
        self.now = devices.clock.now
        self.recording = False
        self.messages: deque[str] = deque()
        """For the tracker, which gets one a frame because it drops bursts."""
        self.gaze: list[tuple[float, float] | None] = []
        """One sample a frame while recording, for whoever clears it."""

    def show(self, scene: Scene) -> float:
        return self._display.show(scene)

    def message(self, text: str) -> None:
        """Stamp it into the tracker's recording now, if there is one."""
        if self.recording and self._devices.tracker:
            self._devices.tracker.message(text)

    def hold(self, until: float, answers: Collection[str] = ()) -> list[KeyPress]:
        """Keep the scene up until the next flip is the one nearest to that time, or until one of
        the `answers` is pressed. Returns all presses.
        """
        last_flip = until - 1.5 * self._display.frame_s
        presses = self._watch(answers)
        while self.now() < last_flip and not any(press.name in answers for press in presses):
            if self.messages:
                self.message(self.messages.popleft())
            self._display.idle(self.now() if self.messages else last_flip)
            presses += self._watch(answers)
        return presses

    def listen(self) -> None:
        """Act on the stop keys pressed since the last frame, and forget all other presses."""
        self._watch(())

    def hold_past(self, time: float) -> list[KeyPress]:
        """Keep the scene up until just after the flip nearest to that time."""
        return self.hold(time + self._display.frame_s)

    def present(self, scene: Scene, seconds: float) -> float:
        """Show a scene for so long, deaf to answers. Returns its onset."""
        onset = self.show(scene)
        self.hold(onset + seconds)
        return onset

    def wait_for(self, names: Collection[str], until: float = math.inf) -> list[KeyPress]:
        """The next presses of these keys: several if they fall in one frame, none if too late."""
        return [press for press in self.hold(until, names) if press.name in names]

    def _watch(self, answers: Collection[str]) -> list[KeyPress]:
        presses = self._display.keys()
        if presses:
            names = {press.name for press in presses}
            if "escape" in names:
                raise Aborted("the operator pressed Escape")
            for name, reason in self._pauses.items():
                if name in names and name not in answers:
                    raise Paused(reason, recalibrate="c" in names)
        self._devices.lines.check()
        if self.recording and self._devices.tracker:
            self.gaze.append(self._devices.tracker.gaze())
        return presses
