"""A run's metrics as CSV, and learning curves drawn from them."""

import csv
import io
from collections.abc import Mapping, Sequence
from pathlib import Path

from cardgym.envs.errors import InputError

from ..files import read_text

METRICS = "metrics.csv"
MAX_METRICS_BYTES = 2**28
Row = dict[str, float]
_MEASURES = {"win_rate": "win rate", "payoff": "mean payoff"}


def metrics_text(rows: Sequence[Row]) -> str:
    text = io.StringIO()
    writer = csv.DictWriter(text, list(dict.fromkeys(name for row in rows for name in row)), lineterminator="\n")
    writer.writeheader()
    writer.writerows({name: f"{value:.{15 if name == 'steps' else 6}g}" for name, value in row.items()} for row in rows)
    return text.getvalue()


def read_metrics(folder: Path) -> list[Row]:
    path = folder / METRICS
    if not path.is_file():
        raise InputError(f"{folder} is not a training run: it has no {METRICS}")
    lines = [line for line in read_text(path, MAX_METRICS_BYTES).splitlines() if line.strip(" \t,;")]
    try:
        table = csv.DictReader(lines, delimiter=max(",;\t", key=(lines or [""])[0].count))
        rows = [{name.strip().lower(): float(value) for name, value in row.items() if value} for row in table]
    except (ValueError, TypeError, AttributeError, csv.Error) as error:
        raise InputError(f"{path} is damaged: {error}") from None
    if not rows or any("steps" not in row for row in rows):
        raise InputError(f"{path} is damaged: it has no column of steps")
    return rows


def draw_curves(runs: Mapping[str, Sequence[Row]], title: str, image_format: str = "png") -> bytes:
    """Win rate and payoff against steps, with their 95% intervals: a line for each run."""
    from matplotlib.figure import Figure
    from matplotlib.ticker import EngFormatter

    figure = Figure((10, 3.8), dpi=100, layout="constrained")
    figure.suptitle(title, parse_math=False)
    for axes, (measure, label) in zip(figure.subplots(1, 2), _MEASURES.items(), strict=True):
        for rows in runs.values():
            steps, values = ([row[name] for row in rows] for name in ("steps", measure))
            (line,) = axes.plot(steps, values, marker=".")
            low, high = ([row.get(f"{measure}_{end}", row[measure]) for row in rows] for end in ("low", "high"))
            axes.fill_between(steps, low, high, color=line.get_color(), alpha=0.2, linewidth=0)
        axes.set(xlabel="decisions", ylabel=label)
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.grid(alpha=0.3)
    if len(runs) > 1:
        for text in figure.legend(axes.lines, list(runs), loc="outside lower center", ncols=2).get_texts():
            text.set_parse_math(False)
    figure.savefig(image := io.BytesIO(), format=image_format)
    return image.getvalue()
