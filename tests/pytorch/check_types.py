"""Compares inferred types with PyTorch's results. Each check raises AssertionError."""

from collections.abc import Iterator
from typing import Any

import torch
from calls import REFUSALS, Call, assert_same, with_dims_reversed
from declared import DTYPE_NAMES, DTYPES, Record

COMMON_DTYPES = [DTYPES[name] for name in ("bool", "u8", "i8", "i16", "i32", "i64", "f16", "bf16", "f32", "f64", "c64")]
_KINDS = {bool: "boolean", int: "integer", float: "real", complex: "opaque", type(None): "undefined"}


def _agree(inferred: list[int | None], real: Any) -> bool:
    """A size that depends on data agrees with any."""
    return len(inferred) == len(real) and all(a is None or a == b for a, b in zip(inferred, real, strict=True))


def _compare(inferred: Record, real: Any, with_strides: bool) -> None:
    if not isinstance(real, torch.Tensor):
        assert inferred.kind == _KINDS[type(real)], f"kind {inferred.kind} for {real}"
        assert real is None or inferred.value in (None, real), f"value {inferred.value} instead of {real}"
        return
    assert inferred.kind == "tensor", f"kind {inferred.kind} for a tensor"
    assert inferred.dtype == DTYPE_NAMES[real.dtype], f"dtype {inferred.dtype} instead of {DTYPE_NAMES[real.dtype]}"
    assert _agree(inferred.shape, real.shape), f"shape {inferred.shape} instead of {list(real.shape)}"
    if with_strides and inferred.strides is not None and real.numel() > 0:
        # The stride of a dim of size 1 places no element.
        strides = [stride if size > 1 else None for stride, size in zip(inferred.strides, real.shape, strict=True)]
        assert _agree(strides, real.stride()), f"strides {inferred.strides} instead of {list(real.stride())}"
        assert inferred.offset in (None, real.storage_offset()), (
            f"offset {inferred.offset}, not {real.storage_offset()}"
        )


def compare_types(description: Record, results: list[Any], with_strides: bool = True) -> None:
    assert description.error is None, f"refused: {description.error}"
    assert len(description.types) == len(results), f"{len(description.types)} results instead of {len(results)}"
    for inferred, real in zip(description.types, results, strict=True):
        _compare(inferred, real, with_strides)


def check_types(call: Call) -> None:
    compare_types(call.describe(), call.run())


def check_refusal(call: Call) -> None:
    assert not call.runs(), "PyTorch takes it"
    assert call.describe().error is not None, "graft takes it"


def check_symbolic_types(call: Call) -> None:
    """The formulas that graft infers from symbols give the real sizes."""
    description = call.describe(symbolic=True)
    # Constant arguments tie down some sizes, such as that of a tensor cut into a fixed number of results.
    if description.error is None or not any(result.is_list for result in call.schema.results):
        compare_types(description, call.run())


def check_other_strides(call: Call) -> None:
    """An op that is indifferent to strides gives the same elements for operands in another order."""
    if call.describe().effects.stride_use != "indifferent":
        return
    expected = call.run()
    count = len(call.operands())
    for reordered in {range(count), range(1), range(1, count)}:
        positions = iter(range(count))
        variant = call.with_tensors(
            lambda t, at=positions, of=reordered: with_dims_reversed(t) if next(at) in of else t
        )
        results = variant.run()
        try:
            compare_types(variant.describe(), results)
            for actual, whole in zip(results, expected, strict=True):
                assert_same(actual, whole, "a result")
        except AssertionError as error:
            raise AssertionError(f"as {variant}: {error}") from None


def dtype_variants(call: Call) -> Iterator[Call]:
    """The call with its data in each common dtype. The data are its float32 tensors, or else those like the first."""
    dtypes = [tensor.dtype for tensor in call.operands()]
    if not dtypes:
        if any(parameter.name == "dtype" for parameter in call.schema.parameters):
            yield from (call.with_args({"dtype": dtype}) for dtype in COMMON_DTYPES)
        return
    if any(parameter.kind == "Graph" for parameter in call.schema.parameters):
        return
    data = torch.float32 if torch.float32 in dtypes else dtypes[0]
    for dtype in COMMON_DTYPES:
        # Ones lie in the domain of nearly every op, so that only the dtype can be refused.
        yield call.with_tensors(lambda t, to=dtype: torch.ones_like(t, dtype=to) if t.dtype == data else t)


def check_dtypes(call: Call) -> None:
    wrong = []
    for variant in dtype_variants(call):
        description = variant.describe()
        try:
            results = variant.run()
        except REFUSALS:
            if call.exact_dtypes and description.error is None:
                wrong.append(f"{variant}: PyTorch refuses it")
            continue
        try:
            compare_types(description, results, with_strides=False)
        except AssertionError as error:
            wrong.append(f"{variant}: {error}")
    assert not wrong, "\n  ".join(["", *wrong])
