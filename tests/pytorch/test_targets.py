"""`check`, `legalize` and `partition` on the corpus and the oracle in GRAFT_SHARED."""

import json
import os
import subprocess
import tempfile
import unittest
import warnings
import zipfile
from collections import defaultdict
from pathlib import Path
from typing import Any

import torch
from archives import graft, opt, program
from calls import torch_op
from corpus import SHARED, input_files, judge, originals, run_differences
from safetensors.torch import load_file

#: A backend with products, layers and some views, but no writes, no size arithmetic and no control flow.
ACCELERATOR = """
    linear mm addmm bmm matmul convolution conv2d relu gelu add.Tensor mul.Tensor _softmax softmax
    layer_norm native_layer_norm view reshape _unsafe_view t transpose permute expand slice select clone
"""


#: With weights, symbolic sizes, tied weights, and writes to buffers.
REGION_MODELS = {"mlp_default", "resnet_low", "gated_dynamic_default", "gpt2_default_214", "kv_cache_default"}


def graph_of(path: Path) -> Any:
    with zipfile.ZipFile(path) as archive:
        (name,) = (name for name in archive.namelist() if name.endswith("/models/model.json"))
        return json.loads(archive.read(name))["graph_module"]["graph"]


def values_in(part: Any) -> list[str]:
    """The names of the values that an argument or a result mentions, outside subgraphs."""
    if isinstance(part, list):
        return [name for item in part for name in values_in(item)]
    if not isinstance(part, dict) or "as_graph" in part:
        return []
    if "arg" in part:
        return values_in(part["arg"])
    name = part.get("name", part.get("as_name"))
    return [name] if isinstance(name, str) else values_in(list(part.values()))


def aliases_and_writes(node: Any) -> tuple[list[str], list[str]]:
    """The operands that the node may share storage with, and those that it may write, by PyTorch's schema."""
    op = torch_op(node["target"].removeprefix("torch.ops.")) if ".aten." in node["target"] else None
    if op is None:
        return [], []
    annotations = {parameter.name: parameter.alias_info for parameter in op._schema.arguments}
    shared = [(given, annotations[given["name"]]) for given in node["inputs"] if annotations[given["name"]]]
    return values_in([given for given, _ in shared]), values_in([given for given, info in shared if info.is_write])


def orderings(nodes: list[Any]) -> list[tuple[int, int]]:
    """The pairs of nodes that must stay in order: by a value, or by a write to what both touch."""
    pairs, made_at, owner = [], {}, {}
    touches = defaultdict(list)
    for at, node in enumerate(nodes):
        operands = values_in(node["inputs"])
        shared, written = aliases_and_writes(node)
        pairs += [(made_at[name], at) for name in operands if name in made_at]
        for name in operands:
            history = touches[owner.get(name, name)]
            pairs += [(earlier, at) for earlier, wrote in history if wrote or name in written]
            history.append((at, name in written))
        for name in values_in(node["outputs"]):
            made_at[name] = at
            owner[name] = owner.get(shared[0], shared[0]) if shared else name
    return pairs


def with_saved_regions(model: Path, folder: Path, *target: str | Path) -> Any:
    """The host's part as a function of the flat inputs, which calls the regions' own files."""
    report = graft("partition", model, *target, "-o", folder / "host.pt2", "--regions", folder / "regions")
    exported = torch.export.load(folder / "host.pt2")
    host = exported.module(check_guards=False)
    calls = [node for node in host.graph.nodes if node.target is torch.ops.higher_order.wrap]
    regions = [region for region in report["regions"] if not region["within"]]
    for call, region in zip(calls, regions, strict=True):
        part = torch.export.load(region["file"])
        passed = [
            operand for operand in call.args[1:] if operand.op != "get_attr" or operand.target not in part.constants
        ]
        call.target, call.args = part.module(), tuple(passed)
    return lambda *flat: torch.fx.Interpreter(host).run(*flat, enable_io_processing=False)


