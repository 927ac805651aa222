"""Removing one participant from a study or from its backup."""

import re
import shutil
import stat
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from ..configs.errors import InputError, suggest
from .allocation import read_allocation
from .backup_folder import CHECKSUMS, known_backups, read_checksums, write_checksums
from .files import write_text
from .folders import entries, is_link
from .import_design import key
from .mentions import Mentions
from .participants import read_participants
from .study import REHEARSAL, Study, subject_label

_UNFINISHED = ".unfinished"


def is_finished(study: Study, subject: str) -> bool:
    return (study.withdrawals / f"sub-{subject}").exists()


def known_subject(study: Study, typed: str) -> str:
    """As the study spells it."""
    label = subject_label(typed)
    folders = [*study.root.glob("sub-*"), *study.root.glob("sourcedata/sub-*")]
    known = {folder.name[4:] for folder in folders}
    known = known.union(*(Study(root).withdrawn for root in (study.root, *known_backups(study))))
    listed = {*read_participants(study)["participant_id"].dropna().str[4:]}
    listed |= {*read_allocation(study)["subject"].dropna()}
    # Where a spreadsheet has made 1 of 01, that is no second participant.
    spelt = set(map(key, known))
    known |= {subject for subject in listed if key(subject) not in spelt}
    alike = [subject for subject in known if subject.lower() == label.lower()]
    if label not in known and len(alike) != 1:
        remedy = suggest(label, sorted(known)) if known else ""
        raise InputError(f"there is no participant {label}", remedy, study.root)
    return label if label in known else alike[0]


@dataclass
class Withdrawal:
    study: Study
    subject: str
    mentions: Mentions
    folders: list[Path] = field(default_factory=list)
    """Theirs, and the results. Of one that is a link, only the link goes."""
    scraps: list[Path] = field(default_factory=list)
    """What interrupted writing left outside those."""
    left: dict[Path, str] = field(default_factory=dict)
    """What may hold data of theirs and is not removed, with the reason."""

    @classmethod
    def plan(cls, study: Study, subject: str) -> Self:
        """Changes nothing."""
        plan, own, others = cls(study, subject, Mentions(study, subject)), [], []
        rehearsal = study.root / REHEARSAL
        for path in entries(study.root):
            if rehearsal in path.parents:
                # Its participants are virtual, but its settings are a copy of the real ones.
                others += [path] * (path == Study(rehearsal).settings_file and not is_link(path))
            elif path.parent != study.withdrawals:
                inside = bool(plan.folders) and plan.folders[-1] in path.parents
                plan._sort(path, inside, own if inside else others)
        plan.mentions.search(others, own)
        plan.left |= plan.mentions.left
        return plan

    def _sort(self, path: Path, goes: bool, files: list[Path]) -> None:
        study, name = self.study, f"sub-{self.subject}"
        link = is_link(path)
        if not goes and (path == study.derivatives or path.name == name):
            self.folders.append(path)
            goes = True
        if link:
            holds = (study.root / "sourcedata", study.derivatives.parent, study.participants_file)
            if (goes or path in holds) and not path.resolve().is_relative_to(study.root.resolve()):
                self.left[path.resolve()] = f"lies outside the study, behind the link {path.name}"
        elif path.is_file():
            if not goes and re.fullmatch(r"\.\d+\..+", path.name) and self._is_scrap(path):
                self.scraps.append(path)
                return
            files.append(path)
            if not goes and re.search(rf"(?i){name}(?![a-z0-9])", path.name):
                self.left[path] = "is named after them, but feargen did not put it there"

    def _is_scrap(self, path: Path) -> bool:
        return "participants" in path.name or "imported" in path.parts or CHECKSUMS in path.name

    def carry_out(self) -> None:
        """The record comes first and their raw data last, so that a second try finds the rest."""
        record = self.study.withdrawals / f"sub-{self.subject}"
        begun = record.with_suffix(_UNFINISHED)
        write_text(begun, "", durable=True)
        record.unlink(missing_ok=True)
        self._forget_checksums()
        with self.study.editing_tables():
            self.mentions.strike()
        for path in self.scraps:
            path.unlink(missing_ok=True)
        for folder in sorted(self.folders, key=lambda folder: "sourcedata" in folder.parts):
            if is_link(folder) or folder.is_file():
                folder.unlink()
            else:
                shutil.rmtree(folder, onerror=_despite_read_only)
        begun.replace(record)

    def _forget_checksums(self) -> None:
        root, changed = self.study.root, {*self.folders, *self.mentions.files}
        if checksums := read_checksums(root):
            stale = [n for n in checksums if changed & {root / n, *(root / n).parents}]
            write_checksums(root, {n: checksums[n] for n in checksums.keys() - stale})


def _despite_read_only(remove: Callable[[str], object], name: str, failure: tuple) -> None:
    """Labs protect raw data so."""
    path = Path(name)
    if not isinstance(failure[1], PermissionError) or remove.__name__ not in ("unlink", "rmdir"):
        raise failure[1]
    for locked in (path.parent, *[path] * (not is_link(path))):
        locked.chmod(locked.stat().st_mode | stat.S_IWRITE)
    path.rmdir() if remove.__name__ == "rmdir" else path.unlink()
