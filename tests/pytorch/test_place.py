"""Meshes agree with JAX's verdicts, and what `graft place` makes computes what PyTorch does."""

import json
import os
import subprocess
import sys
import tempfile
import unittest
import warnings
from pathlib import Path

import torch
from archives import Function, graft, op_names, program, run, slow
from corpus import CORPUS, SHARED, input_files, originals, run_differences
from safetensors.torch import save_file
from torch.fx.experimental.proxy_tensor import make_fx
from torch.nn import functional

CHIPS = ["v5p", "v6e", "7", "7x", "8i", "8t"]
aten = torch.ops.aten
needs_shared = unittest.skipUnless(os.environ.get("GRAFT_SHARED"), "SKIPPED: it needs GRAFT_SHARED")


def setUpModule():
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)


def spelled(mesh, chip="v5p"):
    first, second = (*mesh["axes"], "")[:2]
    return f'{chip} {mesh["kind"]} "{first}" "{second}" {mesh.get("cores", "-")} {mesh.get("subcores", "-")}'


@needs_shared
class Oracle(unittest.TestCase):
    maxDiff = None

    @classmethod
    def setUpClass(cls):
        cls.oracle = json.loads((SHARED / "oracles" / "sparsecore.json").read_text(encoding="utf-8"))

    def agree(self, cases, question, wanted=lambda case: case):
        """On each member of a verdict that the case has."""
        lines = "".join(question(case) + "\n" for case in cases)
        answers = subprocess.check_output([program("mesh_verdicts")], input=lines, text=True).splitlines()
        for case, answer in zip(cases, map(json.loads, answers), strict=True):
            verdict = wanted(case)
            keys = {"ok", "why", "size", "shapes", "out", "out_space"} | (answer.keys() & {"shape"})
            expected = {key: value for key, value in verdict.items() if key in keys} if "ok" in verdict else verdict
            self.assertEqual({key: answer.get(key) for key in expected}, expected, case)
        return len(cases)

    def test_chips_and_kinds(self):
        chips, kinds = self.oracle["chips"], self.oracle["kinds"]
        self.assertEqual(self.agree(list(chips), "chip {}".format, chips.get), 11)
        self.agree(list(kinds), lambda kind: "kind " + spelled({"kind": kind, "axes": "ab"}), kinds.get)

    def test_all_cases(self):
        oracle, pool = self.oracle, self.oracle["pool"]
        pairs = {(case["a"], case["b"]): case for case in oracle["pairs"]}

        def without_nonsense(case):
            return {"ok": False, "why": case["nonsense"]} if "nonsense" in case else case

        def symmetric(case):
            """Where JAX has no rule for a tensor mesh that comes first, its verdict on the other order holds."""
            if case.get("why") != "no_rule":
                return case
            names = case.get("meshes") or [case["a"], case["b"]]
            for index, a in enumerate(names):
                for b in names[index + 1 :]:
                    other = pairs[(b, a) if a[0] == "t" else (a, b)]
                    if not other["ok"]:
                        return {"ok": False, "why": "same_kind_twice" if a == b else other["why"]}
            axes = [zip(m["axes"], (m["cores"], m.get("subcores")), strict=False) for m in map(pool.get, names)]
            return {"ok": True, "shape": [list(axis) for axis in dict(axis for own in axes for axis in own).items()]}

        def composing(names):
            return "compose " + " ".join(spelled(pool[name]) for name in names)

        def slicing(c):
            return f"slice {c['chip']} {c['space'] or '-'} {c.get('owner', '-')} {' '.join(map(str, c['shape']))}"

        count = self.agree(oracle["construct"], lambda c: "mesh " + spelled(c["mesh"], c["chip"]), without_nonsense)
        count += self.agree(oracle["pairs"], lambda c: composing([c["a"], c["b"]]), symmetric)
        count += self.agree(oracle["compose"], lambda c: composing(c["meshes"]), symmetric)
        count += self.agree(oracle["spaces"], lambda c: f"own {c['space']} " + spelled({**c, "axes": "ab"}))
        count += self.agree(oracle["shapes"], lambda c: f"registers {c['chip']} {c['bits']}")
        count += self.agree(oracle["slice"], slicing)
        self.assertEqual(count, 479)