@unittest.skipUnless(os.environ.get("GRAFT_SHARED"), "SKIPPED: the tests of targets need GRAFT_SHARED")
class Targets(unittest.TestCase):
    maxDiff = None

    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.saved = self.folder / "saved.pt2"
        self.ops = self.folder / "ops.txt"
        self.ops.write_text(ACCELERATOR)
        warnings.simplefilter("ignore")
        torch.set_num_threads(1)

    def targets(self) -> list[list[Any]]:
        return [["--target", "core_aten"], ["--target", "edge"], ["--ops", self.ops]]

    def assert_pytorch_agrees(self, original: Path) -> None:
        for inputs in input_files(original):
            self.assertEqual(judge()["check"](self.saved, inputs)[1], [])

    def test_the_edge_profile_gives_the_verdicts_of_executorch(self) -> None:
        cases = SHARED / "oracles" / "edge_cases.jsonl"
        finished = subprocess.run([program("edge_verdicts"), cases], capture_output=True, text=True, check=True)
        self.assertEqual(finished.stdout, f"{len(cases.read_text().splitlines())} cases\n")

    def test_the_default_profile_finds_nothing_in_the_corpus(self) -> None:
        for original in originals():
            with self.subTest(original.name):
                report = graft("check", original)
                self.assertEqual((report["violations"], report["unchecked"]), ([], []))

    def test_legalize_leaves_little_and_computes_the_same(self) -> None:
        for number, original in enumerate(originals()):
            with self.subTest(original.name):
                notes = opt(original, self.saved, "-p", "legalize", "--target", "edge")["passes"][0]["notes"]
                self.assertEqual([n for n in notes if "_native_batch_norm_legit_functional" not in n], [])
                graft("check", self.saved, "--profile", "edge")
                self.assertEqual(run_differences(self.saved, original), [])
                if number % 4 == 0 and not original.name.startswith("big_"):
                    self.assert_pytorch_agrees(original)

    def assert_maximal(self, original: Path, report: Any) -> None:
        """Every node is in one part, the parts have no cycle, and each region needs the one before through the host."""
        nodes = graph_of(original)["nodes"]
        regions = [region for region in report["regions"] if not region["within"]]
        host = [node for node in report["host"] if not node["within"]]
        self.assertEqual(sum(len(region["nodes"]) for region in regions) + len(host), len(nodes))
        step_of = {name: region["step"] for region in regions for name in region["nodes"]}
        step_of |= {node["node"]: node["step"] for node in host}
        names = [node.get("name") or (values_in(node["outputs"]) or [""])[0] for node in nodes]
        steps = [step_of.get(name) for name in names]
        pairs = [(a, b) for a, b in orderings(nodes) if None not in (steps[a], steps[b])]
        reached = {at for at, step in enumerate(steps) if step is not None and step % 2 == 1}
        needed = set()
        for a, b in sorted(pairs, key=lambda pair: pair[1]):
            if a in reached and steps[b] % 2 == 0 and steps[b] - steps[a] in (0, 1):
                reached.add(b)
            if a in reached and steps[a] % 2 == 0 and steps[b] == steps[a] + 1:
                needed.add(steps[b])
        self.assertEqual([region["step"] for region in regions[1:] if region["step"] not in needed], [])

    def test_partitions_are_maximal_and_compute_the_same(self) -> None:
        taken = {name if "." in name else f"{name}." for name in ACCELERATOR.split()}
        for number, original in enumerate(originals()):
            for turn, target in enumerate(self.targets()):
                with self.subTest(original.name, target=target[1]):
                    report = graft("partition", original, *target, "-o", self.saved)
                    self.assert_maximal(original, report)
                    for node in report["host"]:
                        if target[0] == "--ops":
                            self.assertFalse(node["op"].startswith(tuple(f"aten.{name}" for name in taken)))
                        elif target[1] == "core_aten" and node["op"].startswith("aten."):
                            self.assertNotIn(torch.Tag.core, torch_op(node["op"]).tags)
                    self.assertEqual(run_differences(self.saved, original), [])
                    if number % 3 == turn and not original.name.startswith("big_"):
                        self.assert_pytorch_agrees(original)

    def test_saved_regions_run_in_pytorch_in_place_of_the_subgraphs(self) -> None:
        chosen = [path for path in originals() if path.stem in REGION_MODELS]
        self.assertEqual(len(chosen), len(REGION_MODELS))
        for original in chosen:
            with self.subTest(original.name):
                call = with_saved_regions(original, self.folder, "--target", "core_aten")
                for region in (self.folder / "regions").iterdir():
                    graft("check", region)
                for inputs in input_files(original):
                    self.assertEqual(judge()["compare"](call, load_file(inputs))[1], [])


class Numbers(torch.nn.Module):
    def forward(self, x: torch.Tensor) -> torch.Tensor:
        scaled = x.sin() * x.sum().item()
        return torch.cond(x.shape[0] > 4, lambda y: y + 1, lambda y: y - 1, (scaled,))


class Cache(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("seen", torch.arange(3.0))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        before = x * self.seen
        self.seen[:2] += x[0, 1:]
        return before * self.seen


class Boundaries(unittest.TestCase):
    def test_floats_conditions_and_written_buffers_cross_both_ways(self) -> None:
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        for kind, listed in [(Numbers, "mul operator.gt sym_size"), (Numbers, "item sum cond add sub"), (Cache, "mul")]:
            with self.subTest(kind.__name__, ops=listed):
                rows = {"x": {0: torch.export.Dim("rows", min=2)}}
                exported = torch.export.export(kind(), (torch.ones(6, 3),), dynamic_shapes=rows)
                torch.export.save(exported, folder / "model.pt2")
                (folder / "ops.txt").write_text(listed)
                call = with_saved_regions(folder / "model.pt2", folder, "--ops", folder / "ops.txt")
                eager, whole = kind(), torch.export.load(folder / "host.pt2").module()
                for x in (torch.rand(6, 3), torch.rand(3, 3)):
                    expected = eager(x)
                    torch.testing.assert_close(call(x)[0], expected)
                    torch.testing.assert_close(whole(x), expected)


if __name__ == "__main__":
    unittest.main()
