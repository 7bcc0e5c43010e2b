"""Where results go, checked before the work starts."""

from pathlib import Path

from cardgym.envs.errors import InputError

from .. import runs


def refuse_taken(out: Path | None) -> None:
    """As for a training run, but with no advice to resume."""
    try:
        runs.refuse_taken(out)
    except InputError:
        raise InputError(f"{out} already exists, and is never overwritten: choose another --out") from None
