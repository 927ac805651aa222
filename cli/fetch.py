import typer

from ..configs.errors import DeviceError, InputError
from .common import SessionNumber, StudyFolder, Subject


def command(study: StudyFolder, subject: Subject, session: SessionNumber = 1) -> None:
    """Fetch a session's missing tracker files.

    Its BIDS files are then written again.
    """
    from contextlib import closing, nullcontext

    from ..experiment.conduct import Booking
    from ..experiment.recording import try_fetch, unfetched
    from ..hardware.devices import holding_rig
    from ..records.header import Header
    from ..records.journal import read_journal
    from ..records.locks import holding
    from ..records.study import Study
    from .backup import back_up_new
    from .session import save

    opened = Study.open(study)
    which = opened.session(subject, session)
    with holding(which):
        records = read_journal(which.journal)
        if (header := Header.of(records)) is None:
            raise InputError("no such session", "Check --subject and --session.", which.journal)

        def connect():  # noqa: ANN202
            if header.simulated:
                from ..hardware.clock import VirtualClock
                from ..hardware.simulated import Faults
                from ..simulation.rehearsal import Rehearsal

                booking, clock = Booking.of(opened, subject, session, True), VirtualClock()
                return Rehearsal(booking).open_tracker(clock, Faults(clock))
            from ..hardware.eyelink import EyeLink

            return EyeLink(opened.rig.tracker, opened.rig.screen, None)

        if names := unfetched(which, records):
            try:
                with (
                    nullcontext() if header.simulated else holding_rig(),
                    closing(connect()) as tracker,
                ):
                    for name in names:
                        print(try_fetch(tracker, name, which.source) or f"Fetched {name}.")
            except DeviceError as error:
                print(f"! {error}")
        problems = save(opened, which, afresh=True)
    back_up_new(opened, [which.subject])
    if problems:
        raise typer.Exit(1)
