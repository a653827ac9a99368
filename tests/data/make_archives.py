"""Usage: make_archives.py [FOLDER]

Exports the small archives that the tests and the demo read, by default into this script's folder. Needs PyTorch.
"""

import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from torch import nn
from torch.export import Dim, ExportedProgram, export
from torch.fx.experimental.proxy_tensor import make_fx
from torch.nn import functional

WIDTH, HEADS = 16, 2


class Block(nn.Module):  # type: ignore[misc]
    """A pre-norm transformer block."""

    def __init__(self) -> None:
        super().__init__()
        self.attention_norm = nn.LayerNorm(WIDTH)
        self.qkv = nn.Linear(WIDTH, 3 * WIDTH)
        self.project = nn.Linear(WIDTH, WIDTH)
        self.mlp = nn.Sequential(
            nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 2 * WIDTH), nn.GELU(), nn.Linear(2 * WIDTH, WIDTH)
        )

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        batch, tokens, _ = x.shape
        q, k, v = self.qkv(self.attention_norm(x)).view(batch, tokens, 3, HEADS, -1).permute(2, 0, 3, 1, 4).unbind()
        weights = (q @ k.transpose(-1, -2) * (WIDTH // HEADS) ** -0.5).softmax(-1)
        x = x + self.project((weights @ v).transpose(1, 2).reshape(batch, tokens, WIDTH))
        return x + self.mlp(x)


class Classifier(nn.Module):  # type: ignore[misc]
    """A convolutional stem, one transformer block and a linear head."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Sequential(
            nn.Conv2d(3, WIDTH, 3, padding=1), nn.BatchNorm2d(WIDTH), nn.ReLU(inplace=True), nn.MaxPool2d(2)
        )
        self.block = Block()
        self.head = nn.Linear(WIDTH, 10)

    def forward(self, image: torch.Tensor) -> torch.Tensor:
        return self.head(self.block(self.stem(image).flatten(2).transpose(1, 2).contiguous()).mean(1))


class Function(nn.Module):  # type: ignore[misc]
    """A function of one tensor, which also gets the module and so its attributes."""

    def __init__(self, body: Callable[[Any, torch.Tensor], Any], **attributes: Any) -> None:
        super().__init__()
        self.body = body
        for name, value in attributes.items():
            setattr(self, name, value)

    def forward(self, x: torch.Tensor) -> Any:
        return self.body(self, x)


def demo() -> ExportedProgram:
    """The ops that reach the dispatcher: `t` and `addmm` for a linear layer, `bmm` between views, and so on."""
    model = Classifier().eval()
    image = torch.randn(2, 3, 8, 8)
    program = export(model, (image,))
    state = program.state_dict
    inputs = [state[spec.target] for spec in program.graph_signature.input_specs[:-1]]

    def run(*args: torch.Tensor) -> Any:
        return torch.fx.Interpreter(program.graph_module).run(*args)

    # Tracing the exported graph again keeps its module paths and source lines, and its signature still fits.
    with torch.no_grad(), torch.fx.traceback.preserve_node_meta():
        traced = make_fx(run, tracing_mode="fake")(*inputs, image)
    traced.graph.eliminate_dead_code()
    for node, spec in zip(traced.graph.find_nodes(op="placeholder"), program.graph_signature.input_specs, strict=True):
        node.name = node.target = spec.arg.name
    traced.graph.set_codegen(torch.fx.CodeGen())
    program.graph_signature.output_specs[0].arg.name = traced.graph.output_node().args[0][0].name
    return program._update(traced, program.graph_signature)


def dynamic() -> ExportedProgram:
    """Size arithmetic, a size that depends on data, and a dim whose symbol never appears alone."""

    def body(_: Any, x: torch.Tensor) -> Any:
        return x[:, : (x.shape[1] + 1) // 2].reshape(x.shape[0], -1) * 2, (x > 0).nonzero()

    shapes = {"x": {0: 2 * Dim("pairs", min=2, max=8), 1: Dim.DYNAMIC}}
    return export(Function(body), (torch.randn(6, 7),), dynamic_shapes=shapes)


def cond() -> ExportedProgram:
    def body(self: Any, x: torch.Tensor) -> Any:
        return torch.cond(x.sum() > 0, lambda x: self.linear(x).relu(), lambda x: x.cos(), (x,))

    return export(Function(body, linear=nn.Linear(4, 4)), (torch.randn(2, 4),))


def weights() -> ExportedProgram:
    """One storage that counts from 0 to 11 under three names, a buffer that is written, and a constant."""

    def body(self: Any, x: torch.Tensor) -> Any:
        self.calls.add_(1)
        return functional.linear(x @ self.whole, self.tied) + self.strided.sum() + self.constant

    whole = nn.Parameter(torch.arange(12.0).view(3, 4))
    model = Function(body, whole=whole, tied=whole, constant=torch.ones(3))
    model.strided = nn.Parameter(whole.detach()[1:, 1:].t())
    model.register_buffer("calls", torch.zeros((), dtype=torch.int64))
    return export(model, (torch.randn(2, 3),)).run_decompositions({})


def unknown_op() -> ExportedProgram:
    """An op of the user's, with a list of tensors, a complex number and two results."""
    library = torch.library.Library("example", "DEF")
    library.define("mix(Tensor[] parts, Scalar phase, *, str mode='even') -> (Tensor, Tensor)")
    library.impl("mix", lambda parts, phase, mode="even": (parts[0] + 1, parts[1] + 1), "CompositeExplicitAutograd")

    def body(_: Any, x: torch.Tensor) -> Any:
        return torch.ops.example.mix([x, x.relu()], 1j, mode="odd")[1].neg()

    program = export(Function(body), (torch.randn(2, 3),))
    program.library = library  # The op is registered for as long as this lives.
    return program


def drop_folders(program: ExportedProgram) -> None:
    """Leaves only file names in the stack traces, and for PyTorch's own files the path within the package."""
    for module in program.graph_module.modules():
        for node in module.graph.nodes:
            if trace := node.meta.get("stack_trace"):
                trace = re.sub(r'File "[^"]*-packages/', 'File "', trace)
                node.meta["stack_trace"] = re.sub(r'File "(?!torch/)[^"]*/', 'File "', trace)


def main(folder: Path) -> None:
    for make in (demo, dynamic, cond, weights, unknown_op):
        torch.manual_seed(0)
        program = make()
        drop_folders(program)
        torch.export.save(program, folder / f"{make.__name__}.pt2")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent)
