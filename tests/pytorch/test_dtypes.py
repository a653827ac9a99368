"""Checks that the default profile of `graft check` takes a combination of dtypes exactly if PyTorch runs it on the CPU.

GRAFT_BUILD names the folder that holds `describe_calls`. GRAFT_OPS, a regular expression, limits the ops that are run.
GRAFT_SEED chooses the random combinations.
"""

import itertools
import logging
import os
import random
import re
import unittest
import warnings
from collections import Counter
from collections.abc import Iterator
from typing import Any

import declared
import torch
from archives import in_turn
from calls import REFUSALS, Call, calls_by_op, leaves, tensors
from declared import DTYPE_NAMES, DTYPES
from excuse import Check, Ledger
from excuses import EXCUSES
from torch._dispatch.python import enable_python_dispatcher
from torch._subclasses.fake_tensor import FakeTensorMode

SAMPLES_PER_OP = 4
RANDOM_CALLS_PER_SAMPLE = 24
#: The ops that choose a kernel by ranks, sizes or integer arguments, so that each of their samples is taken.
WITH_MANY_PATHS = re.compile(
    r"aten\.(matmul|linear|inner|tensordot|einsum|convolution|index_select|index_put|l1_loss|nll_loss_backward)\.default"
)


#: An argument's name and, in a list, the item's position.
Slot = tuple[str, int | None]


def slots_of(call: Call) -> dict[Slot, Any]:
    """The tensors, dtypes and Scalars of the call. A dtype argument that is left out is None."""
    found: dict[Slot, Any] = {}
    for parameter, default in zip(call.schema.parameters, call.schema.defaults, strict=True):
        value = call.args.get(parameter.name, declared.decode(default))
        if parameter.kind == "ScalarType":
            found[parameter.name, None] = value
        elif isinstance(value, list | tuple):
            found |= {(parameter.name, at): item for at, item in enumerate(value) if isinstance(item, torch.Tensor)}
        elif isinstance(value, torch.Tensor) or (parameter.kind in ("Tensor", "Scalar") and value is not None):
            found[parameter.name, None] = value
    return found


def filled(call: Call, values: dict[Slot, Any]) -> Call:
    args = dict(call.args)
    for (name, at), value in values.items():
        args[name] = value if at is None else [*args[name][:at], value, *args[name][at + 1 :]]
    return call.with_args(args)


def recast(value: Any, dtype: torch.dtype) -> Any:
    """Indices keep their values unless negative. Data become ones, which lie in the domain of nearly every op."""
    if not isinstance(value, torch.Tensor):
        return dtype
    if value.is_floating_point() or value.is_complex():
        return torch.ones_like(value, dtype=dtype)
    return value.masked_fill(value < 0, 1).to(dtype)


def is_number(value: Any) -> bool:
    return isinstance(value, int | float)


def mode_of(call: Call) -> frozenset[tuple[str, Any]]:
    """What may choose another kernel: the tensors that are given, their kinds, a `dim`, flags and words."""
    traits = {("dim", call.args.get("dim") in (None, []))}
    for name, value in call.args.items():
        for leaf in leaves(value):
            if isinstance(leaf, torch.Tensor):
                traits.add((name, "mask" if leaf.dtype == torch.bool else f"floats: {leaf.is_floating_point()}"))
            elif isinstance(leaf, bool | str) and name not in ("keepdim", "pin_memory"):
                traits.add((name, leaf))
    return frozenset(traits)


def tamed(call: Call) -> Call:
    """The call without numbers that overflow some dtype."""
    wild = {slot: value for slot, value in slots_of(call).items() if is_number(value) and not 0 <= value <= 100}
    tame = filled(call, {slot: 4.0 if isinstance(value, float) else 4 for slot, value in wild.items()})
    if "quant_min" in call.args:
        tame = tame.with_args({"quant_min": call.args["quant_min"] * 0, "quant_max": call.args["quant_max"] * 0 + 127})
    return tame if tame.runs() else call


def chosen_samples(op: str) -> list[Call]:
    """The first sample, and those that bring a trait which none before them has."""
    usable = [call for call in calls_by_op()[op] if call.legal and all(t.numel() > 0 for t in call.operands())]
    if WITH_MANY_PATHS.fullmatch(op):
        return usable
    chosen, seen = usable[:1], mode_of(usable[0])
    for call in usable:
        if not mode_of(call) <= seen:
            chosen.append(call)
            seen |= mode_of(call)
    return chosen[:SAMPLES_PER_OP]


def numbers_for(call: Call, slot: Slot) -> list[Any]:
    """A bool, an int and a float, as far as the op takes their values. Kernels have short cuts for 1, not for 4."""
    takes_one, takes_four = (filled(call, {slot: value}).runs() for value in (1, 4))
    return [True] * takes_one + ([4, 4.0] if takes_four else [1, 1.0] * takes_one)


def zero_dim(tensor: torch.Tensor, dtype: torch.dtype) -> torch.Tensor:
    return recast(tensor.flatten()[0].clone(), dtype)


def broadcasts(call: Call, slot: Slot) -> bool:
    """Whether the operand may lose its dims and so yield to the others in promotion."""
    if slot[0] == "params":
        return False  # oneDNN reads the weights of a recurrent layer without a look at their shapes.
    slots = slots_of(call)
    shrunk = filled(call, {slot: zero_dim(slots[slot], slots[slot].dtype)})
    if len(slots) == 1 or slots[slot].dim() == 0 or not shrunk.runs() or shrunk.describe().error is not None:
        return False
    return len(call.operands()) > 1 or [t.shape for t in tensors(call.run())] == [slots[slot].shape]


