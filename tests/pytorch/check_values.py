"""Compares what graft computes for a call with what PyTorch does. Each check raises AssertionError."""

import math
import zlib
from collections.abc import Iterator
from typing import Any

import declared
import torch
from calls import REFUSALS, Call, assert_same, laid_over, leaves, storage_of, with_dims_reversed
from declared import DTYPES, Record
from notation import Computed

_DTYPES = [DTYPES[name] for name in ("bool", "u8", "i32", "i64", "f16", "bf16", "f64", "c64")]
_SPECIAL = torch.tensor([math.nan, math.inf, -math.inf, 0.0, -0.0, 1.0, -1.0, 0.5, 2.5, -30.0, 100.0])


def _tensor(record: Record) -> torch.Tensor:
    dtype = DTYPES[record.dtype]
    if not record.elements:
        return torch.empty(record.shape, dtype=dtype)
    return torch.frombuffer(bytearray.fromhex(record.elements), dtype=dtype).view(record.shape)


def graft_results(call: Call, backend: str = "builtin") -> list[Any]:
    """What graft gives for a call, which it must run."""
    reply = declared.run(call.op, call.args, backend=backend, decomposed=False, symbolic=False)
    assert reply.error is None, f"refused: {reply.error}"
    return [_tensor(r) if hasattr(r, "elements") else declared.decode(r) for r in reply.results]


def graft_error(call: Call) -> str | None:
    return declared.run(call.op, call.args, backend="builtin", decomposed=False, symbolic=False).error


def _assert_equal(record: Any, real: Any, what: str, with_elements: bool) -> None:
    if not isinstance(real, torch.Tensor):
        actual = declared.decode(record)
        assert type(actual) is type(real), f"{what}: {actual!r} instead of {real!r}"
        assert actual == real or (actual != actual and real != real), f"{what}: {actual} instead of {real}"
        return
    assert hasattr(record, "elements"), f"{what}: {record} instead of a tensor"
    actual = _tensor(record)
    assert (actual.dtype, actual.shape) == (real.dtype, real.shape), f"{what}: {actual.dtype}{list(actual.shape)}"
    if with_elements and real.dtype == torch.float64:
        torch.testing.assert_close(actual, real, rtol=1e-9, atol=1e-9, equal_nan=True, msg=lambda d: f"{what}: {d}")
    elif with_elements and real.element_size() == 1 and real.is_floating_point():
        assert_same(actual.float(), real.float(), what)
    elif with_elements:
        assert_same(actual, real, what)


def _shares(a: Any, b: Any) -> bool:
    both = isinstance(a, torch.Tensor) and isinstance(b, torch.Tensor)
    return both and a.untyped_storage()._cdata == b.untyped_storage()._cdata


def check_call(call: Call, backend: str = "builtin", decomposed: bool = False, symbolic: bool = False) -> list[str]:
    """The results, their sharing of storage and the writes are PyTorch's. Gives the notes of `decompose`."""
    # In the order of the schema, in which graft numbers the operands.
    call = Call(call.op, {p.name: call.args[p.name] for p in call.schema.parameters if p.name in call.args})
    description = call.describe()
    assert description.error is None, f"inference refuses: {description.error}"
    effects = description.effects
    reply = declared.run(call.op, call.args, backend=backend, decomposed=decomposed, symbolic=symbolic)
    assert reply.error is None, f"refused: {reply.error}"
    real = call.copy()
    results = real.run_in_place()
    operands = [leaf for leaf in leaves(list(real.args.values())) if isinstance(leaf, torch.Tensor | Computed)]
    is_determined = not effects.random and not effects.proven
    assert len(reply.results) == len(results), f"{len(reply.results)} results instead of {len(results)}"
    for index, (record, result) in enumerate(zip(reply.results, results, strict=True)):
        _assert_equal(record, result, f"result {index}", is_determined)
        if (
            isinstance(result, torch.Tensor)
            and result.numel()
            and not (decomposed and effects.written)
            and not symbolic
        ):
            shares = [_shares(result, operand) for operand in operands]
            assert record.shares == shares, f"result {index} shares the storage of {record.shares}, not of {shares}"
    for index, (record, operand) in enumerate(zip(reply.operands, operands, strict=True)):
        if isinstance(operand, torch.Tensor):
            _assert_equal(record, operand, f"operand {index} afterwards", is_determined)
    return reply.notes


def _with_storage(call: Call, change: Any) -> Call:
    """The call with other storage behind its float32 tensors."""
    return call.with_tensors(lambda t: laid_over(change(storage_of(t)), t) if t.dtype == torch.float32 else t)


def variants(call: Call) -> Iterator[Call]:
    """The call, and those of these that PyTorch takes: in other dtypes, in another layout, and with special values."""
    generator = torch.Generator().manual_seed(zlib.crc32(str(call).encode()))

    def recast(storage: torch.Tensor, dtype: torch.dtype) -> torch.Tensor:
        if dtype.is_complex:
            return torch.complex(storage, torch.randn(storage.shape, generator=generator))
        if dtype == torch.bool:
            return storage > 0
        return storage.to(dtype) if dtype.is_floating_point else (storage * 4).long().to(dtype)

    def special(storage: torch.Tensor) -> torch.Tensor:
        picks = _SPECIAL[torch.randint(len(_SPECIAL), storage.shape, generator=generator)]
        return torch.where(torch.rand(storage.shape, generator=generator) < 0.5, picks, storage)

    yield call
    others = [_with_storage(call, lambda storage, dtype=dtype: recast(storage, dtype)) for dtype in _DTYPES]
    others = [other for other in others if str(other) != str(call)]
    if any(tensor.dim() > 1 for tensor in call.operands()):
        others.append(call.with_tensors(with_dims_reversed))
    if any(tensor.dtype == torch.float32 for tensor in call.operands()):
        others.append(_with_storage(call, special))
    for other in others:
        try:
            other.run()
        except (*REFUSALS, NotImplementedError):
            continue
        # Inference refuses some dtypes that PyTorch takes only for empty tensors.
        if other.describe().error is None or all(tensor.numel() for tensor in other.operands()):
            yield other
