"""How a run can fail when its settings are right."""


class TrainingError(RuntimeError):
    """A run that cannot go on: a full disk, a loss that turned NaN, a process that died."""
