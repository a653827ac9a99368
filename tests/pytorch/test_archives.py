"""Unusual programs, exported here, survive graft and still run in PyTorch."""

import collections
import io
import json
import os
import shutil
import subprocess
import sys
import tempfile
import unittest
import warnings
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from archives import Function, differences, opt, program, unmappable
from torch import nn
from torch._higher_order_ops import while_loop
from torch._higher_order_ops.map import map as map_rows
from torch.export import Dim, ExportedProgram, export
from torch.utils import _pytree as pytree

DATA = Path(__file__).resolve().parents[1] / "data"
aten = torch.ops.aten

Pair = collections.namedtuple("Pair", ["first", "second"])
pytree._register_namedtuple(Pair, serialized_type_name="test_archives.Pair")


@torch.library.custom_op("oddities::halves", mutates_args=())
def halves(x: torch.Tensor, scale: float = 1.0, weights: list[float] | None = None) -> list[torch.Tensor]:
    return [part * scale + sum(weights or []) for part in x.chunk(2)]


@halves.register_fake
def _(x: torch.Tensor, scale: float = 1.0, weights: list[float] | None = None) -> list[torch.Tensor]:
    return [torch.empty_like(part) for part in x.chunk(2)]


@torch.library.custom_op("oddities::bump", mutates_args=("x",))
def bump(x: torch.Tensor) -> None:
    x.add_(1)


class Product(nn.Module):
    """What `lower` turns into `linear`."""

    def __init__(self) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(4, 4))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return product(x, self.weight)


def product(x: torch.Tensor, w: torch.Tensor) -> torch.Tensor:
    return aten.mm(x, aten.t(w))


def square() -> torch.Tensor:
    return torch.randn(4, 4)


def targets(exported: ExportedProgram) -> list[Any]:
    graphs = [module.graph for module in exported.graph_module.modules()]
    return [node.target for graph in graphs for node in graph.nodes if node.op == "call_function"]


def observe(path: Path, args: Any, kwargs: Any) -> Any:
    """The outputs, with their structure, and what the inputs hold afterwards."""
    inputs = pytree.tree_map_only(torch.Tensor, torch.clone, (args, kwargs))
    module = torch.export.load(path).module()
    torch.manual_seed(0)
    with torch.no_grad():
        return pytree.tree_flatten((module(*inputs[0], **inputs[1]), inputs))


class ArchiveTest(unittest.TestCase):
    def setUp(self) -> None:
        warnings.simplefilter("ignore")
        torch.manual_seed(0)
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.original, self.plain, self.lowered = (self.folder / f"{name}.pt2" for name in ("in", "plain", "lowered"))

    def assert_computes_the_same(self, path: Path, args: Any, kwargs: Any) -> None:
        (got, got_structure), (wanted, structure) = observe(path, args, kwargs), observe(self.original, args, kwargs)
        self.assertEqual(got_structure, structure)
        for a, b in zip(got, wanted, strict=True):
            if isinstance(b, torch.Tensor):
                torch.testing.assert_close(a, b, equal_nan=True)
            else:
                self.assertEqual((type(a), a), (type(b), b))

    def check_file(self, args: Any, kwargs: Any) -> ExportedProgram:
        """Loads and saves the original, then lowers it, and gives the lowered program."""
        opt(self.original, self.plain)
        self.assertEqual(differences(self.original, self.plain), [])
        opt(self.original, self.lowered, "-p", "lower")
        for path in (self.plain, self.lowered):
            self.assert_computes_the_same(path, args, kwargs)
        return torch.export.load(self.lowered)

    def check(self, exported: ExportedProgram) -> ExportedProgram:
        torch.export.save(exported, self.original, extra_files={"note.txt": "größe"})
        return self.check_file(*exported.example_inputs)

    def check_lowers(self, exported: ExportedProgram) -> ExportedProgram:
        """For a program with a `product`, so that new nodes stand among its oddities."""
        lowered = self.check(exported)
        self.assertIn(aten.linear.default, targets(lowered))
        return lowered


