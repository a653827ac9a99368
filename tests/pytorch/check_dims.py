"""Proves dim maps by running calls in pieces. Each check raises AssertionError."""

import functools
import itertools
import math
from typing import Any

import declared
import torch
from calls import REFUSALS, Call, assert_same, laid_over, leaves, map_leaves, storage_of
from declared import Record

Axes = list[list[int]]

_COMBINERS = {
    "sum": torch.add,
    "mean": torch.add,
    "product": torch.mul,
    "max": torch.maximum,
    "min": torch.minimum,
    "any": torch.maximum,
    "all": torch.minimum,
}


def _get(call: Call, slot: Record) -> Any:
    value = call.args[call.schema.parameters[slot.argument].name]
    return value if slot.item is None else value[slot.item]


def _set(call: Call, slot: Record, new: Any) -> Call:
    parameter = call.schema.parameters[slot.argument]
    if slot.item is None:
        return call.with_args({parameter.name: new})
    items = leaves(call.args.get(parameter.name, declared.decode(call.schema.defaults[slot.argument])))
    if len(items) == 1 and not parameter.is_dim:
        items *= max(parameter.length, 1)
    items[slot.item] = new
    return call.with_args({parameter.name: items})


def _dims_with(axes: Axes, factor: int) -> list[int]:
    return [dim for dim, axis in enumerate(axes) if factor in axis]


