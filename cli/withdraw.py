import sys
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..configs.errors import Aborted, InputError
from .common import StudyFolder, Subject

if TYPE_CHECKING:
    from ..records.withdrawal import Withdrawal


def command(
    study: StudyFolder,
    subject: Subject,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask; for scripts.")] = False,
) -> None:
    """Delete all of a participant's data for good, from the study, its results and its backups.

    It lists what will go, and asks first. Only a record that the ID withdrew is kept.
    """
    from ..records.backup import backing_up
    from ..records.backup_folder import is_backup_of, known_backups
    from ..records.locks import holding
    from ..records.session import Session
    from ..records.study import Study
    from ..records.withdrawal import Withdrawal, is_finished, known_subject

    opened = Study.open(study)
    subject = known_subject(opened, subject)
    with ExitStack() as stack:
        stack.enter_context(backing_up(opened))
        # Anybody's session would write the shared tables, and then the backup.
        locked = {path.stem for path in study.glob("sourcedata/.locks/*.lock")}
        for name in locked | {subject.lower()}:
            stack.enter_context(holding(Session(study, name)))
        backups = known_backups(opened)
        reached = [folder for folder in backups if is_backup_of(opened, folder)]
        plans = [Withdrawal.plan(Study(root), subject) for root in (study, *reached)]
        missed = {folder: "could not be reached" for folder in backups if folder not in reached}
        for plan in plans:
            _list(plan)
        for folder in missed:
            print(f"The backup in {folder} cannot be reached now.")
        if not yes:
            _confirm(subject)
        try:
            plans[0].carry_out()
        finally:
            if subject in opened.withdrawn and not is_finished(opened, subject):
                print("! The withdrawal is NOT finished. Repeat the command.")
        for plan in plans[1:]:
            try:
                plan.carry_out()
            except (InputError, OSError) as error:
                missed[plan.study.root] = f"could not be changed ({error})"

    print(f"Participant {subject} is withdrawn. For new results: feargen analyze {study}")
    if left := sum(len(plan.left) for plan in plans):
        print(f"! Look through what is listed as kept ({left}): it may hold data of theirs.")
    print("Exports, other copies, and the files on the tracker and recorder are yours to delete.")
    for folder, why in missed.items():
        print(f"! The backup in {folder} {why}, so it may still hold their data.")
        print(f"  The next backup finishes the job: feargen backup {study} --to {folder}")
    if missed:
        raise typer.Exit(1)


def _list(plan: "Withdrawal") -> None:
    from ..records.folders import entries, is_link

    root = plan.study.root

    def line(action: str, path: Path, detail: str) -> None:
        shown = path.relative_to(root) if path.is_relative_to(root) else path
        print(f"  {action:<7}{shown}: {detail}")

    print(f"In {root}")
    for folder in plan.folders:
        if is_link(folder) or folder.is_file():
            line("delete", folder, "this entry alone")
            continue
        sizes = [path.lstat().st_size for path in entries(folder) if not path.is_dir()]
        what = "all results, figures and caches, " * (folder == plan.study.derivatives)
        files = f"{len(sizes):,} file{'s' * (len(sizes) != 1)}"
        line("delete", folder, f"{what}{files}, {sum(sizes) / 1e6:,.1f} MB")
    for path in plan.scraps:
        line("delete", path, "left by an interrupted command")
    for path in plan.mentions.files:
        line("edit", path, "their exclusion" if path in plan.mentions.settings else "their rows")
    for path, reason in plan.left.items():
        line("KEEP", path, reason)
    if not (plan.folders or plan.scraps or plan.mentions.files):
        print("  nothing to delete")


def _confirm(subject: str) -> None:
    if not sys.stdin.isatty():
        raise InputError("there is no terminal to confirm in", "Nothing is deleted. Add --yes.")
    with suppress(EOFError, KeyboardInterrupt):
        typed = input(f"This cannot be undone. To go on, type the participant's ID ({subject}): ")
        if typed.strip().removeprefix("sub-") == subject:
            return
    raise Aborted("not confirmed, so nothing is deleted")
