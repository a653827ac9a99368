"""A step through `graft.backend(budget=...)` is the plain step, in no more memory than the budget."""

import copy
import re
import unittest

import torch
import torch.nn.functional as F
from archives import slow
from in_python import PythonTest, graft
from torch import nn, randn
from torch._inductor.utils import fresh_cache
from torch.profiler import ProfilerActivity, profile


class Net(nn.Module):
    def __init__(self, body, **members):
        super().__init__()
        self.body = body
        for name, member in members.items():
            self.add_module(name, member)

    def forward(self, *inputs):
        return self.body(self, *inputs)


def tower(*middle):
    return nn.Sequential(nn.Linear(16, 512), nn.GELU(), *middle, nn.Linear(512, 16))


def language_model(returns=lambda loss, logits: loss):
    def body(m, ids):
        x = m.table(ids)
        for mlp in m.mlps:
            heads = x.unflatten(-1, (2, 8)).transpose(1, 2)
            x = x + mlp(F.scaled_dot_product_attention(heads, heads, heads, is_causal=True).transpose(1, 2).flatten(2))
        logits = m.head(x)
        return returns(F.cross_entropy(logits[:, :-1].flatten(0, 1), ids[:, 1:].flatten()), logits)

    mlps = nn.ModuleList(tower(nn.Dropout(0.1)) for _ in range(4))
    return Net(body, table=nn.Embedding(100, 16), mlps=mlps, head=nn.Linear(16, 100))


def step(model, call, inputs, loss_of):
    """All that a step leaves, and the most bytes that PyTorch's allocator held for it."""
    model.zero_grad()
    torch.manual_seed(0)
    with profile(activities=[ProfilerActivity.CPU], profile_memory=True) as profiled:
        (loss := loss_of(call(*inputs))).backward()
    events = sorted(profiled.profiler.kineto_results.events(), key=lambda event: event.start_ns())
    live = peak = 0
    for event in events:
        live += event.nbytes() if event.name() == "[memory]" else 0
        peak = max(peak, live)
    return (loss, [weight.grad for weight in model.parameters()], list(model.buffers()), torch.rand(2)), peak


class BudgetTest(PythonTest):
    def setUp(self):
        torch.compiler.reset()
        torch.manual_seed(0)
        torch.set_num_threads(1)

    def assert_fits(self, model, batches, share, loss_of=lambda loss: 3 * loss, **options):
        """Gives the first report. The budget leaves that share of what the first batch takes in the plain step."""
        plain = copy.deepcopy(model)
        growth = int(share * step(probe := copy.deepcopy(model), probe, batches[0], loss_of)[1])
        held = sum(tensor.nbytes for tensor in (*model.state_dict().values(), *batches[0]))
        compiled = torch.compile(model, backend=(backend := graft.backend(budget=held + growth, **options)))
        for batch in batches:
            # Compiling under the profiler is slow.
            loss_of(compiled(*batch)).backward()
            model.load_state_dict(plain.state_dict())
            found, peak = step(model, compiled, batch, loss_of)
            torch.testing.assert_close(found, step(plain, plain, batch, loss_of)[0], rtol=1e-3, atol=1e-5)
            # Kernels have a workspace, which the budget leaves out.
            self.assertLess(peak, 1.1 * growth)
        return backend.reports[0]


