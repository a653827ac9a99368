"""What the samples cannot show of the reductions, norms and random ops: distributions, long sums and refusals."""

import math
import unittest
from typing import Any

import declared
import torch
from calls import Call, bind
from check_values import check_call, graft_error, graft_results
from notation import call, f32, qualified, unit

COUNT = 4000


def of(op: str, *positional: Any, **named: Any) -> Call:
    return bind(qualified(op), call(*positional, **named))


def result(op: str, *positional: Any, **named: Any) -> torch.Tensor:
    return graft_results(of(op, *positional, **named))[0]


def distributions() -> list[Call]:
    ones = torch.ones(COUNT)
    weights = torch.tensor([1.0, 0.0, 2.0, 5.0])
    return [
        of("rand", [COUNT]),
        of("randn", [COUNT], dtype=torch.complex64),
        of("uniform", ones, -2.0, 5.0),
        of("normal_functional", ones, 3.0, 0.5),
        of("log_normal", ones, 0.5, 0.3),
        of("exponential", ones, 3.0),
        of("cauchy", ones, 1.0, 2.0),
        of("geometric", ones, 0.3),
        of("bernoulli", ones * 0.2),
        of("bernoulli.p", ones, 0.7),
        of("randint.low", -3, 4, [COUNT]),
        of("randint", 2**40, [COUNT]),
        *(of("random", ones.to(dtype)) for dtype in (torch.bool, torch.int8, torch.float16, torch.int64)),
        of("random.from", ones.long(), -(2**63), None),
        of("multinomial", weights, COUNT, True),
        of("multinomial", weights.repeat(COUNT // 2, 1), 2),
        of("rrelu", -ones, 0.1, 0.4, True),
        *(
            of(dropout, ones.view(40, -1), 0.25, True)
            for dropout in ("dropout", "feature_dropout", "alpha_dropout", "feature_alpha_dropout")
        ),
    ]


def distance_of_distributions(a: torch.Tensor, b: torch.Tensor) -> float:
    """The statistic of Kolmogorov and Smirnov, blind to rounding."""
    a, b = (x.real.double().flatten().sort().values for x in (a, b))
    places = torch.cat([a, b]) + 1e-5
    return ((torch.searchsorted(a, places) - torch.searchsorted(b, places)).abs().max() / len(a)).item()


class Random(unittest.TestCase):
    def test_distributions_are_those_of_pytorch(self) -> None:
        for drawing in distributions():
            with self.subTest(str(drawing)):
                self.assertLess(distance_of_distributions(graft_results(drawing)[0], drawing.run()[0]), 0.05)

    def test_decompose_keeps_the_numbers(self) -> None:
        for drawing in distributions():
            with self.subTest(str(drawing)):
                before, after = (
                    declared.run(drawing.op, drawing.args, backend="builtin", decomposed=decomposed, symbolic=False)
                    for decomposed in (False, True)
                )
                self.assertTrue(before.results[0].elements == after.results[0].elements)

    def test_narrow_floats_stay_below_one(self) -> None:
        for dtype in (torch.float16, torch.bfloat16):
            self.assertLess(result("rand", [5 * COUNT], dtype=dtype).max(), 1)

    def test_wide_integers_vary_in_their_lowest_bit(self) -> None:
        self.assertAlmostEqual((result("randint", 2**62, [COUNT]) % 2).float().mean().item(), 0.5, delta=0.05)

    def test_permutation(self) -> None:
        order = result("randperm", 100).tolist()
        self.assertEqual(sorted(order), list(range(100)))
        self.assertNotEqual(order, sorted(order))

    def test_multinomial_repeats_nothing_and_skips_zeros(self) -> None:
        drawn = result("multinomial", torch.tensor([1.0, 0.0, 2.0, 5.0]).repeat(200, 1), 3)
        self.assertEqual(drawn.sort().values.tolist(), [[0, 2, 3]] * 200)

    def test_dropout_follows_its_mask(self) -> None:
        x = f32(100)
        dropped, kept = graft_results(of("native_dropout", x, 0.5, True))
        torch.testing.assert_close(dropped, x * kept * 2)
        for dropout in ("dropout", "feature_dropout", "alpha_dropout"):
            self.assertFalse(result(dropout, x.view(10, 10), 1.0, True).any())

    def test_feature_dropout_drops_whole_channels(self) -> None:
        dropped = result("feature_dropout", torch.ones(4, 8, 5), 0.5, True)
        self.assertTrue(torch.equal(dropped.amin(2), dropped.amax(2)))


class Large(unittest.TestCase):
    def test_long_sums_stay_accurate(self) -> None:
        x = torch.full((1, 2), 0.1)
        for dims, expanded in (([0, 1], x.expand(500_000, 2)), ([0], x.repeat(50_000, 1))):
            expected = expanded.double().sum(dims).float()
            torch.testing.assert_close(result("sum.dim_IntList", expanded, dims), expected, rtol=1e-6, atol=0)

    def test_rows_and_columns_longer_than_a_block(self) -> None:
        x = f32(2, 35, 600)
        check_call(of("mean.dim", x, [1]))
        check_call(of("_log_softmax", x, 2, False))
        check_call(of("_softmax", x, 1, False))
        check_call(of("native_layer_norm", x, [600], f32(600), f32(600), 1e-5))

    def test_masked_scores_get_no_weight(self) -> None:
        scores = torch.tensor([0.0, -math.inf, -1e9, 1.0]).repeat(16)
        self.assertTrue(torch.equal(result("_softmax", scores, 0, False) == 0, scores < 0))


class Refusals(unittest.TestCase):
    def test_bad_data_and_parameters(self) -> None:
        for bad in (
            of("nll_loss", f32(2, 3), torch.tensor([0, 3])),
            of("cross_entropy_loss", f32(2, 3), torch.tensor([0, -1])),
            of("bincount", torch.tensor([2, -1])),
            of("searchsorted.Tensor", unit(2), f32(1), sorter=torch.tensor([0, 2])),
            of("embedding_renorm", f32(2, 3), torch.tensor([2]), 1.0, 2.0),
            *(of("multinomial", torch.tensor([w, 0.0]), 2, True) for w in (0.0, -1.0, math.inf, math.nan)),
            of("uniform", f32(2), 1.0, 0.0),
            of("random.from", f32(2), 3, 3),
            of("randint", 300, [2], dtype=torch.uint8),
            of("exponential", f32(2), 0.0),
        ):
            with self.subTest(str(bad)):
                self.assertFalse(bad.runs())
                self.assertIsNotNone(graft_error(bad))