def variants(call: Call, generator: random.Random) -> Iterator[Call]:
    yield call
    if call.has_subgraphs:
        return
    slots = slots_of(call)
    numbers = {slot: numbers_for(call, slot) or [value] for slot, value in slots.items() if is_number(value)}
    typed = [slot for slot in slots if slot not in numbers]
    operands = [slot for slot in typed if isinstance(slots[slot], torch.Tensor)]
    data = [slot for slot in operands if slots[slot].is_floating_point()]
    data = data or [slot for slot in operands if slots[slot].dtype == slots[operands[0]].dtype] or typed
    broadcast = [slot for slot in operands if broadcasts(call, slot)]
    dtypes = list(DTYPES.values())

    for dtype in dtypes:
        # In mixed precision a backward op has 16 bits in its first two tensors only.
        for group in [
            data,
            data[:2],
            data + [slot for slot in typed if slot[0] == "dtype"],
            *([slot] for slot in typed),
        ]:
            yield filled(call, {slot: recast(slots[slot], dtype) for slot in group})
        yield from (filled(call, {slot: zero_dim(slots[slot], dtype)}) for slot in broadcast)
        uniform = filled(call, {slot: recast(slots[slot], dtype) for slot in data})
        yield from (filled(uniform, {slot: number}) for slot in numbers for number in numbers[slot])
        for slot, weak in itertools.product(broadcast[-1:], (torch.int64, torch.float64, torch.complex128)):
            yield filled(uniform, {slot: zero_dim(slots[slot], weak)})
    for _ in range(RANDOM_CALLS_PER_SAMPLE if len(slots) > 1 else 0):
        # Few dtypes at a time, and mostly ones that promote, or hardly any call would be legal.
        pool = generator.choices(dtypes, [1 if "8_" in name else 4 for name in DTYPES], k=generator.choice((2, 2, 3)))
        values = {slot: generator.choice(numbers[slot]) for slot in numbers if generator.random() < 0.5}
        for slot in typed:
            if slot in data or generator.random() < (0.3 if slot in operands else 0.7):
                convert = zero_dim if slot in broadcast and generator.random() < 0.3 else recast
                values[slot] = convert(slots[slot], generator.choice(pool))
        yield filled(call, values)


def calls_of(op: str, seed: str) -> list[Call]:
    generator = random.Random(f"{seed} {op}")
    calls = (call for sample in chosen_samples(op) for call in variants(tamed(sample), generator))
    return list({str(call): call for call in calls}.values())


def pytorch_verdict(call: Call, traced: bool = False) -> list[str | None] | str:
    """The dtype of each result that is a tensor, or the reason for a refusal."""
    try:
        if traced:
            with FakeTensorMode() as mode, enable_python_dispatcher():
                results = call.with_tensors(mode.from_tensor).run_in_place()
        else:
            results = call.run()
    except REFUSALS as error:
        return str(error).partition("\n")[0][:160]
    return [DTYPE_NAMES[result.dtype] if isinstance(result, torch.Tensor) else None for result in results]


def complaint_about(call: Call, real: list[str | None] | str) -> str | None:
    verdict = declared.verdict(call.op, call.args)
    if isinstance(real, str):
        return f"takes it, but PyTorch says: {real}" if verdict.error is None else None
    if verdict.error is not None:
        return f"refuses it: {verdict.error}"
    inferred = [result.dtype if result.kind == "tensor" else None for result in verdict.types]
    if inferred != real:
        how = "follows tracing" if inferred == pytorch_verdict(call, traced=True) else "differs"
        return f"{how}: {inferred} instead of {real}"
    if any(dtype is not None and dtype not in possible for dtype, possible in zip(real, verdict.possible, strict=True)):
        return f"holds {real} impossible"
    return None


def setUpModule() -> None:
    torch.set_num_threads(1)
    warnings.filterwarnings("ignore", "ComplexHalf")
    logging.getLogger("torch._subclasses.fake_tensor").disabled = True


class DefaultProfile(unittest.TestCase):
    def test_it_agrees_with_pytorch(self) -> None:
        ops = in_turn(list(filter(re.compile(os.environ.get("GRAFT_OPS", "")).search, declared.ops())), "ops")
        seed = os.environ.get("GRAFT_SEED", "0")
        legal: Counter[bool] = Counter()
        ledger = Ledger(Check.DTYPES, EXCUSES)
        failures = []
        for op in ops:
            for call in calls_of(op, seed):
                real = pytorch_verdict(call)
                legal[not isinstance(real, str)] += 1
                if complaint := complaint_about(call, real):
                    failures += [f"{call}: graft {left}" for left in ledger.unexcused(call, [complaint])]
        print(
            f"\n{len(ops)} ops, seed {seed}: {legal.total()} calls, {legal[True]} legal, {legal[False]} illegal,"
            f" {ledger.uses.total()} excused"
        )
        for excuse, count in ledger.uses.most_common():
            print(f"{count:6} {excuse.reason}")
        if seed == "0":
            failures += ledger.stale(declared.ops().keys() - ops)
        if failures:
            self.fail("\n".join([f"{len(failures)} failures", *failures[:200]]))
