"""Optimiser steps that treat a linear layer's inputs as centred. The network and its stored weights keep their form.

Features that are mostly flags have a mean far from 0. A small change of a unit's weights along that mean then shifts
the unit's output for every input at once. That is noise, and it often turns a ReLU off for good.

So a step changes `W` and `c` in `W (x - mean) + c`, which is the same layer as `W x + b` with `c = b + W mean`. See
Schraudolph, "Centering Neural Network Gradient Factors" (1998).
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

import torch
from torch import Tensor, nn


class CentredLayer(NamedTuple):
    weight: Tensor
    bias: Tensor
    mean: Tensor  # of the layer's inputs


@torch.no_grad()
def with_input_means(biases: Mapping[nn.Linear, Tensor], forward: Callable[[], object]) -> list[CentredLayer]:
    """Return the layers, each with the mean of the inputs that it gets during `forward()`; 0 if it gets none.

    Args:
        biases: For each layer, the bias that is added to its outputs.
        forward: Runs the network on some typical inputs.
    """
    sums = {layer: layer.weight.new_zeros(layer.in_features) for layer in biases}
    counts = dict.fromkeys(biases, 0)

    def add_inputs(layer: nn.Linear, arguments: tuple[Tensor, ...], keywords: dict[str, Tensor]) -> None:
        (inputs,) = *arguments, *keywords.values()
        rows = inputs.reshape(-1, layer.in_features)
        sums[layer] += rows.sum(0, dtype=torch.float32)
        counts[layer] += len(rows)

    with ExitStack() as hooks:
        for layer in biases:
            hooks.enter_context(layer.register_forward_pre_hook(add_inputs, with_kwargs=True))
        forward()
    return [CentredLayer(layer.weight, bias, sums[layer] / max(counts[layer], 1)) for layer, bias in biases.items()]


@contextmanager
def centred(layers: Sequence[CentredLayer]) -> Iterator[None]:
    """Within this, the layers' biases and gradients are those for centred inputs. Step the optimisers in it."""
    trained = []
    with torch.no_grad():
        for weight, bias, mean in layers:
            if weight.grad is not None and bias.grad is not None:  # else one of them is frozen, or not used
                weight.grad.addr_(bias.grad, mean, alpha=-1)
                bias.addmv_(weight, mean)
                trained.append((weight, bias, mean))
        try:
            yield
        finally:
            for weight, bias, mean in trained:
                bias.addmv_(weight, mean, alpha=-1)