class Budgets(BudgetTest):
    def test_a_batch_is_cut_through_attention_and_dropout_without_recomputing(self):
        report = self.assert_fits(language_model(), [(torch.randint(100, (8, 128)),)], 0.35)
        self.assertTrue(report.early_gradients)
        self.assertEqual(report.recomputed, [])

    def test_one_long_sequence_keeps_checkpoints(self):
        report = self.assert_fits(language_model(), [(torch.randint(100, (1, 1024)),)], 0.4)
        self.assertNotEqual(report.recomputed, [])

    def test_a_loss_that_needs_a_total(self):
        model = Net(lambda m, x, y: F.smooth_l1_loss(m.tower(x), y).sqrt(), tower=tower())
        self.assert_fits(model, [(randn(2048, 16), randn(2048, 16))], 0.2)

    def test_batch_norm_updates_its_buffers_once(self):
        layers = (layer for _ in range(9) for layer in (nn.Linear(64, 64), nn.BatchNorm1d(64), nn.ReLU()))
        model = Net(lambda m, x: m.layers(x).square().mean(), layers=nn.Sequential(*layers))
        self.assert_fits(model, [(randn(1024, 64),), (randn(1024, 64),)], 0.55)

    def test_a_loss_outside_the_model(self):
        report = self.assert_fits(tower(), [(randn(2048, 16),)], 0.25, lambda output: output.sin().sum())
        self.assertFalse(report.early_gradients)

    def test_outputs_beside_the_loss_may_get_gradients(self):
        for loss_of in (lambda both: both[0], lambda both: both[0] + both[1][0, 0, 0]):
            torch.compiler.reset()
            self.assert_fits(language_model(lambda *both: both), [(torch.randint(100, (8, 128)),)], 0.4, loss_of)

    def test_a_replay_for_other_outputs_leaves_the_buffers_alone(self):
        model = Net(lambda m, x: ((y := m.tower(m.norm(x))).square().mean(), y), tower=tower(), norm=nn.BatchNorm1d(16))
        self.assert_fits(model, [(randn(2048, 16),)] * 2, 0.4, lambda both: both[0] + both[1].sin().mean())

    def test_a_replay_can_be_repeated(self):
        model = Net(lambda m, x: ((y := m.norm(x)).square().mean(), y), norm=nn.BatchNorm1d(16))
        output = torch.compile(model, backend=graft.backend(budget=1e9))(randn(8, 16))[1]
        first, second = (torch.autograd.grad(output[0, 0], model.norm.weight, retain_graph=True) for _ in range(2))
        torch.testing.assert_close(first, second)
        self.assertEqual(model.norm.num_batches_tracked, 1)

    def test_pieces_suit_a_kernel_that_needs_contiguous_operands(self):
        layers = nn.Sequential(nn.Conv2d(2, 8, 3, padding=1), nn.GroupNorm(2, 8), nn.SiLU(True), nn.Conv2d(8, 8, 3, 2))
        model, x = Net(lambda m, x: m.layers(x).square().mean(), layers=layers), randn(6, 2, 12, 12)
        found = torch.autograd.grad(torch.compile(model, backend=graft.backend(budget="50kB"))(x), model.parameters())
        torch.testing.assert_close(found, torch.autograd.grad(model(x), model.parameters()))

    def test_a_backward_pass_that_is_not_linear_waits_for_its_tangent(self):
        class Clipped(torch.autograd.Function):
            forward = staticmethod(lambda _, x: x.clone())
            backward = staticmethod(lambda _, gradient: gradient.clamp(-1e-5, 1e-5))

        model = Net(lambda m, x: Clipped.apply(m.tower(x)).square().mean(), tower=tower())
        self.assertIn("not linear", self.assert_fits(model, [(randn(2048, 16),)], 0.25).why_not_early)

    def test_the_budget_holds_at_other_sizes(self):
        model = Net(lambda m, x: m.tower(x).square().mean(), tower=tower())
        self.assert_fits(model, [(randn(rows, 16),) for rows in (2048, 1500, 1000, 2100)], 0.25)

    def test_inference(self):
        model, x = tower().eval(), randn(2048, 16)
        compiled = torch.compile(model, backend=(backend := graft.backend(budget="1.5MB")))
        with torch.no_grad():
            torch.testing.assert_close(compiled(x), model(x))
        self.assertLessEqual(backend.reports[0].peak_after, 1_500_000)

    def test_a_budget_that_cannot_be_met_raises_with_the_least_that_can(self):
        model, x = Net(lambda m, x: m.tower(x).square().mean(), tower=tower()), randn(64, 16)
        with self.assertRaisesRegex(Exception, r"least that can is \d+") as raised:
            torch.compile(model, backend=graft.backend(budget=1000))(x)
        least = int(re.search(r"least that can is (\d+)", str(raised.exception))[1])
        torch.compiler.reset()
        torch.testing.assert_close(torch.compile(model, backend=graft.backend(budget=least))(x), model(x))

    def test_another_compiler_gets_stages_that_fit(self):
        stages = []

        def wasteful(module, _):
            """Frees nothing before the end."""
            stages.append(module)
            return lambda *inputs: torch.fx.Interpreter(module, garbage_collect_values=False).run(*inputs)

        self.assert_fits(language_model(), [(torch.randint(100, (8, 128)),)], 0.4, then=wasteful)
        self.assertGreater(len(stages), 3)

    @slow
    def test_the_saving_survives_inductor(self):
        model = Net(lambda m, x: m.tower(x).square().mean().sqrt(), tower=tower(nn.Dropout(0.1)))
        with fresh_cache():
            self.assert_fits(model, [(randn(2048, 16),)], 0.45, then="inductor")
            # The second time, the stages come from Inductor's cache.
            torch.compiler.reset()
            self.assert_fits(model, [(randn(2048, 16),)], 0.45, then="inductor")

    def test_the_strides_that_a_stage_reports_are_not_taken_for_those_of_the_graph(self):
        def reporting(module, _):
            reported = torch._guards.TracingContext.get().output_strides
            if reported is not None:
                reported.extend([(7,) * 5] * 20)
            return module

        model = Net(lambda m, x: m.tower(x).square().mean().sqrt(), tower=tower(nn.Dropout(0.1)))
        compiled = torch.compile(model, backend=graft.backend(budget="8MB", then=reporting))
        compiled(randn(2048, 16)).backward()
        self.assertIsNotNone(model.tower[0].weight.grad)


if __name__ == "__main__":
    unittest.main()
