"""feargen analyze"""

import shutil
import sys
import textwrap
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer

from .common import Cluster, Jobs, StudyFolder, progress, workers

if TYPE_CHECKING:
    from ..analysis.pipeline import Workspace
    from ..analysis.publish import Dataset

Only = Annotated[
    str | None,
    typer.Option(metavar="A,B", help="Run only these analyses; the others' results are kept."),
]


def command(
    study: StudyFolder, only: Only = None, jobs: Jobs = None, cluster: Cluster = None
) -> None:
    """Analyse a study: tables, figures and a report in STUDY/derivatives/feargen.

    Only what a changed file or setting touches is computed again.
    """
    from ..analysis.from_study import from_study
    from ..records.locks import analysing
    from ..records.study import Study
    from ..simulation.agents import beside_people

    study = study.resolve() if cluster else study  # Workers start in folders of their own.
    with analysing(opened := Study.open(study)):
        dataset, space = from_study(opened)
        space = replace(space, design=replace(space.design, agents=beside_people))
        with workers(cluster, jobs, space.out):
            analyse_and_print(dataset, space, only, jobs)


def analyse_and_print(
    dataset: "Dataset", space: "Workspace", only: str | None, jobs: int | None
) -> None:
    from ..analysis.results import analyse

    outcome = analyse(dataset, space, (only or "").replace(",", " ").split(), jobs, progress)
    print(*outcome.log, sep="\n", file=sys.stderr)
    print("\nFindings (SIMULATED DATA)" if space.design.simulated else "\nFindings")
    width = min(shutil.get_terminal_size((100, 24)).columns - 1, 100)
    for mark, texts in (("- ", outcome.findings), ("Note: ", outcome.notes)):
        for text in texts:
            plain = text.replace("−", "-")  # A Windows pipe would turn it into a question mark.
            print(textwrap.fill(plain, width, initial_indent=mark, subsequent_indent="  "))
    print(f"\nReport: {outcome.report.resolve()}")
    if outcome.failed:
        print("Error: part of the analysis failed; the report says where.", file=sys.stderr)
        raise typer.Exit(1)
