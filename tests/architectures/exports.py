"""Exports an architecture in each of its forms, beside PyTorch's eager outputs."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from recipes import Architecture
from tensors import outputs_of, require_telling, serialized
from torch import Tensor, nn
from weights import randomize


@dataclass(frozen=True)
class Export:
    form: str
    archive: Path
    #: The inputs and the eager outputs.
    call: Path


def open_dims(traced: Sequence[Tensor], resized: Sequence[Tensor]) -> torch.export.ShapesCollection:
    """The dims in which the two differ. Export fails if the model fixes one of them."""
    shapes = torch.export.ShapesCollection()
    for x, y in zip(traced, resized, strict=True):
        shapes[x] = {dim: torch.export.Dim.DYNAMIC for dim in range(x.dim()) if x.size(dim) != y.size(dim)}
    return shapes


def export_pair(module: nn.Module, traced: Sequence[Tensor], inputs: Sequence[Tensor], folder: Path) -> list[Export]:
    """The default and the Core ATen form for a call on `inputs`. Those in `folder` stay while that call is the same."""
    call = folder / "call.safetensors"
    default, core = (Export(f"{folder.name} {ops}", folder / f"{ops}.pt2", call) for ops in ("default", "core"))
    contents = serialized(inputs, outputs_of(module, *inputs))
    if not call.exists() or call.read_bytes() != contents:
        folder.mkdir(parents=True, exist_ok=True)
        call.unlink(missing_ok=True)
        program = torch.export.export(module, tuple(traced), dynamic_shapes=open_dims(traced, inputs))
        torch.export.save(program, default.archive)
        torch.export.save(program.run_decompositions(), core.archive)
        call.write_bytes(contents)
    return [default, core]


def export(architecture: Architecture, folder: Path) -> list[Export]:
    torch.manual_seed(0)
    module = architecture.build()
    randomize(module, architecture.inputs())
    traced = architecture.inputs()
    require_telling(outputs_of(module, *traced), outputs_of(module, *architecture.inputs()))
    calls = {"static": traced}
    if architecture.other_sizes:
        calls["dynamic"] = architecture.inputs(**architecture.other_sizes)
    return [form for shapes, inputs in calls.items() for form in export_pair(module, traced, inputs, folder / shapes)]
