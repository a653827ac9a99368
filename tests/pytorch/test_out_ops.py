"""Ops that write their results into arguments, called directly and inside `auto_functionalized`."""

import json
import subprocess
import unittest
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import torch
from archives import Function, differences, program
from safetensors.torch import load_file, save_file
from test_archives import DATA, ArchiveTest
from torch._export import config
from torch.export import Dim, export
from torch.utils import _pytree as pytree

FP8 = torch.float8_e4m3fn
#: What a file calls such an op through.
FORMS = ["", "auto_functionalized", "auto_functionalized_v2"]


def activated(x: torch.Tensor) -> torch.Tensor:
    gate, up = x.chunk(2, -1)
    return torch.nn.functional.silu(gate) * up


def quantized(x: torch.Tensor, scale: torch.Tensor) -> torch.Tensor:
    return (x.float() / scale).clamp(-448, 448).to(FP8)


@torch.library.custom_op("npu::silu_and_mul", mutates_args=["result"])
def silu_and_mul(result: torch.Tensor, input: torch.Tensor) -> None:
    result.copy_(activated(input))


@torch.library.custom_op("npu::static_scaled_fp8_quant", mutates_args=["result"])
def fp8_quant(result: torch.Tensor, input: torch.Tensor, scale: torch.Tensor) -> None:
    result.copy_(quantized(input, scale))


@torch.library.custom_op("npu::silu_and_mul_quant", mutates_args=["result"])
def silu_and_mul_quant(result: torch.Tensor, input: torch.Tensor, scale: torch.Tensor) -> None:
    result.copy_(quantized(activated(input), scale))


@torch.library.custom_op("npu::add_norm", mutates_args=["input", "residual"])
def add_norm(input: torch.Tensor, residual: torch.Tensor, eps: float = 0.5) -> None:
    residual.add_(input)
    input.copy_(residual * (residual * residual + eps).rsqrt())


@torch.library.custom_op("npu::add_norm_quant", mutates_args=["result", "residual"])
def add_norm_quant(
    result: torch.Tensor, input: torch.Tensor, residual: torch.Tensor, scale: torch.Tensor, eps: float
) -> None:
    residual.add_(input)
    result.copy_(quantized(residual * (residual * residual + eps).rsqrt(), scale))


