"""`graft compare` gives PyTorch's figures, and finds the errors that are planted."""

import json
import math
import os
import subprocess
import tempfile
import unittest
import warnings
from html.parser import HTMLParser
from pathlib import Path

import torch
import torch.ao.quantization.fx._decomposed  # Registers the ops that quantise.
from archives import graft, opt, program, slow
from corpus import CORPUS, input_files, originals
from safetensors.torch import load_file, save_file
from torch.utils import _pytree as pytree

MODELS = CORPUS / "models"
aten = torch.ops.aten
LAYERS = {aten.conv2d.default, aten.conv3d.default, aten.convolution.default, aten.linear.default, aten.addmm.default}
#: What stands for rounding in float32.
CLEAN_DB = 90
PLANTED = [
    "mlp_low",
    "resnet_default",
    "llama_default",
    "vit_low",
    "bert_default",
    "c3d_low",
    "convnext_default",
    "dlrm_core",
    "gpt2_low",
    "mobilenet_v2_low",
    "t5_core",
    "twin_int8_default",
]


def setUpModule():
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)


def model(name):
    return MODELS / f"{name}.pt2"


def inputs_of(name):
    return MODELS / f"{name}.io.safetensors"


def arguments(path):
    stored = load_file(path)
    return [stored[key] for i in range(len(stored)) if (key := f"input.{i}") in stored]


def sqnr(reference, found):
    reference, found = reference.double(), found.double()
    return float(20 * torch.log10(reference.norm() / (reference - found).norm()))


def traced(path, inputs):
    """The nodes by name, and the value of each."""
    module = torch.export.load(path).module(check_guards=False)
    dtype = module.graph.find_nodes(op="placeholder")[0].meta["val"].dtype
    interpreter = torch.fx.Interpreter(module, garbage_collect_values=False)
    with torch.no_grad():
        interpreter.run(*(x.to(dtype) for x in inputs), enable_io_processing=False)
    return {node.name: node for node in module.graph.nodes}, interpreter.env


def after_quantizing(node):
    while len(node.users) == 1 and "quantize" in str((user := next(iter(node.users))).target):
        node = user
    return node


