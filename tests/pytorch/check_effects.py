"""Compares declared effects with what a call does in PyTorch. Each check raises AssertionError."""

from dataclasses import dataclass, replace

import torch
from calls import Call, assert_same, storage_of, tensors
from declared import Record


def _storage(tensor: torch.Tensor) -> int:
    return tensor.untyped_storage()._cdata


@dataclass(frozen=True)
class _State:
    content: tuple[int, list[int]]
    metadata: tuple[object, ...]

    @staticmethod
    def of(tensor: torch.Tensor) -> "_State":
        content = (tensor._version, storage_of(tensor).view(torch.uint8).tolist())
        return _State(content, (tensor.shape, tensor.stride(), tensor.storage_offset(), _storage(tensor)))


def check_effects(call: Call, effects: Record | None = None) -> None:
    """`effects` stands in for the declared ones."""
    effects = effects or call.describe().effects
    call = call.copy()
    before = {name: [_State.of(tensor) for tensor in tensors(value)] for name, value in call.args.items()}
    results = tensors(call.run_in_place())
    drew = not torch.equal(torch.get_rng_state(), torch.Generator().manual_seed(0).get_state())
    assert effects.random or not drew, "it draws random numbers"

    shared = set()
    for name, value in call.args.items():
        for tensor, old in zip(tensors(value), before[name], strict=True):
            new = _State.of(tensor)
            assert new == old or name in call.names(effects.written), f"it writes `{name}`"
            assert new.metadata == old.metadata or effects.changes_metadata, f"it changes the metadata of `{name}`"
            sharing = {at for at, result in enumerate(results) if _storage(result) == _storage(tensor)}
            declared = effects.aliasing != "none" and name in call.names(effects.aliased)
            assert declared or not sharing, f"a result shares the storage of `{name}`"
            shared |= sharing
    if effects.aliasing == "always" or effects.shares == "yes":
        assert len(shared) == len(results), "a result has storage of its own"
    if effects.shares == "no":
        assert not shared, "a result shares storage, against its sharing rule"


def check_twin(call: Call) -> None:
    """An in-place op writes what its twin returns."""
    if call.schema.twin is None:
        return
    twin = replace(call, op=call.schema.twin)
    pairs = zip(call.schema.parameters, twin.schema.parameters, strict=False)
    twin = replace(twin, args={theirs.name: call.args[own.name] for own, theirs in pairs if own.name in call.args})
    if call.describe().effects.stride_use == "observes" and not call.operands()[0].is_contiguous():
        return
    (written,), (returned,) = call.run(), twin.run()
    assert_same(written, returned.to(written.dtype), "what it writes")