def call_silu(x: torch.Tensor) -> torch.Tensor:
    y = torch.empty(x.shape[0], x.shape[1] // 2, dtype=x.dtype)
    silu_and_mul(y, x)
    return y


def call_quant(y: torch.Tensor, scale: torch.Tensor) -> torch.Tensor:
    q = torch.empty_like(y, dtype=FP8)
    fp8_quant(q, y, scale)
    return q.float()


def layer(x: torch.Tensor, scale: torch.Tensor, out: torch.Tensor) -> Any:
    hidden, residual = call_silu(x.cos()), call_silu(x.sin())
    add_norm(hidden, residual)
    return call_quant(call_silu(x), scale).view(-1), call_quant(hidden, scale), residual + out


def in_branch(x: torch.Tensor, scale: torch.Tensor, out: torch.Tensor) -> Any:
    return torch.cond(x.shape[0] > 3, lambda: call_quant(call_silu(x), scale), lambda: call_silu(x))


def shared(x: torch.Tensor, scale: torch.Tensor, out: torch.Tensor) -> Any:
    hidden, residual = call_silu(x), call_silu(x.sin())
    q = call_quant(hidden, scale)
    add_norm(hidden, residual)
    return q, hidden, residual


def into_input(x: torch.Tensor, scale: torch.Tensor, out: torch.Tensor) -> Any:
    silu_and_mul(out, x)
    return call_quant(out, scale)


def into_view(x: torch.Tensor, scale: torch.Tensor, out: torch.Tensor) -> Any:
    whole = x.cos()
    silu_and_mul(whole[:, 4:], x)
    return call_quant(whole[:, 4:], scale), whole


def inputs(rows: int) -> dict[str, torch.Tensor]:
    torch.manual_seed(rows)
    return {"x": torch.randn(rows, 8), "scale": torch.tensor(0.25), "out": torch.randn(rows, 4)}


def out_opt(*arguments: str | Path) -> Any:
    command = [str(part) for part in (program("out_opt"), *arguments, "--json")]
    finished = subprocess.run(command, capture_output=True, text=True, check=False)
    if finished.returncode != 0:
        raise AssertionError(f"{' '.join(command)} gave {finished.returncode}: {finished.stdout}{finished.stderr}")
    return json.loads(finished.stdout)


def calls(path: Path) -> list[tuple[str, str]]:
    """The form and the name of each call of the ops above, sorted."""
    found = []
    for module in torch.export.load(path).graph_module.modules():
        for node in module.graph.nodes:
            form = str(node.target) if str(node.target) in FORMS else ""
            name = str(node.args[0] if form else node.target)
            if name.startswith("npu."):
                found.append((form, name.split(".")[1]))
    return sorted(found)


class OutOps(ArchiveTest):
    def each_form(self, function: Callable[..., Any]) -> Iterator[str]:
        """Saves the function in each form in turn."""
        rows = {0: Dim("rows")}
        exported = export(Function(function), tuple(inputs(3).values()), dynamic_shapes=((rows, None, rows),))
        for form in FORMS:
            with config.patch(enable_auto_functionalized_v2_for_export=form.endswith("v2")):
                torch.export.save(exported.run_decompositions() if form else exported, self.original)
            yield form

    def fuse(self, *options: str) -> None:
        out_opt("opt", self.original, "-p", "silu_quant,norm_quant", "-o", self.lowered, *options)

    def assert_agrees(self, in_graft: bool = True) -> None:
        """PyTorch's run of the original is the judge of its run of the result, and of graft's runs of both."""
        original, fused = (torch.export.load(path).module() for path in (self.original, self.lowered))
        for rows in (1, 5):
            given, passed = inputs(rows), inputs(rows)
            expected = pytree.tree_leaves(original(*given.values()))
            torch.testing.assert_close(pytree.tree_leaves(fused(*passed.values())), expected)
            torch.testing.assert_close(passed, given)
        given_file, found_file = self.folder / "in.safetensors", self.folder / "out.safetensors"
        save_file({f"input.{i}": tensor for i, tensor in enumerate(inputs(5).values())}, given_file)
        for path in (self.original, self.lowered) if in_graft else ():
            self.assertEqual(out_opt("check", path)["unchecked"], [])
            out_opt("run", path, "--inputs", given_file, "-o", found_file)
            found = [tensor for key, tensor in sorted(load_file(found_file).items()) if key.startswith("output")]
            torch.testing.assert_close(found, expected)

    def test_calls_fuse_in_the_form_that_they_have(self) -> None:
        for form in self.each_form(layer):
            with self.subTest(form):
                self.fuse("--keep-custom-ops")
                names = ["add_norm_quant", "silu_and_mul", "silu_and_mul", "silu_and_mul_quant"]
                self.assertEqual(calls(self.lowered), [(form, name) for name in names])
                self.assert_agrees()

    def test_an_op_that_pytorch_may_lack_is_spelled_out(self) -> None:
        for form in self.each_form(layer):
            with self.subTest(form):
                self.fuse()
                self.assertEqual(calls(self.lowered), [(form, "silu_and_mul")] * 2)
                self.assert_agrees()

    def test_the_stock_passes_take_such_calls(self) -> None:
        for form in self.each_form(layer):
            with self.subTest(form):
                out_opt("opt", self.original, "-p", "lower,cse,silu_quant,dce,decompose", "-o", self.lowered)
                self.assertEqual(calls(self.lowered), [])
                self.assert_agrees()

    def test_calls_fuse_in_a_subgraph(self) -> None:
        for form in self.each_form(in_branch):
            with self.subTest(form):
                self.fuse("--keep-custom-ops")
                self.assertEqual(calls(self.lowered), [(form, "silu_and_mul"), (form, "silu_and_mul_quant")])
                self.assert_agrees()

    def test_what_cannot_be_fused_is_saved_as_it_was(self) -> None:
        for function in (shared, into_input, into_view):
            for form in self.each_form(function):
                with self.subTest(function=function.__name__, form=form):
                    self.fuse()
                    is_declared = function is not into_view or not form.endswith("v2")
                    self.assertEqual(calls(self.lowered), calls(self.original))
                    self.assertEqual(differences(self.original, self.lowered) if is_declared else [], [])
                    self.assert_agrees(in_graft=is_declared)

    def test_what_a_release_wrote_still_opens(self) -> None:
        folder, found = DATA / "stored/0.2.0/out_ops", self.folder / "found.safetensors"
        tensors = folder / "tensors.safetensors"
        expected = {key: tensor for key, tensor in load_file(tensors).items() if key.startswith("output")}
        for form in FORMS:
            archive = folder / f"{form or 'direct'}.pt2"
            for model in (archive, archive.with_suffix(".graft")):
                with self.subTest(model.name):
                    self.assertEqual(out_opt("check", model)["unchecked"], [])
                    out_opt("run", model, "--inputs", tensors, "-o", found)
                    torch.testing.assert_close(load_file(found), expected)
                    out_opt("opt", model, "--keep-custom-ops", "-o", self.lowered)
                    names = ["add_norm_quant", "silu_and_mul", "silu_and_mul"]
                    self.assertEqual(calls(self.lowered), [(form, name) for name in names])


if __name__ == "__main__":
    unittest.main()
