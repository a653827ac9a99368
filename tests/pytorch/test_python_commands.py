"""The functions of the Python module give what the commands do, and take inputs as the model does."""

import collections
import copy
import dataclasses
import json
import subprocess
import tempfile
import unittest
from pathlib import Path

import torch
import torch.nn.functional as F
from archives import Function, program
from in_python import PythonTest, aten, graft, op_counts, saved_and_loaded
from safetensors.torch import save_file
from torch import nn, randn
from torch.export import Dim, export

DEMO = Path(__file__).parents[1] / "data" / "demo.pt2"
#: Members that differ from run to run, or that name files.
UNSTABLE = {"seconds", "load_seconds", "save_seconds", "output", "file"}
Pair = collections.namedtuple("Pair", "left right")


class Nested(nn.Module):
    def forward(self, batch, pair, *, scale, mode):
        batch["x"].add_(1)
        return {"sum": batch["x"] + batch["ys"][1] * scale, "rest": (pair.left - pair.right, None, mode)}


def nested_inputs():
    return ({"x": randn(2), "ys": [randn(3), randn(2)]}, Pair(randn(4), randn(4))), {"scale": randn(()), "mode": 3}


class Apart(PythonTest):
    def test_a_new_module_has_its_own_written_buffers(self):
        module = export(nn.Sequential(nn.BatchNorm1d(2)), (randn(3, 2),)).module()
        before = copy.deepcopy(module.state_dict())
        (new := graft.opt(module, "cse"))(randn(3, 2))
        torch.testing.assert_close(module.state_dict(), before)
        self.assertEqual(new.state_dict()["0.num_batches_tracked"], 1)

    def test_outputs_with_their_keys_in_another_order_are_not_compared(self):
        first, second = Function(lambda x: {"a": x + 1, "b": x * 9}), Function(lambda x: {"b": x + 1, "a": x * 9})
        with self.assertRaisesRegex(graft.Error, "different orders"):
            graft.compare(first, second, randn(2))


