"""`graft chunk` changes only what it cuts and counts what ops allocate inside. Gradients, draws and aliases stay."""

import collections
import os
import unittest

import torch
from archives import Function, differences, slow
from test_chunk import Chunking, setUpModule  # noqa: F401
from torch.nn import functional
from torch.profiler import ProfilerActivity, profile

os.environ.setdefault("KINETO_LOG_LEVEL", "6")


def calls(path):
    graph = torch.export.load(path).graph
    return collections.Counter(getattr(node.target, "__name__", "") for node in graph.nodes)


def allocated(module, inputs):
    """The most bytes that PyTorch's allocator holds during a call, with those of the inputs."""
    with torch.no_grad(), profile(activities=[ProfilerActivity.CPU], profile_memory=True) as record:
        module(*inputs)
    events = [event for event in record.profiler.kineto_results.events() if event.name() == "[memory]"]
    live = peak = 0
    for event in sorted(events, key=lambda event: event.start_ns()):
        live += event.nbytes()
        peak = max(peak, live)
    return peak + sum(tensor.nbytes for tensor in inputs)


def observed(path, inputs):
    """The output, the inputs afterwards, the gradients of the first two, and the next random number."""
    torch.manual_seed(3)
    trained = [tensor.clone().requires_grad_() for tensor in inputs[:2]]
    others = [tensor.clone() for tensor in inputs[2:]]
    output = torch.export.load(path).module()(*trained, *others)
    gradients = torch.autograd.grad(output.square().sum(), trained, materialize_grads=True)
    return [output.detach(), *others, *gradients, torch.rand(())]


