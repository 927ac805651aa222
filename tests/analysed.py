"""A copy of the simulated cohort to damage and analyse, and its results."""

import shutil

import pandas as pd

from feargen.records.study import Study

EYE = "recording-eye1_physioevents.tsv.gz"


def copy_of(cohort, folder):
    ignored = shutil.ignore_patterns("derivatives", "sourcedata")
    return Study(shutil.copytree(cohort, folder / "study", ignore=ignored))


def read(study, name):
    return pd.read_csv(study.derivatives / f"{name}.tsv", sep="\t", dtype={"subject": str})


def page(study):
    return (study.derivatives / "report.html").read_text(encoding="utf-8")
