"""The files that hold a call's tensors, and when two calls agree."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load, save
from torch import Tensor
from torch.utils import _pytree as pytree

#: A float agrees within `TOLERANCE * (1 + abs(expected))`. Other elements must be equal.
TOLERANCE = 1e-4
#: What two sets of outputs must differ by somewhere, for an error of their own size to be far beyond the tolerance.
LEAST_SPREAD = 100 * TOLERANCE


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
    torch.testing.assert_close(found, expected, rtol=TOLERANCE, atol=TOLERANCE)
    pairs = list(zip(found, expected, strict=True))
    if not all(torch.equal(x, y) for x, y in pairs if not y.is_floating_point()):
        raise AssertionError("integers differ")
    return max(float(((x - y).abs() / (1 + y.abs())).max()) for x, y in pairs if y.is_floating_point())


def require_telling(outputs: Sequence[Tensor], for_other_inputs: Sequence[Tensor]) -> None:
    """Raises AssertionError unless each output is finite and not constant, and one depends on the inputs."""
    for index, output in enumerate(outputs):
        if not output.isfinite().all() or output.max() - output.min() < LEAST_SPREAD:
            raise AssertionError(f"output {index} is constant or not finite")
    if all((x - y).abs().max() < LEAST_SPREAD for x, y in zip(outputs, for_other_inputs, strict=True)):
        raise AssertionError("the outputs hardly depend on the inputs")
