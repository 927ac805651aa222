"""participants.tsv: feargen keeps its own columns up to date and leaves the lab's alone."""

import pandas as pd

from .allocation import read_allocation
from .files import write_json, write_table
from .study import Study
from .tables import find_column, read_table

_DESCRIPTIONS = {
    "cs_plus": "The stimulus that shocks follow",
    "replaced_by": "Who took over this participant's slot in the allocation",
    "simulated": "1 for a virtual participant or a rehearsal",
}


def update_participants(study: Study) -> None:
    path = study.participants_file
    with study.editing_tables():
        slots = read_allocation(study).dropna(subset="subject").set_index("subject")
        subjects = pd.Index(
            sorted(f.name[4:] for f in study.root.glob("sub-*/") if f.name[4:].isalnum())
        )
        successors = {old: f"sub-{new}" for new, old in slots["replaces"].dropna().items()}
        table = pd.DataFrame(
            {
                "participant_id": "sub-" + subjects,
                "cs_plus": slots["cs_plus"].reindex(subjects).to_numpy(),
                "replaced_by": [successors.get(subject) for subject in subjects],
                "simulated": int(study.simulated),
            }
        )
        if study.settings.protocol.groups:
            table["group"] = slots["group"].reindex(subjects).to_numpy()
        if path.exists():
            theirs = read_participants(study).drop(columns=table.columns[1:], errors="ignore")
            table = table.merge(theirs, "outer", "participant_id")
        gone = [f"sub-{subject}" for subject in study.withdrawn]
        write_participants(study, table.loc[~table["participant_id"].isin(gone)])


def read_participants(study: Study) -> pd.DataFrame:
    path = study.participants_file
    table = read_table(path) if path.exists() else pd.DataFrame({"participant_id": []}, dtype="str")
    column = find_column(table, "participant_id", remedy="Give the first that name.")
    typed = table[column].str.replace(r"(?i)^(sub-)?", "sub-", n=1, regex=True)
    return table.rename(columns={column: "participant_id"}).assign(participant_id=typed)


def write_participants(study: Study, table: pd.DataFrame) -> None:
    write_table(study.participants_file, table, durable=True)
    if not (sidecar := study.participants_file.with_suffix(".json")).exists():
        known = {name: text for name, text in _DESCRIPTIONS.items() if name in table}
        write_json(sidecar, {name: {"Description": text} for name, text in known.items()})