class Signatures(ArchiveTest):
    def test_keywords_and_nested_outputs(self) -> None:
        def body(pair: Pair, *, extra: dict[str, torch.Tensor]) -> Any:
            return {"sum": [pair.first + extra["b"], (product(*pair),)], "pair": Pair(extra["a"].neg(), pair.second)}

        extra = {"a": square(), "b": square()}
        self.check_lowers(export(Function(body), (Pair(square(), square()),), {"extra": extra}))

    def test_constant_inputs_and_outputs(self) -> None:
        def body(x: torch.Tensor, count: int, scale: float, flag: bool, word: str, nothing: None) -> Any:
            return None, product(x, x) * scale + count + len(word), 3, -0.5, flag, nothing

        self.check_lowers(export(Function(body), (square(), 2, 0.25, True, "größe", None)))

    def test_an_input_and_a_repeated_value_as_outputs(self) -> None:
        def body(x: torch.Tensor) -> Any:
            y = product(x, x)
            return y, x, y

        exported = export(Function(body), (square(),))
        self.assertEqual(self.check_lowers(exported).graph_signature, exported.graph_signature)

    def test_mutations_in_the_signature(self) -> None:
        def body(x: torch.Tensor) -> torch.Tensor:
            model.total.copy_(product(x, model.total))
            return x.copy_(product(x, x)) + 1

        model = Function(body)
        model.register_buffer("total", square(), persistent=False)
        exported = export(model, (square(),)).run_decompositions({})
        self.assertEqual(self.check_lowers(exported).graph_signature, exported.graph_signature)

    def test_an_integer_input(self) -> None:
        model = Function(lambda x, count: (product(x, x).repeat(count, 1), count + 1))
        self.check_lowers(export(model, (square(), 3), dynamic_shapes={"args": (None, Dim.DYNAMIC)}))

    def test_a_preserved_signature_follows_a_replaced_value(self) -> None:
        model = nn.Sequential(Product(), nn.ReLU(), Product())
        lowered = self.check_lowers(export(model, (square(),), preserve_module_call_signature=("0", "2")))
        self.assertEqual([entry.fqn for entry in lowered.module_call_graph if entry.signature], ["", "0", "2"])
        x = square()
        torch.testing.assert_close(torch.export.unflatten(lowered)(x), model(x))

    def test_a_preserved_signature_goes_when_its_value_is_fused_away(self) -> None:
        model = Function(lambda x: aten.mm(x, model.flip(x)), flip=Function(aten.t))
        lowered = self.check_lowers(export(model, (square(),), preserve_module_call_signature=("flip",)))
        self.assertEqual([entry.fqn for entry in lowered.module_call_graph if entry.signature], [""])


class Subgraphs(ArchiveTest):
    def test_autocast(self) -> None:
        def body(x: torch.Tensor) -> torch.Tensor:
            with torch.autocast("cpu", torch.bfloat16):
                y = product(x, x)
            return product(y.float(), x)

        self.check_lowers(export(Function(body), (square(),)))

    def test_no_grad(self) -> None:
        def body(x: torch.Tensor) -> torch.Tensor:
            with torch.no_grad():
                y = product(x, x)
            return y + 1

        self.check_lowers(export(Function(body), (square(),)))

    def test_while_loop(self) -> None:
        def body(x: torch.Tensor) -> Any:
            start = (torch.zeros((), dtype=torch.int64), x)
            return while_loop(lambda i, _: i < 3, lambda i, y: (i + 1, product(y, y).tanh()), start), product(x, x)

        self.check_lowers(export(Function(body), (square(),)))

    def test_map(self) -> None:
        model = Function(lambda xs, w: (map_rows(product, xs, w), product(w, w)))
        self.check_lowers(export(model, (torch.randn(3, 4, 4), square())))

    def test_nested_cond_on_a_size(self) -> None:
        def inner(x: torch.Tensor, w: torch.Tensor) -> torch.Tensor:
            return torch.cond(x.sum() > 0, product, lambda x, w: x * x.shape[0], (x, w))

        model = Function(lambda x, w: torch.cond(x.shape[0] > 3, inner, lambda x, w: x.cos(), (x, w)))
        self.check_lowers(export(model, (torch.rand(5, 4), square()), dynamic_shapes={"args": ({0: Dim("n")}, None)}))


class Ops(ArchiveTest):
    def test_custom_ops(self) -> None:
        def body(x: torch.Tensor) -> Any:
            y = product(x, x)
            copy = y.clone()
            bump(y)
            return halves(y, weights=[0.5, float("inf")]), copy + 1

        self.check_lowers(export(Function(body), (square(),)))
        self.check_lowers(export(Function(body), (square(),)).run_decompositions({}))

    def test_floats_and_sizes_from_data(self) -> None:
        def body(x: torch.Tensor, count: torch.Tensor) -> Any:
            scale, rows = x.sum().item(), count.item()
            torch._check(rows >= 1)
            return product(x.new_ones(rows, 4), x) * (scale / 2 + 1), scale

        self.check_lowers(export(Function(body), (square(), torch.tensor(3))))

    def test_float_arithmetic_on_sizes(self) -> None:
        def body(x: torch.Tensor, w: torch.Tensor) -> Any:
            rows = x.shape[0]
            y = torch.nn.functional.interpolate(x.t()[None], scale_factor=1.5)[0].t()
            return product(y, w) / rows**0.5 + torch.sym_max(rows % 3, 1), rows / 4

        shapes = {"args": ({0: Dim.DYNAMIC}, None)}
        self.check_lowers(export(Function(body), (torch.randn(6, 4), square()), dynamic_shapes=shapes))
        self.assert_computes_the_same(self.lowered, (torch.randn(10, 4), square()), {})

    def test_odd_numbers_and_dtypes(self) -> None:
        def body(x: torch.Tensor) -> Any:
            filled = [torch.full_like(x, value) for value in (float("nan"), float("-inf"), -0.0, 5e-324)]
            return *filled, product(x, x) * (1 + 2j), x.to(torch.float8_e5m2).float(), x[:, 1:], x.long() * 1.0

        self.check_lowers(export(Function(body), (square(),)))

    def test_new_nodes_with_gaps_among_their_arguments(self) -> None:
        def body(x: torch.Tensor) -> Any:
            return (x + 1).clamp_(max=0.5), (x + 2).add_(x, alpha=1.0), (x + 3).div_(2, rounding_mode="floor")

        self.assertIn(aten.clamp.default, targets(self.check(export(Function(body), (square(),)))))

    def test_a_new_node_has_the_metadata_of_its_source_and_a_history(self) -> None:
        lowered = self.check_lowers(export(nn.Sequential(Product()), (square(),)))
        (linear,) = lowered.graph.find_nodes(op="call_function", target=aten.linear.default)
        self.assertEqual([path for path, _ in linear.meta["nn_module_stack"].values()], ["", "0"])
        self.assertIn("test_archives.py", linear.meta["stack_trace"])
        self.assertEqual([source.name for source in linear.meta["from_node"]], ["mm", "t"])
        self.assertIn("linear", linear.meta["from_node"][0].pass_name)