class Mirrors(PythonTest):
    def assert_mirrors(self, report, *command):
        """Each member of the command's JSON is a field with that value."""
        printed = subprocess.run([program("graft"), *map(str, command), "--json"], capture_output=True, check=False)

        def check(ours, theirs, path):
            if isinstance(theirs, dict) and dataclasses.is_dataclass(ours):
                for key in theirs.keys() - UNSTABLE:
                    check(getattr(ours, key), theirs[key], f"{path}.{key}")
            elif isinstance(theirs, list):
                for one, other in zip(ours, theirs, strict=True):
                    check(one, other, path)
            else:
                self.assertEqual(ours, float(theirs) if isinstance(ours, float) else theirs, path)

        check(report, json.loads(printed.stdout), command[0])

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.demo = torch.export.load(DEMO)
        self.inputs = self.demo.example_inputs[0]
        save_file({"input.0": self.inputs[0]}, self.folder / "x")

    def test_opt(self):
        report = graft.opt_report(self.demo, "lower,fuse", explain="layer_norm", trace=True, verify=self.inputs)
        options = ("--explain", "layer_norm", "--trace", "--verify", self.folder / "x")
        self.assert_mirrors(report, "opt", DEMO, "-p", "lower,fuse", *options)
        self.assertEqual(graft.explain(self.demo, "lower,fuse", "layer_norm").misses, report.explanation.misses)
        self.assertIn("lower", [one.name for one in graft.passes()])

    def test_check(self):
        self.assert_mirrors(graft.check(self.demo), "check", DEMO)
        outside = graft.check(self.demo, target="edge", profile="edge")
        self.assertFalse(outside)
        self.assert_mirrors(outside, "check", DEMO, "--target", "edge", "--profile", "edge")
        self.assertTrue(graft.check(export(nn.Tanh(), (randn(2),)), ops=[aten.tanh.default]))

    def test_partition(self):
        report = graft.partition(self.demo, target="core_aten")
        self.assert_mirrors(report, "partition", DEMO, "--target", "core_aten")
        self.assert_same_results(saved_and_loaded(report.program), self.demo, *self.inputs)

    def test_a_region_is_a_program_with_its_weights(self):
        model = nn.Sequential(nn.Flatten(0, 1), nn.Tanh(), nn.Linear(3, 4), nn.ReLU())
        whole = export(model, (randn(2, 5, 3),), dynamic_shapes=({0: Dim("a"), 1: Dim("b")},))
        (region,) = graft.partition(whole, ops=["aten.linear", "aten.relu"], regions=True).regions
        for one in (region.program, saved_and_loaded(region.program)):
            torch.testing.assert_close(one.module()(x := randn(21, 3)), (model[2:](x),))

    def test_chunk(self):
        for budget in (22000, 100):
            report = graft.chunk(self.demo, budget)
            self.assert_mirrors(report, "chunk", DEMO, "--budget", budget, "-o", self.folder / "out.pt2")
            self.assertEqual(bool(report), budget > 100)
            self.assert_examples_are_pytorchs(report.program.graph_module)
            self.assert_same_results(saved_and_loaded(report.program), self.demo, *self.inputs)

    def test_prove(self):
        report = graft.prove("reshape")
        self.assertTrue(report and report.has_solver)
        self.assertEqual({rule.name: rule.verdict for rule in report.rules}["unsafe_view"], "proved")
        (only,) = graft.prove(rules=["drop_clone"], rank=2).rules
        self.assertEqual(only.scope, "to the bit; ranks to 2")

    def test_plan(self):
        report = graft.plan(self.demo, alignment=64, in_place=True)
        self.assert_mirrors(report, "plan", DEMO, "--alignment", 64, "--in-place")
        self.assertEqual(report.svg.count("<rect x="), len(report.buffers))
        self.assertFalse(graft.plan(self.demo, capacity=100))
        self.assert_same_results(graft.plan(self.demo, program=True).program, self.demo, *self.inputs)
        ran = graft.run(self.demo, self.inputs, planned={"in_place": True})
        torch.testing.assert_close(ran.outputs, self.demo.module()(*self.inputs))

    def test_plan_counts_a_symbol_at_its_bound(self):
        dynamic = export(nn.ReLU(), (randn(5, 4),), dynamic_shapes=({0: Dim("rows")},))
        (symbol,) = map(str, dynamic.range_constraints)
        with self.assertRaisesRegex(graft.Error, f"bound {symbol}=N"):
            graft.plan(dynamic)
        self.assertEqual(graft.plan(dynamic, bound={symbol: 100}).arena_bytes, 1600)
        self.assertEqual(graft.plan(dynamic.module(), bound={symbol: 10}).arena_bytes, 160)

    def test_run(self):
        report = graft.run(self.demo, self.inputs)
        self.assert_mirrors(report, "run", DEMO, "--inputs", self.folder / "x")
        torch.testing.assert_close(report.outputs, self.demo.module()(*self.inputs))

    def test_layout(self):
        model, x = nn.Sequential(nn.Conv2d(3, 4, 3), nn.ReLU()), randn(2, 3, 6, 6)
        torch.export.save(original := export(model, (x,)), self.folder / "conv.pt2")
        report = graft.layout(original, "channels_last")
        self.assertEqual(report.copies, 2)
        self.assert_mirrors(report, "layout", self.folder / "conv.pt2", "--target", "channels_last")
        self.assert_same_results(saved_and_loaded(report.program), model, x)
        freed = graft.layout(original.module(check_guards=False), "channels_last", free_inputs=True, free_outputs=True)
        self.assertEqual(freed.copies, 0)
        torch.testing.assert_close(freed.program(x), model(x))
        for weight in (report.program.state_dict["0.weight"], freed.program.get_parameter("0.weight")):
            self.assertTrue(weight.requires_grad and weight.is_contiguous(memory_format=torch.channels_last))
        self.assertTrue(original.state_dict["0.weight"].is_contiguous())

    def test_place(self):
        table = export(model := nn.Embedding(1000, 128), (ids := torch.randint(1000, (64,)),))
        torch.export.save(table, self.folder / "table.pt2")
        report = graft.place(table, "v5p")
        self.assertEqual(len(report.placed), 1)
        self.assert_mirrors(report, "place", self.folder / "table.pt2", "--chip", "v5p")
        self.assert_same_results(report.program, model, ids)

    def test_compare(self):
        torch.export.save(other := graft.opt(self.demo, "lower,fuse"), self.folder / "other.pt2")
        report = graft.compare(self.demo, other, self.inputs, min_sqnr=500)
        self.assertFalse(report)
        options = ("--inputs", self.folder / "x", "--min-sqnr", 500)
        self.assert_mirrors(report, "compare", DEMO, self.folder / "other.pt2", *options)

    def test_compare_restores_layers(self):
        torch.manual_seed(0)
        model, x = nn.Sequential(nn.Linear(8, 8), nn.Linear(8, 8), nn.Linear(8, 8)), randn(16, 8)
        model[1].weight.data *= 1e-5
        model[1].bias.data *= 1e-5
        model[2].weight.data *= 1e5
        twins = [export(model, (x,)), export(copy.deepcopy(model).half(), (x.half(),))]
        report = graft.compare(*twins, (x,), restore=2)
        self.assertEqual(sorted(report.cure.modules), ["1", "2"])
        noise = saved_and_loaded(report.program).module()(x.half()) - model(x)
        self.assertAlmostEqual(20 * (model(x).norm() / noise.norm()).log10().item(), report.cure.sqnr_db, delta=0.1)
        for name, twin in zip("ab", twins, strict=True):
            torch.export.save(twin, self.folder / f"{name}.pt2")
        save_file({"input.0": x}, self.folder / "x")
        files = (self.folder / "a.pt2", self.folder / "b.pt2", "--inputs", self.folder / "x")
        self.assert_mirrors(report, "compare", *files, "--restore", 2)
        failed = graft.compare(*twins, (x,), restore_to=200)
        self.assertEqual((failed.ok, failed.program), (False, None))

    def test_print(self):
        self.assertIn("aten.native_batch_norm", graft.to_text(self.demo))
        self.assertIn("digraph", graft.to_dot(graft.opt(self.demo, "lower"), mark=["layer_norm"]))


