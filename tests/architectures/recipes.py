"""How an architecture is described, and the parts that the descriptions share."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor, nn

Config = dict[str, Any]
Keywords = dict[str, Tensor]


@dataclass(frozen=True)
class Architecture:
    name: str
    build: Callable[[], nn.Module]
    #: Draws the arguments of a call. Its own parameters are sizes, whose defaults are traced.
    inputs: Callable[..., Sequence[Tensor]]
    #: Arguments for `inputs`. The dynamic forms leave open the dims that these change, and are run at these sizes.
    other_sizes: Mapping[str, int] = field(default_factory=dict)


class Calling(nn.Module):  # type: ignore[misc]
    """A module whose forward is `function(*parts, *inputs)`."""

    def __init__(self, function: Callable[..., Any], *parts: nn.Module) -> None:
        super().__init__()
        self.function = function
        self.parts = nn.ModuleList(parts)

    def forward(self, *inputs: Tensor) -> Any:
        return self.function(*self.parts, *inputs)


def called_by_keyword(
    name: str, build: Callable[[], nn.Module], inputs: Callable[..., Keywords], other_sizes: Mapping[str, int]
) -> Architecture:
    """For a model that takes keywords and gives a mapping, of which all tensors but a loss are kept."""

    def build_positional() -> nn.Module:
        keywords = list(inputs())

        def forward(net: nn.Module, *values: Tensor) -> list[Tensor]:
            outputs = net(**dict(zip(keywords, values, strict=True)))
            return [output for key, output in outputs.items() if isinstance(output, Tensor) and key != "loss"]

        return Calling(forward, build())

    return Architecture(name, build_positional, lambda **sizes: list(inputs(**sizes).values()), other_sizes)


def images(side: int) -> Callable[..., list[Tensor]]:
    return lambda batch=2, height=side, width=side: [torch.randn(batch, 3, height, width)]


def normal(*shapes: Sequence[int]) -> Callable[[], list[Tensor]]:
    return lambda: [torch.randn(shape) for shape in shapes]
