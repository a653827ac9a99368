"""The samples as calls that both PyTorch and graft can be asked about."""

import functools
import importlib
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import declared
import torch
import torch._higher_order_ops.wrap
import torch.ao.quantization.fx._decomposed
from notation import Arguments, Computed, Samples

#: How PyTorch refuses a call.
REFUSALS = (RuntimeError, IndexError, ValueError, TypeError, AssertionError, ZeroDivisionError)


def torch_op(name: str) -> Any:
    """The op or Python function of that name."""
    first, *rest = name.split(".")
    root = importlib.import_module(first) if first in ("torch", "math", "_operator") else getattr(torch.ops, first)
    return functools.reduce(getattr, rest, root)


def leaves(value: Any) -> list[Any]:
    return [leaf for item in value for leaf in leaves(item)] if isinstance(value, list | tuple) else [value]


def tensors(value: Any) -> list[torch.Tensor]:
    return [leaf for leaf in leaves(value) if isinstance(leaf, torch.Tensor)]


def map_leaves(value: Any, function: Callable[[Any], Any]) -> Any:
    return [map_leaves(item, function) for item in value] if isinstance(value, list | tuple) else function(value)


def storage_of(tensor: torch.Tensor) -> torch.Tensor:
    """All of its storage, as a vector."""
    return torch.empty(0, dtype=tensor.dtype).set_(tensor.untyped_storage())


def laid_over(storage: torch.Tensor, tensor: torch.Tensor) -> torch.Tensor:
    """A tensor with the sizes, strides and offset of `tensor` and the elements of `storage`."""
    result = torch.empty(0, dtype=storage.dtype)
    return result.set_(storage.untyped_storage(), tensor.storage_offset(), tensor.shape, tensor.stride())


def _show(value: Any) -> str:
    if isinstance(value, torch.Tensor):
        strides = "" if value.is_contiguous() else f"/{list(value.stride())}"
        return f"{declared.DTYPE_NAMES[value.dtype]}{list(value.shape)}{strides}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_show, value))}]"
    return "graph" if isinstance(value, torch.fx.GraphModule) else repr(value)


@dataclass(frozen=True)
class Call:
    op: str
    #: Those that are given, by name.
    args: dict[str, Any]
    legal: bool = True

    def __str__(self) -> str:
        return f"{self.op}({', '.join(f'{name}={_show(value)}' for name, value in self.args.items())})"

    @property
    def schema(self) -> declared.Record:
        return declared.ops()[self.op]

    @property
    def has_subgraphs(self) -> bool:
        """If so, its operands must stay of the types for which those were traced."""
        return any(parameter.kind == "Graph" for parameter in self.schema.parameters)

    def names(self, bits: int) -> list[str]:
        """The given arguments in a set of positions."""
        parameters = enumerate(self.schema.parameters)
        return [parameter.name for at, parameter in parameters if bits >> at & 1 and parameter.name in self.args]

    def operands(self) -> list[torch.Tensor]:
        return tensors(list(self.args.values()))

    def describe(self, symbolic: bool = False) -> declared.Record:
        return declared.describe(self.op, self.args, symbolic)

    def with_args(self, changes: dict[str, Any]) -> "Call":
        return replace(self, args=self.args | changes)

    def with_tensors(self, function: Callable[[torch.Tensor], torch.Tensor]) -> "Call":
        def convert(leaf: Any) -> Any:
            return function(leaf) if isinstance(leaf, torch.Tensor) else leaf

        return self.with_args({name: map_leaves(value, convert) for name, value in self.args.items()})

    def copy(self) -> "Call":
        """The same call on tensors with storage of their own."""
        return self.with_tensors(lambda tensor: laid_over(storage_of(tensor).clone(), tensor))

    def run_in_place(self) -> list[Any]:
        """The results, from seed 0 and with lists flattened. The op may write the call's own tensors."""
        op = torch_op(self.op)
        args = {
            name: map_leaves(value, lambda leaf: int(leaf) if isinstance(leaf, Computed) else leaf)
            for name, value in self.args.items()
        }
        torch.default_generator.manual_seed(0)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            if isinstance(op, torch._ops.OpOverload):
                results = op(**args)
            else:
                *fixed, last = args.values()
                results = op(*fixed, *last) if self.schema.parameters[-1].variadic else op(*fixed, last)
        return leaves(results) if self.schema.results else []

    def run(self) -> list[Any]:
        return self.copy().run_in_place()

    def runs(self) -> bool:
        try:
            self.run()
        except REFUSALS:
            return False
        return True


def bind(op: str, arguments: Arguments) -> Call:
    names = [parameter.name for parameter in declared.ops()[op].parameters]
    args = dict(zip(names[: len(arguments.positional)], arguments.positional, strict=True)) | arguments.named
    return Call(op, args, arguments.legal)


def overlaps(tensor: torch.Tensor) -> bool:
    return any(size > 1 and stride == 0 for size, stride in zip(tensor.shape, tensor.stride(), strict=True))


def _from_twin(op: declared.Record, calls: list[Call]) -> Iterator[Call]:
    """The twin's legal calls that PyTorch also takes in place."""
    for call in calls:
        pairs = zip(call.schema.parameters, op.parameters, strict=False)
        args = {own.name: call.args[twin.name] for twin, own in pairs if twin.name in call.args}
        if call.legal and (in_place := replace(call, op=op.name, args=args)).runs():
            yield in_place


@functools.cache
def calls_by_op() -> dict[str, list[Call]]:
    found: dict[str, list[Call]] = {name: [] for name in declared.ops()}
    for path in sorted(Path(__file__).parent.glob("samples_*.py")):
        samples: Samples = importlib.import_module(path.stem).SAMPLES
        for op, listed in samples.by_op.items():
            if op not in found:
                raise LookupError(f"{path.name} has samples of {op}, which is not in all_ops")
            found[op] += [bind(op, arguments) for arguments in listed]
    for op in declared.ops().values():
        found[op.name] += _from_twin(op, found.get(op.twin, []))
    return found


def with_dims_reversed(tensor: torch.Tensor) -> torch.Tensor:
    """The same elements, with the first dim innermost in memory."""
    order = list(reversed(range(tensor.dim())))
    return tensor.permute(order).contiguous().permute(order)


def assert_same(actual: Any, expected: Any, what: str) -> None:
    """Equal up to the rounding of a sum in another order."""
    if not isinstance(expected, torch.Tensor):
        if actual != expected:
            raise AssertionError(f"{what}: {actual} instead of {expected}")
        return
    inexact = expected.is_floating_point() or expected.is_complex()
    tolerance = (1e-4 if torch.finfo(expected.dtype).bits > 16 else 6e-2) if inexact else 0
    torch.testing.assert_close(
        actual, expected, rtol=tolerance, atol=tolerance, equal_nan=True, msg=lambda detail: f"{what}: {detail}"
    )
