"""One session from the first check to the saved files, new or resumed."""

import hashlib
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from .. import __version__
from ..configs.differences import differences
from ..configs.errors import InputError
from ..configs.protocol import Protocol
from ..configs.rig import Rig
from ..hardware.devices import Devices
from ..hardware.gate import Gate
from ..hardware.guard import Guard, SoundGuard
from ..hardware.interrupts import interrupted_once
from ..records.allocation import allocate
from ..records.header import Header
from ..records.journal import Journal, of_kind, read_journal
from ..records.session import Session
from ..records.study import Study
from ..stimuli.conditions import cs_plus_candidates
from ..stimuli.sets import StimulusSet
from .checks import require_playable
from .operator import OperatorView
from .plan import Plan, compile_plan
from .runner import Review, Runner
from .sitting import Sitting
from .stage import Stage
from .stimulus_set import stimuli_of

_FREE_TO_CHANGE = ("screen.number", "screen.shared_with_operator", "stimulator.line")
OpenDevices = Callable[[float, ExitStack], Devices]
"""Given where the session's clock starts, connects and leaves the closing to the stack."""


@dataclass(frozen=True)
class Booking:
    """Who sits down, and on what."""

    study: Study
    session: Session
    rig: Rig
    stimuli: StimulusSet
    simulated: bool
    salt: int = 0
    """Sets one simulated cohort apart from another of the same study."""

    @classmethod
    def of(cls, study: Study, subject: str, number: int, simulated: bool) -> "Booking":
        return cls(study, study.session(subject, number), study.rig, stimuli_of(study), simulated)

    def moved_to(self, study: Study) -> "Booking":
        session, stimuli = replace(self.session, root=study.root), study.stimulus_folder
        return replace(self, study=study, session=session, stimuli=StimulusSet.load(stimuli))

    @property
    def protocol(self) -> Protocol:
        return self.study.settings.protocol

    @property
    def seed(self) -> int:
        identity = f"{self.study.settings.seed} {self.salt} {self.session.stem}"
        return int.from_bytes(hashlib.sha256(identity.encode()).digest()[:6])


def refuse_unfit(booking: Booking, resume: bool) -> None:
    """All that can be known to stand in a session's way without opening a device."""
    records = read_journal(booking.session.journal)
    _refuse_mix_ups(booking, Header.of(records), resume)
    if not of_kind(records, "finished"):
        require_playable(booking.study, booking.rig, booking.stimuli, booking.simulated)


def conduct(
    booking: Booking,
    open_devices: OpenDevices,
    view: OperatorView,
    resume: bool = False,
    replaces: str | None = None,
    review: Review | None = None,
    durable: bool = True,
) -> None:
    """Call it while `holding` the session. Devices connect before anything is written."""
    study, session, rig = booking.study, booking.session, booking.rig
    refuse_unfit(booking, resume)
    records = read_journal(session.journal)
    header = Header.of(records)
    if of_kind(records, "finished"):
        view.say("This session is complete; there is nothing to resume.")
        return
    start = 0.0
    if header:
        start = max(records[-1]["time"], (datetime.now(UTC) - header.started).total_seconds())
    started = datetime.now(UTC)
    with interrupted_once(), ExitStack() as stack:
        devices = open_devices(start, stack)
        fresh = header is None
        header = header or _new_header(booking, started, replaces)
        journal = stack.enter_context(closing(Journal(session.journal, devices.clock.now, durable)))
        if fresh:
            journal.append("session", sync=True, **header.model_dump(mode="json"))
        else:
            now = {"rig": rig.model_dump(), "texts": study.texts.model_dump()}
            journal.append("resumed", sync=True, version=__version__, **now)
        texts = study.texts.for_sound() if header.protocol.aversive == "sound" else study.texts
        texts = texts.for_choices() if header.protocol.choices else texts
        sitting = Sitting(
            session,
            header,
            Plan.model_validate(header.plan),
            rig,
            texts,
            booking.stimuli,
            devices,
            journal,
            _guard(header.protocol, rig, devices, journal),
            Stage(devices, rig.keys),
            view,
        )
        Runner(sitting, review).play()