class Keeping(Chunking):
    def setUp(self):
        super().setUp()
        torch.manual_seed(0)
        self.source = self.out.with_stem("in")
        self.x, self.w, self.targets = torch.randn(96, 8), torch.randn(512, 8) / 3, torch.randint(512, (96,))

    def export(self, body, *inputs):
        torch.export.save(torch.export.export(Function(body), inputs), self.source)

    def assert_chunked_alike(self, body, *inputs):
        self.export(body, *inputs)
        report = self.chunk_to(self.source, 3)
        self.assertTrue(report["ok"], report)
        self.assert_near(observed(self.out, inputs), observed(self.source, inputs))

    @staticmethod
    def stem(x, counter):
        counter.add_(1)
        with torch.no_grad():
            scale = x.abs().mean()
        x = functional.rms_norm(x / scale + (x.sign() - x).detach(), (8,)).add_(1)
        heads = functional.alpha_dropout(x, 0.2, True).view(2, 2, 24, 8)
        return functional.scaled_dot_product_attention(heads, heads, heads).reshape(96, 8)

    def test_without_a_region_the_archive_is_as_it_was(self):
        self.export(lambda x, counter: self.stem(x, counter).flatten().sort()[0].float(), self.x, torch.zeros(()))
        for options in (["--budget", "1GB"], ["--pieces", 1]):
            self.assertEqual(self.chunk(self.source, *options)["regions"], [])
            self.assertEqual(differences(self.source, self.out), [])
        self.export(lambda x, w: (x @ w.T).relu_().flatten().sort()[0].logsumexp(0).detach(), self.x, self.w)
        self.assertEqual(self.chunk(self.source, "--budget", "1kB")["regions"], [])
        self.assertEqual(differences(self.source, self.out), [])

    def test_what_lies_outside_the_regions_stays(self):
        def body(x, w, targets, counter):
            return functional.cross_entropy(functional.linear(self.stem(x, counter), w).relu_(), targets).mul_(2)

        self.assert_chunked_alike(body, self.x, self.w, self.targets, torch.zeros(()))
        lost = calls(self.source) - calls(self.out)
        self.assertLessEqual(set(lost), {"cross_entropy_loss.default", "linear.default", "relu_.default"})

    def test_gradients_stop_in_the_pieces_where_they_did(self):
        def straight_through(x, w):
            logits = (x @ w.T).float()
            return (logits + (logits.round() - logits).detach()).softmax(-1).square().sum(-1)

        def teacher(x, w):
            with torch.no_grad():
                wanted = (x.cos() @ w.T).softmax(-1)
            return ((x @ w.T).log_softmax(-1) * wanted).sum(-1)

        for body in (straight_through, teacher):
            with self.subTest(body.__name__):
                self.assert_chunked_alike(body, self.x, self.w)

    def test_one_tensor_can_be_passed_twice(self):
        self.export(lambda a, b: (a.neg_() @ b.T).sigmoid().mean(1), self.x.clone(), self.x.clone())
        self.assertTrue(self.chunk_to(self.source, 3)["ok"])
        found, wanted = (torch.export.load(path).module()(*2 * [self.x.clone()]) for path in (self.out, self.source))
        self.assert_near([found], [wanted])

    def test_a_shape_that_was_only_traced_is_not_cut(self):
        def body(x, w):
            return ((x.squeeze(1) @ w.T).relu().sum(-1),)

        shapes = (({1: torch.export.Dim("length", max=8)}, None),)
        exported = torch.export.export(Function(body), (self.x.view(12, 8, 8), self.w), dynamic_shapes=shapes)
        torch.export.save(exported, self.source)
        self.assertEqual(self.chunk(self.source, "--pieces", 3)["obstacle"]["rule"], "unsettled")
        x = self.x[:12, None]
        self.assert_near(torch.export.load(self.out).module()(x, self.w), body(x, self.w))

    def assert_budgets_hold(self, bodies):
        inputs = (self.x, self.w, self.targets)
        for name, body in bodies.items():
            with self.subTest(name):
                self.export(body, *inputs)
                needed = allocated(torch.export.load(self.source).module(), inputs)
                report = self.chunk(self.source, "--budget", needed * 3 // 4)
                self.assertTrue(report["ok"], report)
                module = torch.export.load(self.out).module()
                self.assertLessEqual(allocated(module, inputs), report["budget"] * 1.02)
                self.assert_near([module(*inputs)], [body(*inputs)])

    def test_the_budget_counts_what_an_op_allocates_inside(self):
        self.assert_budgets_hold(
            {
                "cross entropy": lambda x, w, t: functional.cross_entropy(x @ w.T, t),
                "attention": lambda x, w, _: functional.scaled_dot_product_attention(x, w, w, is_causal=True),
            }
        )

    def test_the_budget_counts_the_copies_of_operands(self):
        self.assert_budgets_hold(
            {
                "count": lambda x, w, _: (x @ w.T > 0).sum(1),
                "wider sum": lambda x, w, _: (x @ w.T).sum(1, dtype=torch.float64),
                "promotion": lambda x, w, _: ((y := x @ w.T) * (y > 0)).amax(1),
                "softmax across": lambda x, w, _: (w @ x.T).T.softmax(1).amax(1),
            }
        )

    def test_a_gradient_scaled_by_frequency_counts_all_indices(self):
        self.assert_chunked_alike(
            lambda x, w, ids: ((functional.embedding(ids, x, scale_grad_by_freq=True) @ w.T).tanh()).mean(1),
            self.x,
            self.w,
            self.targets % 3,
        )

    @slow
    def test_the_budget_counts_the_insides_of_further_ops(self):
        self.assert_budgets_hold(
            {
                "logsumexp": lambda x, w, _: (x @ w.T).logsumexp(1),
                "rms norm": lambda x, w, _: functional.rms_norm(x @ w.T, (512,), w[:, 0]).amax(1),
                "likelihood": lambda x, w, t: functional.nll_loss((x @ w.T).log_softmax(1), t),
                "divergence": lambda x, w, _: functional.kl_div(y := x @ w.T, y.sigmoid(), reduction="sum"),
                "binary": lambda x, w, _: functional.binary_cross_entropy_with_logits(y := x @ w.T, y.sigmoid()),
                "cosine": lambda x, w, _: functional.cosine_similarity(x[:, None], w, dim=-1).amax(1),
                "einsum": lambda x, w, _: torch.einsum("ik,jk,jl->il", x, w, w),
            }
        )

    def test_fused_attention_counts_without_its_scores(self):
        heads = self.w.view(1, 1, 512, 8)
        self.export(functional.scaled_dot_product_attention, heads, heads.clone(), heads.clone())
        self.assertEqual(self.chunk(self.source, "--budget", 4 * heads.nbytes)["peak_after"], 4 * heads.nbytes)
        self.assertEqual(differences(self.source, self.out), [])


if __name__ == "__main__":
    unittest.main()
