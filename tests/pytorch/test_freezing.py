"""A weight that `fold` or `fuse` has computed with no longer looks trainable or loadable."""

import unittest

import torch
from archives import Function, opt
from test_archives import ArchiveTest
from torch import nn
from torch.export import export
from torch.export.experimental import _export_forward_backward


class Head(nn.Module):
    """`table` is used both as it is and through a constant expression; `other` only as it is."""

    def __init__(self):
        super().__init__()
        self.table, self.other = nn.Parameter(torch.randn(6, 4)), nn.Linear(6, 2)
        self.tied = self.table
        self.register_buffer("unused", torch.zeros(2))

    def forward(self, ids):
        return self.other(self.table[ids] @ self.tied.exp().t()).sum()


class Freezing(ArchiveTest):
    ids = torch.tensor([1, 5])

    def folded(self, program, *options):
        torch.export.save(program, self.original)
        report = opt(self.original, self.lowered, "-p", "lower,fold,fuse", *options)
        self.frozen = sorted(name for entry in report["passes"] for name in entry["frozen"])
        return torch.export.load(self.lowered)

    def test_a_parameter_is_frozen_wholly_with_what_is_tied_to_it(self):
        head = Head()
        module = self.folded(export(head, (self.ids,))).module()
        self.assertEqual(self.frozen, ["table", "tied"])
        self.assertEqual(sorted(module.state_dict()), ["other.bias", "other.weight"])
        torch.testing.assert_close(module(self.ids), head(self.ids))
        with self.assertRaisesRegex(RuntimeError, "Unexpected key"):
            module.load_state_dict(Head().state_dict())

    def test_training_the_rest_fails_loudly(self):
        module = self.folded(export(Head(), (self.ids,))).module().requires_grad_(True)
        self.assertEqual(list(module.parameters()), [])
        with self.assertRaisesRegex(RuntimeError, "does not require grad"):
            module(self.ids).backward()

    def test_a_frozen_buffer_leaves_the_parameters_trainable(self):
        layer = nn.Linear(2, 2)
        model = Function(lambda x: (layer(x) * model.scale.exp() + model.scale).sum(), layer=layer)
        model.register_buffer("scale", torch.randn(2))
        module = self.folded(export(model, (x := torch.randn(2),))).module()
        self.assertEqual((self.frozen, sorted(module.state_dict())), (["scale"], ["layer.bias", "layer.weight"]))
        module(x).backward()
        model(x).backward()
        torch.testing.assert_close(module.layer.weight.grad, layer.weight.grad)

    def test_without_folding_weights_every_key_stays(self):
        module, trained = self.folded(export(Head(), (self.ids,)), "--no-fold-weights").module(), Head()
        module.load_state_dict(trained.state_dict())
        self.assertEqual(self.frozen, [])
        torch.testing.assert_close(module(self.ids), trained(self.ids))

    def test_a_graph_that_returns_gradients_freezes_nothing(self):
        layers = nn.Sequential(nn.Linear(3, 3), nn.Tanh(), nn.Linear(3, 1))
        joint = _export_forward_backward(export(Function(lambda x: layers(x).sum(), layers=layers), (torch.ones(3),)))
        folded = self.folded(joint)
        self.assertEqual((self.frozen, folded.constants), ([], {}))
        self.assertEqual(folded.graph_signature.parameters, joint.graph_signature.parameters)


if __name__ == "__main__":
    unittest.main()