def _guard(protocol: Protocol, rig: Rig, devices: Devices, journal: Journal) -> Gate:
    clock, log = devices.clock, (journal.append, journal.records.copy())
    if stimulator := devices.stimulator:
        width = rig.stimulator.pulse_width_us
        return Guard(stimulator, devices.lines, clock, rig.limits, protocol.shock, width, *log)
    if devices.speaker:
        return SoundGuard(devices.speaker, clock, rig.limits, protocol.sound, *log)
    return Gate(clock, rig.limits, *log)


def _new_header(booking: Booking, started: datetime, replaces: str | None) -> Header:
    study, about = booking.study, booking.stimuli.about
    session, protocol = booking.session, booking.protocol
    candidates = cs_plus_candidates(protocol.cs_plus, about)
    cs_plus = group = ""
    if not protocol.choices:
        [(cs_plus, group)] = allocate(study, [session.subject], candidates, replaces)
    plan = compile_plan(protocol, about, cs_plus, booking.seed, session.number, group)
    return Header(
        started=started,
        version=__version__,
        simulated=booking.simulated,
        seed=booking.seed,
        cs_plus=cs_plus,
        group=group,
        stimuli=list(about.stimuli),
        stimulus_digest=booking.stimuli.digest,
        protocol=protocol,
        rig=booking.rig,
        texts=study.texts,
        plan=plan.model_dump(),
    )


def _refuse_mix_ups(booking: Booking, header: Header | None, resume: bool) -> None:
    study, session, rig = booking.study, booking.session, booking.rig
    afresh = " To rehearse from the start, delete this folder." * study.is_rehearsal
    if study.simulated != booking.simulated:
        cause = "real and simulated sessions cannot share a study"
        raise InputError(cause, "Make a new one with `feargen init`.", study.root)
    for folder in (*study.root.glob("sub-*"), *study.root.glob("sourcedata/sub-*")):
        other = folder.name[4:]
        if other != session.subject and other.lower() == session.subject.lower():
            raise InputError(f"there is a participant {other} already", "Spell it the same way.")
    if not resume and (header or session.folder.exists()):
        raise InputError(
            f"participant {session.subject} has a session {session.number} already",
            f"Add --resume to go on with it, or give another --subject or --session.{afresh}",
            study.root,
        )
    if resume and (not session.journal.exists() or (not header and session.folder.exists())):
        cause = f"participant {session.subject} has no session {session.number} to resume"
        raise InputError(cause, "Check the name, or leave out --resume.", study.root)
    if header is None:
        return _refuse_wrong_day(booking)
    fixed = {
        "protocol": (header.protocol, study.settings.protocol),
        "screen": (header.rig.screen, rig.screen),
        "stimulator": (header.rig.stimulator, rig.stimulator),
    }
    changes = [
        str(change)
        for name, (then, now) in fixed.items()
        for change in differences(then.model_dump(), now.model_dump(), name)
        if change.name not in _FREE_TO_CHANGE
    ]
    if header.stimulus_digest != booking.stimuli.digest:
        changes.append("the pictures are not the same")
    if changes:
        cause = f"the settings have changed since this session began: {'; '.join(changes)}"
        raise InputError(cause, f"Change them back to resume it.{afresh}", study.root)


def _refuse_wrong_day(booking: Booking) -> None:
    session, days = booking.session, booking.protocol.sessions
    if days == [1]:
        return
    if session.number not in days:
        raise InputError(f"the protocol has no session {session.number}", f"It has {len(days)}.")
    if session.number > 1 and not replace(session, number=session.number - 1).journal.exists():
        cause = f"participant {session.subject} has had no session {session.number - 1}"
        raise InputError(cause, "Check --subject and --session.", session.root)
