"""The same kernels on a GPU: one thread for each row, over torch tensors that Numba shares without a copy.

Under Numba's simulator (`NUMBA_ENABLE_CUDASIM=1`) the tensors stay on the CPU, and everything else is the same.
"""

import warnings
from functools import cache
from importlib.util import find_spec
from typing import Any

import numba
import numpy as np
import torch

from ..errors import InputError
from .compiler import Array, RowKernel, bound
from .memory import Memory

SIMULATED = bool(numba.config.ENABLE_CUDASIM)
THREADS_IN_BLOCK = 8 if SIMULATED else 128
_TORCH_TYPES = {"bool": torch.bool, "int8": torch.int8, "int64": torch.int64}
_TORCH_TYPES |= {"float32": torch.float32, "float64": torch.float64}

cuda: Any = None  # `numba.cuda`, once `load_cuda` has found it


def load_cuda() -> Any:
    global cuda
    if cuda is None:
        if not hasattr(np, "row_stack"):  # numba-cuda has needed it since before NumPy 2.5 dropped it
            setattr(np, "row_stack", np.vstack)  # noqa: B010
        from numba import cuda
    return cuda


def _row(row: int, *arguments: Any) -> None:
    """The name under which `_grid` finds its kernel."""


def _grid(rows: int, arguments: tuple[Any, ...]) -> None:
    row = cuda.grid(1)
    if row < rows:
        _row(row, *arguments)


def grid_function(kernel: RowKernel) -> Any:
    """The Python function that is compiled for the GPU."""
    load_cuda()
    return bound(_grid, kernel.row, kernel.name)


@cache
def _compiled(kernel: RowKernel) -> Any:
    return load_cuda().jit(grid_function(kernel))


def _shared(argument: Any) -> Any:
    if not isinstance(argument, torch.Tensor):
        return argument
    return argument.numpy() if SIMULATED else cuda.as_cuda_array(argument, sync=False)


def launch(kernel: RowKernel, rows: int, arguments: tuple[Any, ...], device: str) -> None:
    """Queue a kernel on torch's current stream, so that the two need no waiting for each other."""
    compiled, blocks = _compiled(kernel), -(-rows // THREADS_IN_BLOCK)
    if SIMULATED:
        compiled[blocks, THREADS_IN_BLOCK](rows, tuple(map(_shared, arguments)))
        return
    with cuda.gpus[torch.device(device).index], warnings.catch_warnings():
        warnings.filterwarnings("ignore", message=".*Grid size.*")  # a small batch is the caller's choice
        stream = cuda.external_stream(torch.cuda.current_stream(device).cuda_stream)
        compiled[blocks, THREADS_IN_BLOCK, stream](rows, tuple(map(_shared, arguments)))


def missing_for_gpu(needs_kernels: bool) -> list[str]:
    """What this machine lacks."""
    missing = []
    if torch.version.cuda is None:
        missing.append(f"a CUDA build of torch (this is {torch.__version__}) and an NVIDIA GPU")
    elif not torch.cuda.is_available():
        missing.append("an NVIDIA GPU with its driver (torch finds none)")
    if needs_kernels and find_spec("numba_cuda") is None:
        missing.append("the cuda extra (in a clone: pip install '.[cuda]')")
    return missing


class CudaMemory(Memory):
    """A GPU's memory."""

    def __init__(self, device: str, needs_kernels: bool = True) -> None:
        if SIMULATED:
            self.device = device
            return
        if missing := missing_for_gpu(needs_kernels):
            raise InputError(f"the device {device} needs {', and '.join(missing)}")
        index = int(device.partition(":")[2] or torch.cuda.current_device())
        if index >= torch.cuda.device_count():
            raise InputError(f"there is no device {device}: this machine has {torch.cuda.device_count()} GPU(s)")
        self.device = self.torch_device = f"cuda:{index}"

    def available(self) -> float:
        if SIMULATED:
            return super().available()
        cached = torch.cuda.memory_reserved(self.device) - torch.cuda.memory_allocated(self.device)
        return torch.cuda.mem_get_info(self.device)[0] + cached

    def zeros(self, shape: Any, dtype: Any) -> Any:
        return torch.zeros(shape, dtype=_TORCH_TYPES[np.dtype(dtype).name], device=self.torch_device)

    def array(self, values: Any, dtype: Any) -> Any:
        tensor = values if isinstance(values, torch.Tensor) else torch.from_numpy(np.array(values, dtype))
        return tensor.detach().to(self.torch_device, _TORCH_TYPES[np.dtype(dtype).name]).contiguous()

    def exactly(self, name: str, values: Any, dtype: type) -> Any:
        # An empty slice has the tensor's type, and costs nothing to bring over.
        super().exactly(
            name, values.flatten()[:0].detach().cpu() if isinstance(values, torch.Tensor) else values, dtype
        )
        return self.array(values, dtype)

    def records(self, octets: Any, dtype: np.dtype[Any]) -> Any:
        if SIMULATED:
            return super().records(octets.numpy(), dtype)
        with load_cuda().gpus[octets.device.index]:
            flat = _shared(octets.view(-1))
            return type(flat)((len(octets),), (dtype.itemsize,), dtype, gpu_data=flat.gpu_data)

    def read_only(self, array: Any) -> Any:
        """Torch has no read-only tensors."""
        return array

    def to_host(self, array: Any) -> Array:
        return np.asarray(array.cpu())
