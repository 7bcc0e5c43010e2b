"""A run's checkpoint: one safetensors file, so that it is either whole or absent."""

import json
from dataclasses import dataclass
from pathlib import Path

import safetensors.torch
from torch import Tensor

from cardgym.envs.errors import InputError, check_float, check_int
from cardgym.envs.records import check_format

from ..files import write_whole
from ..runs.curves import Row

FORMAT = 1
CHECKPOINT = "checkpoint.safetensors"


@dataclass
class Checkpoint:
    steps: int
    seconds: float
    metrics: list[Row]
    tensors: dict[str, Tensor]

    def save(self, folder: Path) -> None:
        position = {"format": FORMAT, "steps": self.steps, "seconds": self.seconds, "metrics": self.metrics}
        write_whole(folder / CHECKPOINT, safetensors.torch.save(self.tensors, {"cardgym": json.dumps(position)}))

    @classmethod
    def load(cls, folder: Path) -> "Checkpoint":
        path = folder / CHECKPOINT
        if not path.is_file():
            raise InputError(f"{folder} cannot be resumed: it has no {CHECKPOINT}")
        try:
            with safetensors.safe_open(path, "pt") as file:
                position = json.loads(file.metadata()["cardgym"])
                check_format(position, FORMAT, str(path))
                tensors = {name: file.get_tensor(name).clone() for name in list(file.keys())}
            if not all(tensor.isfinite().all() for tensor in tensors.values()):
                raise ValueError("its numbers are not all finite")
            metrics = [{name: float(value) for name, value in row.items()} for row in position["metrics"]]
            return cls(
                check_int("steps", position["steps"], 0), check_float("seconds", position["seconds"]), metrics, tensors
            )
        except InputError:
            raise
        except (OSError, LookupError, TypeError, ValueError, AttributeError, safetensors.SafetensorError) as error:
            raise InputError(f"{path} is damaged: {error}") from None
