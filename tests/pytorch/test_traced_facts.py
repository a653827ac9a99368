"""A model is traced with one dtype, one layout and sizes above 1. The passes must not take those for all there are."""

import unittest

import torch
from archives import Function, op_names, opt
from test_archives import ArchiveTest
from torch import nn
from torch.export import Dim, export
from torch.nn import functional as F

PASSES = "lower,fold,fuse"


class TracedTest(ArchiveTest):
    def optimised(self, body, *traced, passes=PASSES, dynamic=None, **attributes):
        program = export(Function(body, **attributes), traced, dynamic_shapes=dynamic and (dynamic,))
        torch.export.save(program, self.original)
        self.report = opt(self.original, self.lowered, "-p", passes)
        return torch.export.load(self.lowered).module()

    def count(self, rule):
        return sum(one["count"] for entry in self.report["passes"] for one in entry["rules"] if one["name"] == rule)


class SizeOne(TracedTest):
    def test_shapes_that_differ_at_size_1(self):
        bodies = {
            "squeezed": lambda x: x.squeeze().cumsum(0),
            "permuted after a squeeze": lambda x: x.squeeze(0).transpose(-1, -2).transpose(-2, -1).flip(-1),
            "a clamped slice": lambda x: x[:2].expand(2, 3, 4).sum(0),
            "the mean of a clamped slice": lambda x: x[:2].var(0, correction=0) + x[:2].mean(0),
        }
        for name, body in bodies.items():
            for passes in (PASSES, "decompose"):
                with self.subTest(name, passes=passes):
                    model = self.optimised(body, torch.randn(5, 3, 4), passes=passes, dynamic=({0: Dim.AUTO},))
                    for x in (torch.randn(1, 3, 4), torch.randn(4, 3, 4)):
                        torch.testing.assert_close(model(x), body(x))

    def test_a_squeeze_of_a_size_that_depends_on_data(self):
        def body(x):
            return x.nonzero().squeeze(0).flip(0)

        model = self.optimised(body, torch.tensor([[1.0, 0, 2]]))
        x = torch.tensor([[0.0, 0, 2]])
        torch.testing.assert_close(model(x), body(x))

    def test_what_comes_before_a_squeeze_is_still_rewritten(self):
        self.optimised(lambda x: (x * x.sigmoid()).squeeze(0), torch.randn(4, 3), dynamic=({0: Dim.AUTO},))
        self.assertEqual(self.count("silu"), 1)


class OtherStrides(TracedTest):
    def test_inputs_in_another_layout(self):
        def packed(x):
            return x.clone(memory_format=torch.contiguous_format)

        bodies = {
            "a copy before a view": lambda x: packed(x).sin().view(-1),
            "a copy before as_strided": lambda x: packed(x).as_strided((4,), (5,)) * 2,
            "reshapes before a view": lambda x: x.reshape(-1).reshape(2, 3, 16).sin().view(-1),
            "a written copy": lambda x: packed(x.permute(0, 2, 3, 1)).view(-1).add_(1) * 2,
            "a write that may reach the input": lambda x: x.permute(0, 2, 3, 1).reshape(-1).add_(1) * 2,
            "flattened": lambda x: x.relu().flatten(1).cumsum(1),
        }
        for name, body in bodies.items():
            for passes in (PASSES, "decompose"):
                with self.subTest(name, passes=passes):
                    model = self.optimised(body, torch.randn(2, 3, 4, 4), passes=passes)
                    given = torch.randn(2, 3, 4, 4).contiguous(memory_format=torch.channels_last)
                    mine, theirs = given.clone(), given.clone()
                    torch.testing.assert_close((model(mine), mine), (body(theirs), theirs))

    def test_a_copy_goes_where_the_graph_settles_the_strides(self):
        layer = nn.Linear(4, 4)
        self.optimised(lambda x: layer(x).clone().sin().view(-1), torch.randn(3, 4), layer=layer)
        self.assertEqual(self.count("drop_clone"), 1)


class OtherDtypes(TracedTest):
    def test_an_assertion_that_checks_an_input_stays(self):
        model = self.optimised(lambda x: x.neg().to(torch.float32) / 2, torch.randn(3))
        with self.assertRaisesRegex(RuntimeError, "dtype"):
            model(torch.ones(3, dtype=torch.uint8))

    def test_an_assertion_that_weights_or_an_earlier_one_imply_goes(self):
        weight = nn.Parameter(torch.randn(3, 3))
        self.optimised(lambda x: F.linear(x, weight).sin().float().half().float(), torch.randn(3), weight=weight)
        self.assertNotIn("aten._assert_tensor_metadata.default", op_names(self.lowered))

    def test_a_cast_to_the_dtype_of_another_tensor_stays(self):
        def body(x, y):
            return x.type_as(y) - 20 + y

        model = self.optimised(body, torch.randn(3), torch.randn(3))
        x, y = torch.ones(3, dtype=torch.uint8), torch.randn(3)
        torch.testing.assert_close(model(x, y), body(x, y))


if __name__ == "__main__":
    unittest.main()
