"""A participant in the files that they share with others: rows of tables, and settings."""

import re
import tomllib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from ..configs.errors import InputError
from .files import write_table, write_text
from .folders import owner_of
from .import_design import key
from .inputs import kind_of
from .signals import is_signal
from .study import Study
from .tables import SUBJECT_NAMES, optional_column, read_table

_TOML_TEXT = r"""(?s:\"\"\".*?\"\"\"|'''.*?''')|"(?:[^"\\\n]|\\.)*"|'[^'\n]*'"""


@dataclass
class Mentions:
    study: Study
    subject: str
    tables: list[list[Path]] = field(default_factory=list)
    """Those with rows of theirs, each with its copies in other participants' folders."""
    settings: dict[Path, str] = field(default_factory=dict)
    """Those that give a reason to exclude them, with the text that lacks it."""
    left: dict[Path, str] = field(default_factory=dict)

    @property
    def files(self) -> list[Path]:
        return [*(path for copies in self.tables for path in copies), *self.settings]

    def search(self, files: Sequence[Path], own: Sequence[Path] = ()) -> None:
        """`own` are their files, among which are copies of the originals that they share."""
        originals = defaultdict(list)
        for path in files:
            if path.match("study*.toml") or path.match("preregistration-*.json"):
                self._search_settings(path)
            elif path.match("participants*.tsv") or path.match("phenotype/*.tsv"):
                self._search_table([path], shared=True)
            elif _is_original(path) and path.suffix != ".toml":
                originals[path.parent.name, path.name].append(path)
        theirs = {path.parent.name for path in own if _is_original(path)}
        for (fingerprint, _), copies in originals.items():
            self._search_table(copies, fingerprint in theirs or not self._owner(copies[0]))

    def strike(self) -> None:
        for path, text in self.settings.items():
            write_text(path, text, durable=True)
        for copies in self.tables:
            table = read_table(copies[0])
            rest = table.loc[~self._rows_of(self.subject, table)]
            for path in copies:
                write_table(path.with_suffix(".tsv"), rest, durable=True)
                if path.suffix != ".tsv":
                    path.unlink()

    def _owner(self, path: Path) -> str | None:
        return owner_of(path.relative_to(self.study.root))

    def _search_table(self, copies: list[Path], shared: bool) -> None:
        path, owner = copies[0], self._owner(copies[0])
        try:
            kind = kind_of(path)
            is_table = kind in ("text", "workbook", "matlab") and not (owner and is_signal(path))
            table = read_table(path) if is_table else pd.DataFrame()
            # A column that does not name the file's own participant says nothing of others.
            named = optional_column(table, "participant_id", *SUBJECT_NAMES)
            understood = named and (not owner or self._rows_of(owner, table).any())
        except InputError:
            kind, table, understood = "", pd.DataFrame(), False
        if not understood:
            self.left |= dict.fromkeys(
                copies * shared, "is shared, and does not tell whose is what"
            )
        elif self._rows_of(self.subject, table).any():
            if kind == "text":
                self.tables.append(copies)
            else:
                self.left |= dict.fromkeys(copies, "has rows of theirs, but is no text table")

    def _rows_of(self, subject: str, table: pd.DataFrame) -> pd.Series:
        """A spreadsheet may have made 1 of 01, unless 1 is somebody else."""
        cells = table.loc[:, optional_column(table, "participant_id", *SUBJECT_NAMES)].fillna("")
        others = {session.subject for session in self.study.sessions()} - {subject}
        spellings = [
            cell
            for cell in cells.unique()
            if _plain(key(cell)) == key(subject) and _plain(cell.removeprefix("sub-")) not in others
        ]
        return cells.isin(spellings)

    def _search_settings(self, path: Path) -> None:
        text = path.read_text(encoding="utf-8-sig", errors="replace")
        name = rf"(?<![\w-])[\"']?(?:sub-)?{self.subject}[\"']?"
        if path.suffix == ".json":
            if re.search(rf'"participants": {{[^}}]*{name}:', text):
                self.left[path] = "is frozen, and gives a reason to exclude them"
            return
        try:
            wanted = tomllib.loads(text)
        except tomllib.TOMLDecodeError:
            self.left[path] = "cannot be read, and may give a reason to exclude them"
            return
        named = wanted.get("analysis", {}).get("exclusions", {}).get("participants", {})
        if not (keys := {self.subject, f"sub-{self.subject}"} & set(named)):
            return
        for typed in keys:
            del named[typed]
        # Cut from the text, so that the lab's comments stay. The parser says which cut is right.
        entry = rf"{name}\s*=\s*(?:{_TOML_TEXT})"
        for pattern in (rf"{entry}\s*,[ ]*", rf",\s*{entry}", rf"{entry}([ \t]*#.*)?", entry):
            for match in re.finditer(pattern, text):
                if _means(shorter := text[: match.start()] + text[match.end() :], wanted):
                    self.settings[path] = shorter
                    return
        self.left[path] = "names them under analysis.exclusions.participants"


def strike_withdrawn(study: Study) -> None:
    """The tables of CS+ and ratings that a later import keeps may list them again."""
    for subject in study.withdrawn:
        mentions = Mentions(study, subject)
        mentions.search(sorted(study.root.glob("sourcedata/imported/*/[!.]*")))
        mentions.strike()


def _is_original(path: Path) -> bool:
    return path.parent.parent.name in ("imported", "eda") and "sourcedata" in path.parts


def _plain(label: str) -> str:
    return re.sub("[^A-Za-z0-9]", "", label)


def _means(text: str, wanted: dict) -> bool:
    try:
        return tomllib.loads(text) == wanted
    except tomllib.TOMLDecodeError:
        return False