class Files(ArchiveTest):
    def test_the_committed_archives(self) -> None:
        for name in ("demo", "dynamic", "cond", "weights"):
            with self.subTest(name):
                shutil.copy(DATA / f"{name}.pt2", self.original)
                self.check_file(*torch.export.load(self.original).example_inputs)

    def test_an_archive_that_was_zipped_again(self) -> None:
        shutil.copy(DATA / "demo.pt2", self.original)
        shutil.unpack_archive(self.original, self.folder / "unpacked", "zip")
        rezipped = shutil.make_archive(str(self.folder / "größe 2"), "zip", self.folder / "unpacked")
        opt(Path(rezipped), self.plain)
        self.assertEqual(differences(self.original, self.plain), [])
        self.assertEqual(unmappable(self.plain), [])
        self.assert_computes_the_same(self.plain, *torch.export.load(self.original).example_inputs)

    def test_files_of_other_kinds_are_named(self) -> None:
        writers: dict[str, Callable[[], Any]] = {
            "a torch.save file": lambda: torch.save(Product().state_dict(), self.original),
            "a pickle": lambda: torch.save(square(), self.original, _use_new_zipfile_serialization=False),
            "a TorchScript file": lambda: torch.jit.trace(Product(), square()).save(str(self.original)),
        }
        for kind, write in writers.items():
            write()
            with self.subTest(kind), self.assertRaisesRegex(AssertionError, f"gave 2: .*it is {kind}"):
                opt(self.original, self.plain)


class SparseFile(io.FileIO):
    """Leaves a hole for each write of zeros."""

    def write(self, data: Any) -> int:
        if len(data) < 1 << 20 or data.count(0) < len(data):
            return super().write(data)
        self.seek(len(data), os.SEEK_CUR)
        return len(data)


class LargeArchive(ArchiveTest):
    PIECE = 1 << 24
    PIECES = 257  # Just over 4 GiB.

    def write_original(self) -> None:
        """A model whose first weight is the end of a huge storage, so that all other entries lie past 4 GiB."""
        small = self.folder / "small.pt2"
        torch.export.save(export(self.model, (square(),)), small)
        with zipfile.ZipFile(small) as source, SparseFile(self.original, "w+") as file:
            entries = {name: source.read(name) for name in source.namelist()}
            config = json.loads(entries["small/data/weights/model_weights_config.json"])
            weight = config["config"]["0.weight"]
            weight["tensor_meta"]["storage_offset"] = {"as_int": self.PIECE * self.PIECES // 4}
            entries["small/data/weights/model_weights_config.json"] = json.dumps(config).encode()
            name = f"small/data/weights/{weight['path_name']}"
            with zipfile.ZipFile(file, "w") as target:
                with target.open(name, "w", force_zip64=True) as payload:
                    for piece in [*[bytes(self.PIECE)] * self.PIECES, entries.pop(name)]:
                        payload.write(piece)
                for name, data in entries.items():
                    target.writestr(name, data)

    def peak_megabytes(self, *arguments: str | Path) -> float:
        """Measured from a small process, since a child starts with the peak of its parent."""
        measure = (
            "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
            "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
        )
        return int(subprocess.check_output([sys.executable, "-c", measure, program("graft"), *arguments])) / 1024

    def test_over_four_gibibytes(self) -> None:
        self.model = nn.Sequential(Product(), Product())
        self.write_original()
        self.assertLess(self.peak_megabytes("opt", self.original, "-p", "lower", "-o", self.lowered), 64)
        self.assertEqual(unmappable(self.lowered), [])
        self.assertLess(self.peak_megabytes("print", self.lowered), 64)
        with zipfile.ZipFile(self.lowered) as saved:
            self.assertGreater(max(entry.file_size for entry in saved.infolist()), 1 << 32)
            self.assertIsNone(saved.testzip())
        # PyTorch's own zip reader finds what lies past 4 GiB. Loading the model would take the memory of all of it.
        reader = torch._C.PyTorchFileReader(str(self.lowered))
        self.assertIn(b"aten.linear.default", reader.get_record("models/model.json"))
        self.assertEqual(reader.get_record("data/weights/weight_1"), self.model[1].weight.detach().numpy().tobytes())


if __name__ == "__main__":
    unittest.main()