class TakingInputs(PythonTest):
    def test_keywords_and_containers(self):
        program = export(Nested(), *nested_inputs())
        (batch, pair), keywords = nested_inputs()
        before = batch["x"].clone()
        calls = [
            graft.Inputs(batch, pair, **keywords),
            {**keywords, "pair": pair, "batch": dict(reversed(batch.items()))},
        ]
        reports = [graft.run(program, call) for call in calls]
        torch.testing.assert_close(batch["x"], before)
        wanted = Nested()(batch, pair, **keywords)
        for report in reports:
            torch.testing.assert_close(report.outputs, wanted)
            torch.testing.assert_close(report.after, {"batch.x": batch["x"]})

    def test_wrong_inputs_are_named(self):
        program = export(Nested(), *nested_inputs())
        (batch, pair), keywords = nested_inputs()
        for call, message in [
            (graft.Inputs(batch, **keywords), r"takes \(batch, pair, scale, mode\)"),
            (graft.Inputs({"x": batch["x"]}, pair, **keywords), "lack batch.ys.0"),
            (graft.Inputs(batch, pair, **keywords | {"mode": 4}), "mode: the model is specialised to 3"),
            (graft.Inputs(batch, pair, **keywords | {"scale": randn(2)}), r"expected f32\[\]"),
        ]:
            with self.subTest(message), self.assertRaisesRegex(graft.Error, message):
                graft.run(program, call)

    def test_guards_hold(self):
        halves = Function(lambda x: x + 1 if x.shape[0] % 4 == 0 else x - 1)
        program = export(halves, (randn(8),), dynamic_shapes={"args": ({0: Dim.AUTO},)})
        torch.testing.assert_close(graft.run(program, x := randn(12)).outputs, x + 1)
        with self.assertRaisesRegex(graft.Error, "guard"):
            graft.run(graft.opt(program, "lower"), randn(6))

    def test_an_input_keeps_its_strides(self):
        program = export(Function(lambda x: x.as_strided((3,), (1,))), (randn(3, 3),))
        torch.testing.assert_close(graft.run(program, x := randn(3, 3).t()).outputs, x[:, 0])

    def test_modules_are_compared_over_batches_and_shown_as_a_page(self):
        def model(spoil):
            torch.manual_seed(0)
            return nn.Sequential(nn.Linear(4, 8), Function(spoil), nn.Linear(8, 2))

        batches = [(randn(3, 4),), {"input": randn(3, 4)}]
        report = graft.compare(model(F.gelu), model(F.relu), batches, save_tensors=True, save_shadows=True)
        self.assertEqual((report.batches, report.culprit), (2, "relu"))
        self.assertIn("<table", report._repr_html_())
        self.assertEqual(op_counts(saved_and_loaded(report.shadows))["aten.gelu.default"], 1)
        self.assertTrue(any(key.endswith("relu/b/1") for key in report.tensors))


if __name__ == "__main__":
    unittest.main()
