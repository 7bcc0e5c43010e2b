"""`cardgym plot`."""

import os
from dataclasses import dataclass
from pathlib import Path

import tyro

from cardgym.agents.runs.curves import METRICS, draw_curves, read_metrics
from cardgym.agents.runs.folder import SETTINGS, read_settings
from cardgym.envs.errors import InputError

from ..image_files import check_image_path, write_image
from ..output import escape, print_json

MAX_RUNS = 20


@dataclass(kw_only=True)
class Args:
    """Draw the learning curves of several runs together."""

    runs: tyro.conf.Positional[list[Path]]
    """The folders of training or solver runs."""
    out: Path = Path("curves.png")
    """The picture to write: .png, .svg or .pdf."""
    labels: tuple[str, ...] = ()
    """A name for each run. By default, its folder."""
    title: str | None = None
    """By default, the runs' environments."""
    json: bool = False
    """Print one JSON object."""


def run(args: Args) -> None:
    image_format = check_image_path("--out", args.out, ["png", "svg", "pdf"])
    folders = [path.parent if path.name == METRICS else path for path in args.runs]
    if not 1 <= len(folders) <= MAX_RUNS:
        raise InputError(f"name 1 to {MAX_RUNS} runs' folders, not {len(folders)}")
    if args.labels and not len(folders) == len(args.labels) == len(set(args.labels)):
        raise InputError(f"--labels needs a different name for each of the {len(folders)} runs")
    labels = [escape(label) for label in args.labels or map(str, folders)]
    runs = {label: read_metrics(folder) for label, folder in zip(labels, folders, strict=True)}
    title = _environments(folders) if args.title is None else args.title
    write_image(args.out, draw_curves(runs, escape(title), image_format))
    if args.json:
        print_json({"plot": str(args.out), "runs": [str(folder) for folder in folders]})
    else:
        print(escape(f"wrote {args.out}"))


def _environments(folders: list[Path]) -> str:
    settings = [read_settings(folder)["settings"] for folder in folders if os.path.isfile(folder / SETTINGS)]
    return ", ".join(dict.fromkeys(str(each["env"]) for each in settings if "env" in each))
