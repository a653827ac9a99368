"""The files that hold a call's tensors, and when two calls agree."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load, save
from torch import Tensor
from torch.utils import _pytree as pytree

#: A float agrees within this share of `1 + abs(expected)`. Other elements must be equal.
TOLERANCES = {torch.float32: 1e-4, torch.bfloat16: 5e-2}
#: Elements that differ by less count as the same, where outputs must vary.
LEAST_SPREAD = 1e-2


def outputs_of(module: Any, *arguments: Tensor) -> list[Tensor]:
    with torch.no_grad():
        return list(pytree.tree_leaves(module(*arguments)))


def serialized(inputs: Sequence[Tensor], outputs: Sequence[Tensor]) -> bytes:
    named = {f"input.{i}": x for i, x in enumerate(inputs)} | {f"output.{i}": y for i, y in enumerate(outputs)}
    return bytes(save({name: tensor.contiguous().clone() for name, tensor in named.items()}))


def read(path: Path, role: str) -> list[Tensor]:
    """The tensors `ROLE.0`, `ROLE.1` and so on."""
    named = load(path.read_bytes())
    return [named[f"{role}.{i}"] for i in range(sum(name.startswith(f"{role}.") for name in named))]


def largest_error(found: Sequence[Tensor], expected: Sequence[Tensor]) -> float:
    """As a share of `1 + abs(expected)`. Raises AssertionError unless the tensors agree."""
    largest = 0.0
    for x, y in zip(found, expected, strict=True):
        tolerance = TOLERANCES.get(y.dtype, 0)
        torch.testing.assert_close(x, y, rtol=tolerance, atol=tolerance)
        largest = max(largest, float(((x.double() - y.double()).abs() / (1 + y.double().abs())).max()))
    return largest


def require_telling(outputs: Sequence[Tensor], for_other_inputs: Sequence[Tensor]) -> None:
    """Raises AssertionError unless each output is finite and not constant, and one depends on the inputs."""
    for index, output in enumerate(outputs):
        if not output.isfinite().all() or output.max() - output.min() < LEAST_SPREAD:
            raise AssertionError(f"output {index} is constant or not finite")
    if all((x - y).abs().max() < LEAST_SPREAD for x, y in zip(outputs, for_other_inputs, strict=True)):
        raise AssertionError("the outputs hardly depend on the inputs")
