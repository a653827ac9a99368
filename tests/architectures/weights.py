"""Random weights with which every layer shows in the outputs.

The libraries start many layers at zero or close to it, and batch norm as the identity, which would hide a wrong result.
"""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn

#: The share of their mean that is added to the variances, so that a nearly constant channel does not amplify rounding.
VARIANCE_FLOOR = 0.1


def randomize(module: nn.Module, inputs: Sequence[Tensor]) -> None:
    """Draws every parameter anew, gives batch norms the statistics of `inputs`, and leaves the module in eval mode."""
    with torch.no_grad():
        for parameter in module.parameters():
            fan_in = parameter.shape[1:].numel()
            if fan_in > 1:
                # Stacks of convolutions may have no norm to make up for what their activations take away.
                gain = 2 if parameter.dim() >= 4 else 1
                parameter.normal_(std=math.sqrt(gain / fan_in))
            else:
                parameter.add_(torch.randn_like(parameter), alpha=0.2)

        norms = [part for part in module.modules() if isinstance(part, nn.modules.batchnorm._BatchNorm)]
        module.eval()
        for norm in norms:
            norm.train()
            norm.momentum = 1.0
        module(*inputs)
        for norm in norms:
            norm.eval()
            norm.running_var += VARIANCE_FLOOR * norm.running_var.mean()
