"""graft takes and refuses the inputs that a loaded module does, and so do the regions that it cuts."""

import logging
import math
import struct
import subprocess
import tempfile
import unittest
import warnings
from collections import namedtuple
from pathlib import Path

import torch
import torch.nn.functional as F
from archives import Function, graft, program, run, slow
from safetensors.torch import save_file
from torch import nn, randn
from torch.export import Dim
from torch.utils import _pytree

Pair = namedtuple("Pair", "first second")
_pytree._register_namedtuple(Pair, serialized_type_name="test_guards.Pair")
AUTO = {0: Dim.AUTO}


def halved(x):
    return x * 2 if x.shape[0] % 2 == 0 else x


class Nested(nn.Module):
    def forward(self, batch, pair, count, *rest, bias):
        tensors = batch["past"][0], batch[3], pair.second, rest[0]
        return sum(halved(x).sum() for x in tensors) * (count if count > 2 else 0) + bias


def takes(module, *args, **kwargs):
    try:
        module(*args, **kwargs)
    except (AssertionError, RuntimeError):
        return False
    return True


class Case(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.model, self.inputs = self.folder / "m.pt2", self.folder / "x.safetensors"

    def export(self, module, *args, dims=None, **options):
        shapes = (dims,) if dims and isinstance(module, Function) else dims
        torch.export.save(torch.export.export(module, args, dynamic_shapes=shapes, **options), self.model)
        return torch.export.load(self.model).module()

    def runs(self, model, *tensors):
        save_file({f"input.{i}": torch.as_tensor(x).clone() for i, x in enumerate(tensors)}, self.inputs)
        done = subprocess.run([program("graft"), "run", model, "--inputs", self.inputs], capture_output=True)
        self.assertIn(done.returncode, (0, 2))
        return done.returncode == 0

    def region(self, *ops):
        (self.folder / "ops.txt").write_text("\n".join(ops))
        graft("partition", self.model, "--ops", self.folder / "ops.txt", "--regions", self.folder / "r")
        return self.folder / "r/region_0.pt2"


class Guards(Case):
    def assert_same_verdicts(self, module, model, shapes):
        verdicts = [takes(module, torch.ones(shape)) for shape in shapes]
        self.assertEqual([self.runs(model, torch.ones(shape)) for shape in shapes], verdicts)
        self.assertEqual(set(verdicts), {True, False})
        return verdicts

    def test_floats_and_small_sizes(self):
        def body(x):
            return x + 1 if math.ceil(x.shape[0] / 3) != 2 and round(x.shape[0] * 0.3) < 4 else x

        module = self.export(Function(body), randn(8), dims=(AUTO,))
        self.assert_same_verdicts(module, self.model, range(14))

    def test_the_range_of_a_derived_size(self):
        module = self.export(Function(torch.relu), randn(8), dims=({0: 2 * Dim("half", min=2, max=6)},))
        sizes = range(0, 16, 2)
        verdicts = self.assert_same_verdicts(module, self.model, sizes)
        region = self.region("relu")
        self.assertEqual(self.assert_same_verdicts(torch.export.load(region).module(), region, sizes), verdicts)

    def test_nested_and_variadic_arguments(self):
        def arguments(past=4, three=4, second=4, count=5, rest=4):
            return {"past": [randn(past)], 3: randn(three)}, Pair(randn(2), randn(second)), count, randn(rest)

        dims = {
            "batch": {"past": [AUTO], 3: AUTO},
            "pair": Pair(None, AUTO),
            "count": Dim.AUTO,
            "rest": (AUTO,),
            "bias": None,
        }
        bias = randn(1)
        # PyTorch warns that it unpickles the named tuple among the sample inputs.
        logging.disable(logging.WARNING)
        self.addCleanup(logging.disable, logging.NOTSET)
        module = self.export(Nested(), *arguments(), kwargs={"bias": bias}, dims=dims)
        for name in "past", "three", "second", "count", "rest":
            self.assertFalse(self.runs(self.model, *_pytree.tree_leaves(arguments(**{name: 1})), bias), name)
        given = arguments(6, 8, 10, 3, 12)
        names = "batch.past.0", "batch.3", "pair.first", "pair.second", "count", "rest_0"
        tensors = map(torch.as_tensor, _pytree.tree_leaves(given))
        save_file(dict(zip(names, tensors, strict=True), bias=bias), self.inputs)
        torch.testing.assert_close(run(self.model, self.inputs)["output.0"], module(*given, bias=bias))

    @slow
    def test_a_strict_export(self):
        class Second(nn.Module):
            def forward(self, x, y):
                return x.sum() + halved(y)

        self.export(Second(), randn(4), randn(6), dims=(AUTO, AUTO), strict=True)
        self.assertTrue(self.runs(self.model, randn(3), randn(8)))
        self.assertFalse(self.runs(self.model, randn(8), randn(3)))

    def test_a_region_respells_them_for_its_own_inputs(self):
        def body(x):
            doubled = torch.cat([x, x, x[:1]]).t().erf()
            return doubled.relu() if x.shape[0] % 3 == 1 else doubled

        self.export(Function(body), randn(4, 2), dims=(AUTO,))
        region = self.region("relu")
        graft("opt", region, "-p", "dce", "--strip", "-o", stripped := self.folder / "stripped.pt2")
        for path in region, stripped:
            shapes = [(2, 2 * rows + 1) for rows in range(3, 9)]
            verdicts = self.assert_same_verdicts(torch.export.load(path).module(), path, shapes)
            self.assertEqual(verdicts, [rows % 3 == 1 for rows in range(3, 9)])


class RegionWeights(Case):
    def test_only_what_the_region_reads(self):
        self.enterContext(warnings.catch_warnings())
        warnings.filterwarnings("ignore", "No complete tensor found")
        secret = struct.pack("<f", 7.25)
        for name, own, use in (
            ("rows", lambda flat: flat[4:8], lambda w: w),
            ("columns", lambda flat: flat[2:6, 1::2], lambda w: w[1:].t().t()),
            ("restrided", lambda flat: flat[4:8], lambda w: w.as_strided((2, 8), (8, 1), 40)),
        ):
            with self.subTest(name):
                flat = torch.full((12, 8), 7.25)
                own(flat).normal_()
                net = Function(None, weight=nn.Parameter(own(flat)), host=nn.Parameter(flat[11]))
                net.body = lambda x, net=net, use=use: F.linear(x, use(net.weight)).erf().sum() * net.host
                self.export(net, x := randn(3, own(flat).shape[1]))
                region = self.region("linear", "slice", "t", "as_strided")
                self.assertNotIn(secret, region.read_bytes())
                wanted = F.linear(x, use(net.weight))
                torch.testing.assert_close(torch.export.load(region).module()(x)[0], wanted)
                save_file({"input.0": x}, self.inputs)
                torch.testing.assert_close(run(region, self.inputs)["output.0"], wanted)


class Check(Case):
    def test_sizes_that_guards_make_exact(self):
        def body(x):
            windows = x.view(x.shape[0], 3, x.shape[2] // 4, 4, -1).transpose(2, 3).reshape(x.shape[0], -1, 4)
            return windows, F.pixel_shuffle(F.pixel_unshuffle(x, 2), 2) + x

        self.export(Function(body), randn(2, 3, 8, 12), dims=(dict.fromkeys((0, 2, 3), Dim.AUTO),))
        self.assertEqual(graft("check", self.model)["violations"], [])

    def test_a_condition_as_a_number(self):
        self.export(Function(lambda x: x * (x.shape[0] > 4) + x.max().lt(0).item()), randn(8), dims=(AUTO,))
        self.assertEqual(graft("check", self.model)["violations"], [])


if __name__ == "__main__":
    unittest.main()