class Comparing(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def outcome(self, *arguments):
        command = [str(part) for part in (program("graft"), "compare", *arguments)]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    def assert_refused(self, words, *arguments):
        finished = self.outcome(*arguments)
        self.assertEqual((finished.returncode, finished.stdout), (2, ""))
        self.assertIn(words, finished.stderr)

    def rewritten(self, path, passes="lower,fuse"):
        target = self.folder / f"{path.stem}.{passes}.pt2"
        opt(path, target, "-p", passes)
        return target


needs_corpus = unittest.skipUnless(os.environ.get("GRAFT_SHARED"), "SKIPPED: the models need GRAFT_SHARED")


@needs_corpus
class Twins(Comparing):
    a, int8, inputs = model("twin_fp32_default"), model("twin_int8_default"), inputs_of("twin_fp32_default")

    def test_the_figures_are_those_of_pytorch(self):
        nodes_a, of_a = traced(self.a, arguments(self.inputs))
        for name in ("twin_int8_default", "twin_fp16_default"):
            report = graft("compare", self.a, model(name), "--inputs", self.inputs)
            nodes_b, of_b = traced(model(name), arguments(self.inputs))
            outputs = [values[nodes["output"].args[0][0]] for nodes, values in ((nodes_a, of_a), (nodes_b, of_b))]
            self.assertAlmostEqual(report["outputs"][0]["sqnr_db"], sqnr(*outputs), delta=0.1)
            pairs = {pair["node"]: pair for pair in report["nodes"] if pair["reference"]}
            layers = [node.name for node in nodes_b.values() if node.target in LAYERS]
            self.assertEqual([pairs[layer]["reference"] for layer in layers], layers)
            self.assertEqual((len(layers), report["unpaired_in_a"], report["unpaired_in_b"]), (4, [], []))
            for pair in pairs.values():
                with self.subTest(model=name, node=pair["node"]):
                    x, y = nodes_a[pair["reference"]], nodes_b[pair["node"]]
                    found = of_b[after_quantizing(y)].flatten()
                    self.assertAlmostEqual(pair["accumulated"]["sqnr_db"], sqnr(of_a[x].flatten(), found), delta=0.1)
                    fed = {
                        own: of_b[other].float()
                        for own, other in zip(x.all_input_nodes, y.all_input_nodes, strict=True)
                        if own.op != "get_attr"
                    }
                    shadow = x.target(*torch.fx.map_arg(x.args, (of_a | fed).get)).flatten()
                    self.assertAlmostEqual(float(pair["own"]["sqnr_db"]), sqnr(shadow, found), delta=0.1)
            weights = {weight["name"]: weight["sqnr_db"] for weight in report["weights"]}
            for layer, path in zip(layers, ("conv1", "conv2", "fc1", "fc2"), strict=True):
                wanted = sqnr(of_a[nodes_a[layer].args[1]], of_b[nodes_b[layer].args[1]])
                self.assertAlmostEqual(weights[f"{path}.weight"], wanted, delta=0.1)

    def test_batches_are_pooled_and_saved(self):
        other, kept = self.folder / "other.safetensors", self.folder / "kept.safetensors"
        save_file({"input.0": 3 * arguments(self.inputs)[0]}, other)
        report = graft("compare", "--inputs", self.inputs, self.a, self.int8, "--inputs", other, "--save-tensors", kept)
        stored, last = load_file(kept), len(report["nodes"]) - 1
        sides = [torch.cat([stored[f"{last}.linear_1/{side}/{batch}"] for batch in (0, 1)]) for side in "ab"]
        self.assertAlmostEqual(report["outputs"][0]["sqnr_db"], sqnr(*sides), places=6)
        values = torch.cat([arguments(self.inputs)[0], arguments(other)[0]])
        scale, zero = next(n for n in traced(self.int8, [values[:4]])[0].values() if "quantize" in n.name).args[1:3]
        steps = (values / scale).round() + zero
        self.assertAlmostEqual(
            report["nodes"][0]["clipped"], float(((steps < -128) | (steps > 127)).double().mean()), 3
        )

    def test_the_gate(self):
        common = (self.a, self.int8, "--inputs", self.inputs, "--min-sqnr")
        self.assertEqual(self.outcome(*common, 30).returncode, 0)
        failed = self.outcome(*common, 60)
        self.assertEqual(failed.returncode, 1)
        self.assertIn("which is below 60", failed.stderr)
        self.assertIn("culprit: %", failed.stdout)
        self.assertIn("nodes", json.loads(self.outcome(*common, 60, "--json").stdout))
        same = graft("compare", self.a, self.a, "--inputs", self.inputs, "--min-sqnr", "inf")
        self.assertEqual((same["outputs"][0]["sqnr_db"], same["culprit"]), ("inf", None))

    def test_the_page_has_a_row_for_each_node_and_loads_nothing(self):
        page, tags = self.folder / "report.html", []
        report = graft("compare", self.a, self.int8, "--inputs", self.inputs, "--html", page)
        parser = HTMLParser()
        parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
        parser.feed(page.read_text(encoding="utf-8"))
        self.assertEqual(sum(tag == "tr" and "id" in given for tag, given in tags), len(report["nodes"]))
        self.assertEqual([tag for tag, given in tags if "src" in given or given.get("href", "#")[0] != "#"], [])

    def test_what_does_not_fit_is_refused(self):
        inputs = ("--inputs", self.inputs)
        self.assert_refused("do not belong together: input 0 is", self.a, model("mlp_default"), *inputs)
        self.assert_refused("do not belong together", model("llama_default"), model("gpt2_low"), *inputs)
        self.assert_refused("--inputs is required: input.0", self.a, self.int8)
        self.assert_refused("fit neither model", self.a, self.int8, "--inputs", inputs_of("mlp_default"))
        fixed, free = model("llama_default"), model("llama_dynamic_default")
        longer = self.folder / "longer.safetensors"
        save_file({"input.0": arguments(inputs_of("llama_default"))[0].repeat(1, 2)}, longer)
        self.assert_refused("fit the second model, but not the first: input.0", fixed, free, "--inputs", longer)
        self.assert_refused("fit the first model, but not the second: input.0", free, fixed, "--inputs", longer)
        self.assert_refused("would replace it", self.a, self.int8, "--inputs", longer, "--html", longer)
        self.assert_refused("cannot be written", self.a, self.int8, *inputs, "--html", self.folder / "no" / "x.html")


def worst_pair(report):
    """A node with several results is in several pairs."""
    pairs = [pair for pair in report["nodes"] if pair["node"] == report["culprit"]]
    return min(pairs, key=lambda pair: float(pair["own"]["sqnr_db"]))


def middle(items):
    return items[len(items) // 2] if items else None


def live_calls(exported):
    return [node for node in exported.graph.nodes if node.op == "call_function" and node.users]


def plant_in_a_weight(exported):
    names = exported.graph_signature.inputs_to_parameters | exported.graph_signature.inputs_to_buffers

    def weight_of(layer):
        source = layer.args[2 if layer.target == aten.addmm.default else 1]
        while source.op != "placeholder":
            source = source.args[0]
        return names.get(source.name)

    layers = [node for node in live_calls(exported) if node.target in {*LAYERS, aten.mm.default} and weight_of(node)]
    weight = exported.state_dict[weight_of(middle(layers))].data
    weight[0] = weight[0].flip(0) // 2 if weight.dtype == torch.int8 else weight[0] + weight.std() / 4
    return middle(layers)


def plant_in_a_scale(exported):
    """That of a dequantisation, or else the `alpha` of a sum."""
    calls = live_calls(exported)
    if node := middle([n for n in calls if "dequantize_per_tensor" in str(n.target)]):
        node.update_arg(1, node.args[1] * 1.2)
        return node.args[0].args[0]
    sums = [n for n in calls if n.target in (aten.add.Tensor, aten.add_.Tensor) and n.meta["val"].is_floating_point()]
    if node := middle([n for n in sums if isinstance(n.args[1], torch.fx.Node)]):
        node.update_kwarg("alpha", 1.1)
    return node


def plant_in_an_op(exported):
    others = {
        aten.relu.default: aten.gelu.default,
        aten.relu_.default: aten.tanh_.default,
        aten.gelu.default: aten.relu.default,
        aten.silu.default: aten.gelu.default,
        aten.tanh.default: aten.sigmoid.default,
        aten.hardtanh_.default: aten.relu_.default,
    }
    node = middle([n for n in live_calls(exported) if n.target in others and len(n.args) == 1])
    if node:
        node.target = others[node.target]
    return node


@needs_corpus
class Planted(Comparing):
    def check(self, name):
        original, changed, count = model(name), self.folder / "changed.pt2", 0
        for plant in (plant_in_a_weight, plant_in_a_scale, plant_in_an_op):
            exported = torch.export.load(original)
            if (planted := plant(exported)) is None:
                continue
            count += 1
            exported.graph_module.recompile()
            torch.export.save(exported, changed)
            with self.subTest(model=name, plant=plant.__name__, node=planted.name):
                report = graft("compare", original, changed, "--inputs", inputs_of(name))
                self.assertEqual(report["culprit"], planted.name)
                fused = self.rewritten(changed)
                report = graft("compare", original, fused, "--inputs", inputs_of(name))
                self.assertIn(planted.name, worst_pair(report)["reference_nodes"])
                both = graft("compare", self.rewritten(original), fused, "--inputs", inputs_of(name))
                self.assertIn(report["culprit"], worst_pair(both)["nodes"])
        self.assertGreaterEqual(count, 2, name)

    def test_in_some_models(self):
        for name in PLANTED[:2]:
            self.check(name)

    @slow
    def test_in_the_others(self):
        for name in PLANTED[2:]:
            self.check(name)


class Edited(torch.nn.Module):
    """A model with one of several edits, each of which renumbers nodes or looks like another's."""

    def __init__(self, edit):
        super().__init__()
        torch.manual_seed(0)
        self.edit = edit
        self.layers = torch.nn.ModuleList(torch.nn.Linear(8, 8) for _ in range(6))
        self.q, self.k, self.v = (torch.nn.Linear(8, 8) for _ in range(3))
        self.register_buffer("state", torch.full((8,), 1.2 if edit == "mul_" else 1.0))

    def forward(self, x):
        x = x * self.state.mul_(0.9)
        for index, layer in enumerate(self.layers):
            y = layer(x)
            x = x + (torch.nn.functional.gelu(y) if (self.edit, index) == ("gelu", 1) else y.relu())
        a, b = x.tanh(), x.sigmoid()
        x = b - a if self.edit == "sub" else a - b
        q, k, v = (layer(x).view(2, 4, 2, 4).transpose(1, 2) for layer in (self.q, self.k, self.v))
        y = ((q @ k.transpose(-1, -2)) * 0.5).softmax(-2 if self.edit == "softmax" else -1) @ v
        return y.relu().relu() if self.edit == "harmless" else y.relu()


class ExportedAgain(Comparing):
    def test_the_edit_is_blamed_also_after_fusing(self):
        x, inputs = torch.randn(2, 4, 8, generator=torch.manual_seed(1)), self.folder / "x.safetensors"
        save_file({"input.0": x}, inputs)
        paths = {edit: self.folder / f"{edit}.pt2" for edit in ("none", "gelu", "sub", "softmax", "mul_", "harmless")}
        for edit, path in paths.items():
            torch.export.save(torch.export.export(Edited(edit), (x,)), path)
        a = paths.pop("none")
        for edit, b in paths.items():
            for pair in ((a, b), (a, self.rewritten(b)), (self.rewritten(a), self.rewritten(b))):
                with self.subTest(pair=[path.name for path in pair]):
                    report = graft("compare", *pair, "--inputs", inputs)
                    wrong = [p["nodes"] for p in report["nodes"] if p["own"] and float(p["own"]["sqnr_db"]) < CLEAN_DB]
                    self.assertEqual([edit in nodes for nodes in wrong], [] if edit == "harmless" else [True], wrong)


class TwoFills(torch.nn.Module):
    """In Core ATen one fill is a weight and the other a node. `fold` and `fuse` turn that round."""

    def forward(self, x):
        hidden = x > 100  # Nothing, so that no result shows which fill is which.
        return x.masked_fill(hidden, torch.tensor(torch.finfo().min)).softmax(-1).masked_fill(hidden, 0)


class Constants(Comparing):
    def test_two_of_one_module_are_not_taken_for_each_other(self):
        x, inputs, a = torch.randn(4, 8), self.folder / "x.safetensors", self.folder / "a.pt2"
        save_file({"input.0": x}, inputs)
        torch.export.save(torch.export.export(torch.nn.Sequential(TwoFills()), (x,)).run_decompositions(), a)
        report = graft("compare", a, self.rewritten(a, "lower,fold,fuse"), "--inputs", inputs)
        self.assertGreater(min(float(pair["own"]["sqnr_db"]) for pair in report["nodes"]), CLEAN_DB)


@needs_corpus
class Rewritten(Comparing):
    def test_separate_exports_of_one_model_agree(self):
        for names in (("llama_core", "llama_default"), ("bert_eager_low", "bert_default"), ("vit_low", "vit_core_210")):
            for pair in (map(model, names), (self.rewritten(model(name)) for name in names)):
                report = graft("compare", *pair, "--inputs", inputs_of(names[0]))
                self.assertGreater(min(float(pair["own"]["sqnr_db"]) for pair in report["nodes"]), CLEAN_DB, names)

    def test_no_node_of_a_correct_rewrite_is_blamed(self):
        for original in originals():
            if original.parent.name == "chunking" or not input_files(original) or "16" in original.stem:
                continue
            for passes in ("lower,fuse", "decompose"):
                with self.subTest(model=original.stem, passes=passes):
                    inputs = input_files(original)[0]
                    report = graft("compare", original, self.rewritten(original, passes), "--inputs", inputs)
                    own = {pair["node"]: float(pair["own"]["sqnr_db"]) for pair in report["nodes"] if pair["own"]}
                    self.assertEqual({node: db for node, db in own.items() if db < CLEAN_DB}, {})

    def test_shadows_run_in_pytorch_and_leave_the_outputs_alone(self):
        shadowed = self.folder / "shadowed.pt2"
        pairs = [
            ("twin_fp32_default", model("twin_int8_default")),
            ("twin_int8_default", model("twin_fp32_default")),
            ("twin_fp32_default", model("twin_fp16_default")),
            ("resnet_default", self.rewritten(model("resnet_default"))),
            ("llama_dynamic_default", self.rewritten(model("llama_dynamic_default"))),
            ("kv_cache_default", model("kv_cache_core")),
        ]
        for name, b in pairs:
            with self.subTest(a=name, b=b.stem):
                report = graft("compare", model(name), b, "--inputs", inputs_of(name), "--save-shadows", shadowed)
                inputs = [x.half() if "fp16" in b.stem else x for x in arguments(inputs_of(name))]
                with torch.no_grad():
                    own, found = (pytree.tree_leaves(torch.export.load(p).module()(*inputs)) for p in (b, shadowed))
                torch.testing.assert_close(found[: len(own)], own, rtol=0, atol=0)
                wanted = [float(pair["own"]["sqnr_db"]) for pair in report["nodes"] if pair["own"]]
                values, shadows = found[len(own) :: 2], found[len(own) + 1 :: 2]
                self.assertGreater(len(wanted), 8)
                for db, value, shadow in zip(wanted, values, shadows, strict=True):
                    measured = (
                        math.inf
                        if torch.equal(shadow.flatten(), value.flatten())
                        else sqnr(shadow.flatten(), value.flatten())
                    )
                    self.assertAlmostEqual(min(measured, CLEAN_DB), min(db, CLEAN_DB), delta=0.1)


if __name__ == "__main__":
    unittest.main()