class Placing(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.kept = self.folder / "kept.pt2"

    def place(self, source, chip, target):
        """Saves it with the placed ops too, and gives the plan."""
        graft("place", source, "--chip", chip, "-o", self.kept, "--keep-custom-ops")
        return graft("place", source, "--chip", chip, "-o", target)


@needs_shared
class Corpus(Placing):
    def sources(self):
        models = [path for path in originals() if path.stem.split("_")[0] in ("dlrm", "bert", "llama")]
        self.assertEqual(len(models), 12)
        return models

    def judge(self, sources, chips):
        pairs = []
        for source in sources:
            for chip in chips:
                target = self.folder / f"{source.stem}.{chip}.pt2"
                self.place(source, chip, target)
                pairs += [path for inputs in input_files(source) for path in (target, inputs)]
        done = subprocess.run(
            [sys.executable, CORPUS / "check_pt2.py", *pairs], capture_output=True, text=True, check=False
        )
        self.assertEqual(
            ([line for line in done.stdout.splitlines() if not line.startswith("ok")], done.returncode), ([], 0)
        )

    def test_every_lookup_is_placed_and_simulated_on_each_chip(self):
        for source in self.sources():
            for chip in CHIPS:
                with self.subTest(model=source.stem, chip=chip):
                    plan = self.place(source, chip, self.folder / "out.pt2")
                    self.assertEqual(
                        len(plan["placed"]), {"llama_lm": 2}.get(source.stem, 1 if "llama" in source.stem else 3)
                    )
                    self.assertEqual([note for note in plan["left"] if "not whole rows" not in note["reason"]], [])
                    self.assertEqual(
                        [name for name in op_names(self.kept) if "embedding" in name or "index_put" in name], []
                    )
                    self.assertEqual(run_differences(self.kept, source), [])

    def test_pytorch_runs_some_saved_files(self):
        self.judge([path for path in self.sources() if path.stem in ("dlrm_default", "llama_lm")], CHIPS[:1])

    @slow
    def test_pytorch_runs_all_saved_files(self):
        self.judge(self.sources(), CHIPS)

    def test_the_exit_status(self):
        for options, status, words in (
            (["--chip", "v4"], 1, "the chip v4 has no SparseCores"),
            (["--chip", "v5q"], 2, "v5q"),
            (["--chip", "8i", "--subcores", "5"], 2, "the axis `subcore` has 5 subcores, but the chip 8i has only 4"),
        ):
            command = [program("graft"), "place", self.sources()[0], "-o", self.kept, *options]
            done = subprocess.run(command, capture_output=True, text=True, check=False)
            self.assertEqual((done.returncode, words in done.stderr, self.kept.exists()), (status, True, False))


def bags(table, ids, offsets, weights):
    def bag(**options):
        return functional.embedding_bag(ids, table, offsets, **options)

    return (
        *(bag(mode=mode, padding_idx=padding) for mode in ("sum", "mean", "max") for padding in (None, 2)),
        bag(mode="sum", per_sample_weights=weights, padding_idx=-1),
        torch.embedding_bag(table, ids, offsets, False, 1, False, None, False, -1)[0],
        functional.embedding_bag(
            ids, table, functional.pad(offsets, (0, 1), value=ids.numel()), include_last_offset=True
        ),
    )


def rows_and_gradients(table, ids, rows):
    signed = ids - len(table) * (ids % 2)
    return (
        functional.embedding(ids, table, padding_idx=1),
        table[signed],
        aten.index(table, [signed, None]),
        table[:, 0][signed],
        table.T[ids % table.size(1)].sum(-1),
        table.unflatten(1, (2, -1)).index_select(0, ids.flatten()),
        aten.embedding_dense_backward(rows, ids, len(table), 1, False),
        table.index_put((signed,), rows, accumulate=True),
        table.index_put((signed,), rows[0, 0], accumulate=True),
        table.index_add(0, ids.flatten(), rows.flatten(0, 1), alpha=0.5),
    )


class OwnLookups(Placing):
    def check(self, function, inputs, chips=CHIPS, others=(), tolerance=None, count=None, **exporting):
        """Gives the last plan."""
        source, target, stored = (self.folder / name for name in ("in.pt2", "out.pt2", "x.safetensors"))
        torch.export.save(torch.export.export(Function(function), inputs, **exporting), source)
        for chip in chips:
            plan = self.place(source, chip, target)
            self.assertEqual((plan["left"], len(plan["placed"])), ([], count or len(function(*inputs))))
            module = torch.export.load(target).module()
            for given in (inputs, *others):
                save_file({f"input.{i}": x.contiguous() for i, x in enumerate(given)}, stored)
                wanted, simulated = function(*given), run(self.kept, stored)
                for found in (module(*given), [simulated[f"output.{i}"] for i in range(len(wanted))]):
                    torch.testing.assert_close(list(found), list(wanted), rtol=tolerance, atol=tolerance)
        return plan

    def test_many_windows_and_slabs(self):
        torch.manual_seed(0)
        inputs = (torch.randn(20_011, 96), torch.randint(20_011, (7, 1_431)), torch.randn(7, 1_431, 96))

        def both(table, ids, rows):
            return functional.embedding(ids, table), table.index_put((ids,), rows, accumulate=True)

        gather, scatter = self.check(both, inputs)["placed"]
        self.assertEqual((gather["window"], gather["windows"]), (128, 79))
        self.assertLess(2 * scatter["slab"], 20_011)

    def test_rows_that_are_wider_than_vmem(self):
        inputs = (torch.randn(5, 40_001), torch.tensor([4, 0, 4]), torch.tensor([0, 2]))

        def all_three(table, ids, offsets):
            return (
                table[ids],
                functional.embedding_bag(ids, table, offsets, mode="max"),
                table.index_add(0, ids, table[:3]),
            )

        for placed in self.check(all_three, inputs, ["8t"])["placed"]:
            self.assertLess(placed["columns"], 40_001)

    def test_bags(self):
        torch.manual_seed(0)
        offsets = torch.tensor([0, 0, 1, 1, *range(2, 600, 3), 700, 700])
        for dtype, tolerance in ((torch.float32, None), (torch.float16, 2e-2)):
            inputs = (torch.randn(5, 6).to(dtype), torch.randint(5, (700,)), offsets, torch.rand(700).to(dtype))
            self.check(bags, inputs, ["8i"], tolerance=tolerance)

    def test_the_gradients_of_bags(self):
        def joint(table, ids, offsets, weights):
            trained = table.detach().requires_grad_()
            pooled = [
                functional.embedding_bag(ids, trained, offsets, **options)
                for options in ({"mode": "sum", "per_sample_weights": weights}, {"mode": "mean", "padding_idx": 2})
            ]
            return [torch.autograd.grad(one, trained, one.detach().cos())[0] for one in pooled]

        torch.manual_seed(0)
        inputs = (torch.randn(5, 24), torch.randint(5, (40,)), torch.tensor([0, 0, 1, 9, 9, 30, 40]), torch.rand(40))
        self.check(make_fx(joint)(*inputs), inputs, ["v5p"], count=6)

    def test_a_sum_is_decomposed_and_placed_again(self):
        inputs = (torch.randn(7, 64), torch.randint(7, (9,), dtype=torch.int32), torch.randn(9, 64))
        self.check(lambda table, ids, rows: [table.index_add(0, ids, rows)], inputs, ["v5p"])
        decomposed, again = self.folder / "decomposed.pt2", self.folder / "again.pt2"
        graft("opt", self.kept, "-p", "decompose", "-o", decomposed)
        self.assertEqual(len(self.place(decomposed, "7x", again)["placed"]), 1)
        for path in (decomposed, again):
            torch.testing.assert_close(
                torch.export.load(path).module()(*inputs)[0], inputs[0].index_add(0, *inputs[1:])
            )

    def test_a_lookup_under_autocast_is_reported(self):
        def mixed(table, ids):
            with torch.autocast("cpu"):
                return functional.embedding(ids, table) @ table.T

        torch.export.save(torch.export.export(Function(mixed), (torch.randn(7, 4), torch.tensor([1]))), self.kept)
        (note,) = graft("place", self.kept, "--chip", "v5p")["left"]
        self.assertIn("it is inside torch.ops.higher_order.wrap_with_autocast", note["reason"])

    def test_negative_ids_padding_and_symbolic_sizes(self):
        def inputs(length, dtype=torch.int64):
            return torch.randn(7, 6), torch.randint(7, (2, length), dtype=dtype), torch.randn(2, length, 6)

        torch.manual_seed(0)
        self.check(rows_and_gradients, inputs(9, torch.int32), ["v6e"])
        length = torch.export.Dim("length")
        shapes = ((None, {1: length}, {1: length}),)
        self.check(rows_and_gradients, inputs(9), ["v5p"], [inputs(2), inputs(300)], dynamic_shapes=shapes)


class Refusals(Placing):
    """What PyTorch refuses in the original is refused in the saved file and in the simulation."""

    table = torch.arange(20.0).reshape(5, 4)

    def placed(self, function, *inputs):
        source, target = self.folder / "in.pt2", self.folder / "out.pt2"
        torch.export.save(torch.export.export(Function(function), (self.table, *inputs)), source)
        self.assertEqual(self.place(source, "v5p", target)["left"], [])
        return torch.export.load(target).module()

    def simulated(self, *inputs):
        save_file({f"input.{i}": x for i, x in enumerate(inputs)}, self.folder / "x.safetensors")
        return run(self.kept, self.folder / "x.safetensors")["output.0"]

    def assert_refused(self, module, *inputs):
        inputs = (self.table, *map(torch.tensor, inputs))
        with self.subTest(inputs=inputs[1:]):
            self.assertRaises((RuntimeError, IndexError), module, *inputs)
            self.assertRaisesRegex(AssertionError, "gave 2.*(offset|out of range)", self.simulated, *inputs)

    def test_offsets_and_ids(self):
        for options in ({"mode": "sum"}, {"mode": "max", "padding_idx": 1, "include_last_offset": True}):
            module = self.placed(
                lambda table, ids, offsets, options=options: functional.embedding_bag(ids, table, offsets, **options),
                torch.arange(4),
                torch.tensor([0, 2, 4]),
            )
            for offsets in ([1, 2, 4], [0, 3, 2], [0, 2, 5], [0, -1, 4], [2**32, 2, 4], [0, 2, 2**32 + 4]):
                self.assert_refused(module, [0, 1, 2, 3], offsets)
            for wrong in (5, -1, 2**32 + 1, -(2**32)):
                self.assert_refused(module, [0, 1, 2, wrong], [0, 2, 4])

    @slow
    def test_a_padding_id_that_is_no_row(self):
        def padded(table, ids, offsets):
            return aten._embedding_bag(table, ids, offsets, padding_idx=7)[0]

        self.assert_refused(self.placed(padded, torch.arange(2), torch.tensor([0])), [0, 7], [0])

    @slow
    def test_a_gradient_keeps_the_checks_of_its_bags(self):
        def gradient(table, ids, offsets):
            trained = table.detach().requires_grad_()
            pooled = functional.embedding_bag(ids, trained, offsets, mode="sum")
            return torch.autograd.grad(pooled, trained, table[:3])[0]

        inputs = torch.arange(4), torch.tensor([0, 1, 3])
        module = self.placed(make_fx(gradient)(self.table, *inputs), *inputs)
        self.assert_refused(module, [0, 1, 2, -1], [0, 1, 3])
        self.assert_refused(module, [0, 1, 2, 3], [0, 3, 1])

    def test_ids_after_a_closing_offset(self):
        offsets = torch.tensor([0, 1, 3])
        for mode, padding, last in (("sum", None, -1), ("sum", 0, 4), ("max", None, 4), ("mean", None, 4)):

            def bag(table, ids, offsets, mode=mode, padding=padding):
                return functional.embedding_bag(
                    ids, table, offsets, mode=mode, padding_idx=padding, include_last_offset=True
                )

            inputs = (self.table, torch.tensor([0, 1, 2, last]), offsets)
            module = self.placed(bag, *inputs[1:])
            if mode == "mean":
                self.assert_refused(module, [0, 1, 2, last], [0, 1, 3])
            else:
                torch.testing.assert_close([module(*inputs), self.simulated(*inputs)], [bag(*inputs)] * 2)


class Gradients(Placing):
    def test_the_saved_file_has_those_of_the_original(self):
        options = ({"padding_idx": 1}, {"scale_grad_by_freq": True}, {"sparse": True, "padding_idx": 0})

        def lookups(table, ids, offsets):
            return [
                *(functional.embedding(ids.view(2, -1), table, **given) for given in options),
                *(functional.embedding_bag(ids, table, offsets, **given) for given in options),
                functional.embedding_bag(ids, table, offsets, mode="max"),
            ]

        def gradients(function):
            results = function(table := inputs[0].clone().requires_grad_(), *inputs[1:])
            return [torch.autograd.grad(result, table, result.cos())[0] for result in results]

        torch.manual_seed(0)
        inputs = (torch.randn(5, 4), torch.tensor([1, 3, 3, 0, 1, 3]), torch.tensor([0, 2, 2, 5]))
        source, target, spelled_out = (self.folder / name for name in ("in.pt2", "out.pt2", "again.pt2"))
        torch.export.save(torch.export.export(Function(lookups), inputs), source)
        self.assertEqual(len(self.place(source, "v5p", target)["placed"]), 7)
        graft("opt", self.kept, "-o", spelled_out)
        for path in (target, spelled_out):
            for found, wanted in zip(gradients(torch.export.load(path).module()), gradients(lookups), strict=True):
                self.assertEqual(found.is_sparse, wanted.is_sparse)
                torch.testing.assert_close(found.to_dense(), wanted.to_dense())


class Memory(Placing):
    def test_tables_fit_together_and_tied_ones_count_once(self):
        def model():
            def looked_up(ids):
                return [table(ids) for table in tables]

            tables = torch.nn.ModuleList(torch.nn.Embedding(rows, 1000) for rows in (8_000_000,) * 3 + (1_000_000,))
            tables[2].weight = tables[0].weight
            return Function(looked_up, tables=tables)

        with torch.device("meta"):
            torch.export.save(torch.export.export(model(), (torch.arange(4),)), self.kept)
        plan = graft("place", self.kept, "--chip", "v5p")
        self.assertEqual([note["module"] for note in plan["placed"]], ["tables.0", "tables.2", "tables.3"])
        self.assertIn("it needs 64.0 GB, but HBM has 51.5 GB", plan["left"][0]["reason"])


if __name__ == "__main__":
    unittest.main()
