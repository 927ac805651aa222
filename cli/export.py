from pathlib import Path
from typing import Annotated

import typer

from .common import StudyFolder, option


def command(
    study: StudyFolder,
    out: Annotated[Path, option("DIR", "A new folder for the data set.")],
    column: Annotated[
        list[str] | None, option("NAME", "Also share this column of participants.tsv. Repeatable.")
    ] = None,
    pictures: Annotated[
        bool, typer.Option("--pictures", help="Also share pictures that feargen did not draw.")
    ] = False,
    keep_ids: Annotated[
        bool, typer.Option("--keep-ids", help="Also keep IDs that are not running numbers.")
    ] = False,
) -> None:
    """Write a BIDS data set for sharing, without dates, notes or the devices' own files."""
    from ..records.study import Study
    from .export_study import export_study

    export_study(Study.open(study), out, column or (), pictures, keep_ids)
