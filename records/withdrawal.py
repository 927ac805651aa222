"""Removing one participant from a study or from its backup."""

import re
import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Self

from ..configs.errors import InputError, suggest
from .allocation import read_allocation
from .backup_folder import CHECKSUMS, EARLIER, known_backups, read_checksums, write_checksums
from .files import make_writable, scratch_for, write_text
from .folders import entries, is_link
from .import_design import key
from .mentions import Mentions
from .participants import read_participants
from .study import REHEARSAL, Study, subject_label

_UNFINISHED = ".unfinished"
_ACCOUNTED_FOR = re.compile(
    r"(sourcedata/)?sub-[A-Za-z0-9]+|sourcedata(/(imported|backups\.json))?|derivatives|stimuli"
    r"|phenotype(/.*\.tsv)?|(study|rig|texts)\b.*\.toml|(participants|allocation)\b.*\.(tsv|json)"
    r"|preregistration-.*|dataset_description.*|README.*|plan\..*png|(.*/)?\..*"
)
"""What feargen puts at the top of a study, and of the folders that it shares with the lab."""
_SHARED_FOLDERS = (".", "sourcedata", "derivatives", "phenotype")


def is_finished(study: Study, subject: str) -> bool:
    return (study.withdrawals / f"sub-{subject}").exists()


def known_subject(study: Study, typed: str) -> str:
    """As the study spells it."""
    label = subject_label(typed)
    folders = [*study.root.glob("sub-*"), *study.root.glob("sourcedata/sub-*")]
    known = {folder.name[4:] for folder in folders if folder.name[4:].isalnum()}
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
        plan = cls(study, subject, Mentions(study, subject))
        others, own = [*plan._files_to_stay(study.root)], []
        for folder in plan.folders:
            within = entries(folder) if folder.is_dir() and not is_link(folder) else ()
            for path in (folder, *within):
                plan._note_link(path) if is_link(path) else own.append(path)
        plan.mentions.search(others, own)
        plan.left |= plan.mentions.left
        return plan

    def _files_to_stay(self, folder: Path) -> Iterator[Path]:
        """Notes on the way what is to go, and what the lab has to look through."""
        study, name = self.study, f"sub-{self.subject}"
        place = PurePosixPath(
            folder.relative_to(study.root).as_posix().removeprefix(EARLIER).strip("/")
        )
        shared, named = str(place) in _SHARED_FOLDERS, re.compile(rf"(?i){name}(?![a-z0-9])")
        for path in sorted(folder.iterdir()):
            if path == study.derivatives or self._is_theirs(path):
                self.folders.append(path)
            elif path == study.root / REHEARSAL:
                # Its participants are virtual, but its settings are a copy of the real ones.
                yield from (p for p in path.glob("study.toml") if not (is_link(path) or is_link(p)))
            elif path.name == ".git":
                self.left[path] = "holds earlier versions of the study"
            elif path.is_dir() and _is_study(path):
                self.left[path] = "is a study of its own, where this ID may be someone else"
            elif _is_scrap(path):
                self.scraps.append(path)
            elif path != study.withdrawals:
                if named.search(path.name) and self.left.keys().isdisjoint(path.parents):
                    self.left[path] = "is named after them, but feargen did not put it there"
                elif shared and not _ACCOUNTED_FOR.fullmatch(str(place / path.name)):
                    self.left[path] = "was not put there by feargen, and may hold data of theirs"
                if not is_link(path):
                    yield from self._files_to_stay(path) if path.is_dir() else [path]
                elif path.name in (*_SHARED_FOLDERS, study.participants_file.name):
                    self._note_link(path)

    def _is_theirs(self, path: Path) -> bool:
        """In any letter case, as on Windows, unless that spelling is somebody else's."""
        alike = path.name.lower() == f"sub-{self.subject}".lower()
        return alike and path.name[4:] not in self.mentions.others

    def _note_link(self, link: Path) -> None:
        if not link.resolve().is_relative_to(self.study.root.resolve()):
            self.left[link.resolve()] = f"lies outside the study, behind the link {link.name}"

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


def _is_study(folder: Path) -> bool:
    return Study(folder).settings_file.exists() and Study(folder).description_file.exists()


def _is_scrap(path: Path) -> bool:
    """Of a file that could mention them."""
    name, among_tables = scratch_for(path), path.match("imported/*/*") or path.match("phenotype/*")
    return bool(name) and (among_tables or name.startswith(("participants", "study.", CHECKSUMS)))


def _despite_read_only(remove: Callable[[str], object], name: str, failure: tuple) -> None:
    path = Path(name)
    if not isinstance(failure[1], PermissionError) or remove.__name__ not in ("unlink", "rmdir"):
        raise failure[1]
    for locked in (path.parent, *[path] * (not is_link(path))):
        make_writable(locked)
    path.rmdir() if remove.__name__ == "rmdir" else path.unlink()
