"""The house style of figures, and their way into files."""

import io
import warnings
from functools import cache
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib import font_manager
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure

from ...records.files import replacing
from .content import Chart
from .drawing import COLOURS, WARNING

_STYLE: Any = {
    "font.family": ["sans-serif", "DejaVu Sans"],
    "font.sans-serif": matplotlib.rcParamsDefault["font.sans-serif"],
    "font.size": 8,
    "axes.titlesize": 8.5,
    "axes.titley": 1.0,  # Else each pass measures all tick labels again, to place the title.
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.prop_cycle": f"cycler(color={list(COLOURS)})",
    "xtick.labelsize": 7,
    "ytick.labelsize": 7,
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
    "lines.linewidth": 1.2,
    "legend.frameon": False,
    "legend.fontsize": 7,
    # Labels come from users' files, where a dollar sign is no formula.
    "text.parse_math": False,
    # Text stays editable, and equal results give equal files.
    "svg.fonttype": "none",
    "pdf.fonttype": 42,
    "svg.hashsalt": "feargen",
}
_UNDATED = {"svg": {"Date": None}, "pdf": {"CreationDate": None}, "png": {}}
_STAMP_INCHES = 0.16
_USUAL_CHARACTERS = "".join(map(chr, range(32, 256))) + "–—‘’“”…−≤≥αβκλμστ₁₂"


def draw_chart(chart: Chart, simulated: bool) -> dict[str, bytes]:
    """The chart's files by their ending; the first is the one for the page."""
    files = {}
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        height = chart.height + simulated * _STAMP_INCHES
        figure = Figure((chart.width, height), dpi=72 if chart.for_paper else 130)
        if chart.for_paper:
            FigureCanvasSVG(figure)
        figure.set_layout_engine("constrained", rect=(0, 0, 1, chart.height / height))
        chart.draw(figure)
        if simulated:
            top = 1 - 0.03 / height
            figure.text(0.995, top, "SIMULATED DATA", ha="right", va="top", color=WARNING, size=7)
        # Left to itself, savefig would draw everything a second time for the layout.
        if layout := figure.get_layout_engine():
            layout.execute(figure)
        figure.set_layout_engine(None)
        for ending in ("svg", "pdf") if chart.for_paper else ("png",):
            if ending == "pdf":
                matplotlib.rcParams["font.sans-serif"] = [_short_font()]
            file = io.BytesIO()
            dpi = 300 if chart.for_paper else 130
            figure.savefig(file, format=ending, dpi=dpi, metadata=_UNDATED[ending])
            files[ending] = file.getvalue()
    return files


@cache
def _short_font() -> str:
    """The name of DejaVu Sans with only the usual characters; others come from the whole font.

    A PDF cuts its letters out of the font, which with 6,000 of them takes longer than drawing.
    """
    name = "Short DejaVu Sans"
    for file, weight in (("DejaVuSans.ttf", 400), ("DejaVuSans-Bold.ttf", 700)):
        short = Path(matplotlib.get_cachedir(), f"feargen-{matplotlib.__version__}-{file}")
        if not short.exists():
            _shorten(Path(matplotlib.get_data_path(), "fonts", "ttf", file), short)
        entry = font_manager.FontEntry(str(short), name=name, weight=weight, size="scalable")
        font_manager.fontManager.ttflist.append(entry)
    return name


def _shorten(whole: Path, short: Path) -> None:
    from fontTools import subset

    options = subset.Options(layout_features=["kern", "liga"], layout_scripts=["DFLT", "latn"])
    options.drop_tables += ["FFTM", "MATH"]
    cutter = subset.Subsetter(options)
    cutter.populate(text=_USUAL_CHARACTERS)
    with subset.load_font(whole, options) as font, replacing(short) as scratch:
        cutter.subset(font)
        font.save(scratch)