def _expose(tensor: torch.Tensor, dim: int, axis: list[int], factor: int, sizes: list[int]) -> torch.Tensor:
    """Divides a dim in three: the factors outside `factor`, itself, and those inside it."""
    at = axis.index(factor)
    if len(axis) == 1:
        return tensor.unsqueeze(dim).unsqueeze(dim + 2)
    outer, inner = (math.prod(sizes[other] for other in part) for part in (axis[:at], axis[at + 1 :]))
    return tensor.unflatten(
        dim, (outer, tensor.size(dim) // (outer * inner) if outer * inner else sizes[factor], inner)
    )


def _window(tensor: torch.Tensor, dim: int, window: Record, piece: range) -> torch.Tensor:
    """What the piece of the result reads, with the fill for what lies outside the tensor."""
    first = piece[0] * window.stride - window.padding
    last = piece[-1] * window.stride - window.padding + (window.kernel - 1) * window.dilation
    fill = float(window.fill)
    if math.isinf(fill) and not tensor.is_floating_point():
        fill = torch.iinfo(tensor.dtype).min if fill < 0 else torch.iinfo(tensor.dtype).max
    outside = torch.full((*tensor.shape[:dim], 1, *tensor.shape[dim + 1 :]), fill, dtype=tensor.dtype)
    lines = [tensor.narrow(dim, at, 1) if 0 <= at < tensor.size(dim) else outside for at in range(first, last + 1)]
    return torch.cat(lines, dim)


def _piece_of_call(call: Call, dims: Record, factor: int, piece: range) -> Call:
    described = dims.factors[factor]
    sizes = [other.size for other in dims.factors]
    for operand in dims.operands:
        tensor = _get(call, operand)
        for dim in _dims_with(operand.axes, factor):
            exposed = _expose(tensor, dim, operand.axes[dim], factor, sizes)
            if described.role == "windowed":
                exposed = _window(exposed, dim + 1, described, piece)
            else:
                exposed = exposed.narrow(dim + 1, piece.start, len(piece))
            tensor = exposed.flatten(dim, dim + 2).clone(memory_format=torch.contiguous_format)
        if operand.addend and described.role == "reduced" and piece.start > 0:
            tensor = torch.zeros_like(tensor)
        call = _set(call, operand, tensor)
    sizes[factor] = len(piece)
    for argument in dims.piece_arguments:
        if factor in argument.axis:
            extent = math.prod(sizes[other] for other in argument.axis)
            call = _set(call, argument, extent if argument.meaning == "extent" else 0)
    return call


def _rejoin(parts: list[Any], pieces: list[range], axes: Axes, dims: Record, factor: int) -> list[Any]:
    """What must each equal the whole: the joined parts, or every part if the factor does not concern them."""
    described = dims.factors[factor]
    if found := _dims_with(axes, factor):
        assert len(found) == 1 and described.role != "reduced", "a result cannot be put together along it"
        sizes = [other.size for other in dims.factors]
        exposed = []
        for part, piece in zip(parts, pieces, strict=True):
            sizes[factor] = len(piece)
            exposed.append(_expose(part, found[0], axes[found[0]], factor, sizes))
        return [torch.cat(exposed, found[0] + 1).flatten(found[0], found[0] + 2)]
    if described.role != "reduced" or parts[0] is None:
        return parts
    if described.combiner == "mean":
        parts = [part * (len(piece) / described.size) for part, piece in zip(parts, pieces, strict=True)]
    return [functools.reduce(_COMBINERS[described.combiner], parts)]


def _uneven_pieces(size: int) -> list[range]:
    cuts = sorted({0, 1, size} | ({3} if size > 5 else set()))
    return [range(start, stop) for start, stop in itertools.pairwise(cuts)]


def _check_split(call: Call, description: Record, factor: int) -> None:
    dims = description.dims
    written = [
        operand
        for operand in dims.operands
        if description.effects.written >> operand.argument & 1 and not description.effects.changes_metadata
    ]

    def outcome(of: Call) -> list[Any]:
        of = of.copy()
        return [*of.run_in_place(), *(_get(of, operand) for operand in written)]

    pieces = _uneven_pieces(dims.factors[factor].size)
    outcomes = [outcome(_piece_of_call(call, dims, factor, piece)) for piece in pieces]
    all_axes = [*dims.results, *(operand.axes for operand in written)]
    for at, (axes, whole, *parts) in enumerate(zip(all_axes, outcome(call), *outcomes, strict=True)):
        for joined in _rejoin(parts, pieces, axes, dims, factor):
            assert_same(joined, whole, f"result {at}")


def _reverse(tensor: torch.Tensor, axes: Axes, dims: Record, factor: int) -> torch.Tensor:
    sizes = [other.size for other in dims.factors]
    for dim in _dims_with(axes, factor):
        tensor = _expose(tensor, dim, axes[dim], factor, sizes).flip(dim + 1).flatten(dim, dim + 2)
    return tensor


def _check_indexed(call: Call, dims: Record, factor: int) -> None:
    """Reversing the factor changes nothing, if the values of the operand that selects along it are reversed too."""
    size = dims.factors[factor].size
    expected = _reverse(call.run()[0], dims.results[0], dims, factor)
    for operand in dims.operands:
        call = _set(call, operand, _reverse(_get(call, operand), operand.axes, dims, factor))
    selectors = [tensor for tensor in call.operands() if tensor.dtype in (torch.int32, torch.int64)]
    # An op may also name one position, as `padding_idx` and `ignore_index` do.
    positions = [{name: size - 1 - at} for name, at in call.args.items() if type(at) is int and 0 <= at < size]
    for selector, position in itertools.product(selectors, [{}, *positions]):
        mirrored = torch.where((selector >= -size) & (selector < size), size - 1 - selector % size, selector)
        variant = call.with_args(position).with_tensors(lambda t, old=selector, new=mirrored: new if t is old else t)
        try:
            return assert_same(variant.run()[0], expected, "result 0")
        except REFUSALS:
            continue
    raise AssertionError("no operand selects along it")


def check_factors(call: Call, description: Record | None = None) -> list[str]:
    """Returns the role of each factor that was put to the test. `description` stands in for the declared one."""
    description = description or call.describe()
    tested = []
    for factor, described in enumerate(description.dims.factors):
        if described.role == "whole" or described.size is None or described.size < 2:
            continue
        try:
            if described.role == "indexed":
                _check_indexed(call, description.dims, factor)
            else:
                _check_split(call, description, factor)
        except REFUSALS as error:
            raise AssertionError(f"{described.role} factor {factor} of size {described.size}: {error}") from None
        tested.append(described.role)
    return tested


def _is_scalable(leaf: Any) -> bool:
    """Narrow types would round or wrap, and infinities give NaN."""
    if isinstance(leaf, torch.Tensor):
        return leaf.dtype.itemsize >= 4 and bool(leaf.isfinite().all())
    return leaf is None or (not isinstance(leaf, bool) and math.isfinite(leaf))


def check_linearity(call: Call, linear_sets: list[int] | None = None) -> int:
    """Checks f(y - 3x) = f(y) - 3f(x), and returns for how many sets. `linear_sets` stand in for the declared ones."""

    def combined(leaf: Any, weight: int) -> Any:
        if not isinstance(leaf, torch.Tensor):
            return None if leaf is None else 2 + weight * leaf
        storage = storage_of(leaf)
        return laid_over(storage.flip(0) + 1 + weight * storage, leaf)

    tested = 0
    for bits in call.describe().dims.linear_sets if linear_sets is None else linear_sets:
        names = call.names(bits)
        if not names or next(iter(call.run()), None) is None:
            continue
        if not all(map(_is_scalable, leaves([call.args[name] for name in names]))):
            continue
        y, mixed = (
            call.with_args({name: map_leaves(call.args[name], functools.partial(combined, weight=w)) for name in names})
            for w in (0, -3)
        )
        assert_same(mixed.run()[0], y.run()[0] - 3 * call.run()[0], f"linearity in {' and '.join(names)}")
        tested += 1
    return tested
