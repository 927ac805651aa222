"""What is timed, in an order in which later cases can use what earlier ones leave."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import inputs

from feargen.cli import stimuli
from feargen.cli.main import COMMANDS


class Peer(NamedTuple):
    name: str
    script: str
    """A function of whole_scripts.py, and its arguments."""
    modules: Sequence[str]


class Case(NamedTuple):
    name: str
    """For the table and --only."""
    line: str
    """A command's arguments, or a function of whole_scripts.py that begins with api_."""
    size: str = ""
    files: Callable | None = None
    peers: Sequence[Peer] = ()
    warm: bool = False
    """A first, untimed run compiles whatever it and its peers compile on first use."""
    after: str = ""
    """The line of an earlier case that must have run."""


def peer(name, script, *modules):
    return Peer(name, script, modules or (name,))


ASC = [peer(name, f"{name}_asc") for name in ("mne", "pymovements", "eyelinkparser")]
EDF = [peer("eyelinkio", "eyelinkio_edf")]
SIMILARITY = [
    peer("SciPy + statsmodels", "scipy_similarity", "statsmodels"),
    peer("rsatoolbox + statsmodels", "rsatoolbox_similarity", "rsatoolbox", "statsmodels"),
]
DECODING = [peer("scikit-learn", "sklearn_decoding", "sklearn")]
TUNING = [peer("SciPy", "scipy_tuning", "scipy")]


def cases(scale, seed):
    """A case that is the same at both scales is timed once."""
    return [*_on_files(scale), *_on_stimuli(scale, seed), *_on_studies(scale, seed)]


def uncovered():
    """The commands that have no case."""
    lines = [f"{case.line} " for case in cases(1, 0)]
    names = [name.rstrip("_") for name in COMMANDS]
    names += [f"stimuli {c.name or c.callback.__name__}" for c in stimuli.app.registered_commands]
    return [name for name in names if not any(line.startswith(f"{name} ") for line in lines)]


def _on_files(scale):
    asc = f"{5.3 * scale:g} MB", inputs.asc, ASC, True
    yield Case("--help", "--help", warm=True)
    yield Case("info ASC", "info asc/s01.asc", *asc)
    yield Case("convert ASC", "convert asc/s01.asc --out out", *asc)
    yield Case("api read_gaze ASC", "api_asc", *asc)
    yield Case("api read_fixations ASC", "api_asc_fixations", *asc)
    yield Case("import ASC", "import out asc --cs-plus who.csv", asc[0], inputs.asc, warm=True)
    edf = f"{scale} × 1.4 MB", inputs.edf, EDF, True
    names = " ".join(f"edf/s{number}.edf" for number in range(scale))
    yield Case("convert EDF", f"convert {names} --out out", *edf)
    yield Case("api read_gaze EDF", "api_edf", *edf)

    for rate, optimised in ((10, 0), (100, 0), (100, 1)):
        peers = [peer("Ledapy", f"ledapy_scr {rate} {optimised}", "ledapy")]
        peers += [] if optimised else [peer("cvxEDA", f"cvxeda_scr {rate}", "cvxeda")]
        scr = f"{6 * scale} min at {rate} Hz", inputs.conductance, peers, True
        tau, option = ("optimised", "") if optimised else ("fixed", "--tau 1 3.75")
        line = f"scr eda{rate}.txt --rate {rate} --events events.txt --out out {option}"
        yield Case(f"scr, {tau} tau", line, *scr)
        yield Case(f"api deconvolve, {tau} tau", f"api_scr {rate} {optimised}", *scr)

    table = f"{inputs.people(scale)} people", inputs.fixations
    fpsa = "fpsa fixations.csv --window 0 0 499 499 --out out"
    yield Case("fpsa --only fpsa", f"{fpsa} --only fpsa", *table, SIMILARITY, True)
    yield Case("api similarity", "api_similarity", *table, SIMILARITY, True)
    yield Case("fpsa --only decoding", f"{fpsa} --only decoding", *table, DECODING, True)
    yield Case("api decode", "api_decoding", *table, DECODING, True)
    yield Case("fpsa", fpsa, *table, warm=True)
    ratings = f"{30 * scale} people", inputs.ratings, TUNING, True
    yield Case("tuning", "tuning ratings.csv --x angle --y rating --out out", *ratings)
    yield Case("api fit_tuning", "api_tuning", *ratings)
    line = "errors choices.csv --out out"
    yield Case("errors", line, f"{23 * scale} people", inputs.choices, warm=True)
    line = "perception circles.csv --no-compare --out out"
    yield Case("perception --no-compare", line, f"{4 * scale} people", inputs.circles)


def _on_stimuli(scale, seed):
    size, count = f"{3 * scale} stimuli", f"--count {3 * scale} --out out"
    yield Case("stimuli faces", f"stimuli faces --seed {seed} --out out", "8 stimuli")
    line = f"stimuli morph photos --landmarks landmarks.csv --no-calibrate {count}"
    yield Case("stimuli morph --no-calibrate", line, size, inputs.photographs)
    for name in ("rings", "gratings"):
        yield Case(f"stimuli {name}", f"stimuli {name} {count}", size)
    for name in ("images", "audit"):
        yield Case(f"stimuli {name}", f"stimuli {name} pictures --out out", size, inputs.pictures)


def _on_studies(scale, seed):
    people, new = inputs.people(scale), {"files": inputs.new_study}
    study = f"{people} people", inputs.study
    yield Case("init", "init out", warm=True)
    yield Case("check --no-devices", "check new --no-devices", **new, warm=True)
    yield Case("run --dry-run --headless", "run new --subject 01 --dry-run --headless", **new)
    yield Case("freeze", "freeze new", **new)
    line = f"power new --cohorts {1000 * scale} --seed {seed}"
    yield Case("power", line, f"{1000 * scale:,} cohorts", **new)
    line = f"agents --agents {10 * scale} --seed {seed} --out out"
    yield Case("agents", line, f"{10 * scale} a condition")
    yield Case("demo", "demo out")
    yield Case("simulate", f"simulate study --subjects {people} --seed {seed}", study[0])
    yield Case("analyze", "analyze study", *study)
    yield Case("analyze, unchanged", "analyze study", *study, after="analyze study")
    yield Case("fetch", "fetch study --subject 01", *study)
    yield Case("backup", "backup study --to copy", *study)
    yield Case("export", "export study --out out", *study)
    yield Case("withdraw", "withdraw study --subject 01 --yes", *study)
