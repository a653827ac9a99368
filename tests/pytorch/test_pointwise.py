"""What samples cannot show of the pointwise ops: errors, relative accuracy, and quantisation to the last bit."""

import math
import unittest
from typing import Any

import declared
import torch
import torch.ao.quantization.fx._decomposed
from calls import Call
from check_values import graft_error, graft_results
from notation import qualified

INT8 = (-128, 127, torch.int8)


def call_of(name: str, *args: Any, **named: Any) -> Call:
    op = qualified(name)
    names = [parameter.name for parameter in declared.ops()[op].parameters]
    return Call(op, dict(zip(names, args, strict=False)) | named)


def with_neighbours(x: torch.Tensor) -> torch.Tensor:
    """Each number, and along the last dim the floats on either side of it."""
    return torch.cat([x, x.nextafter(x + 1), x.nextafter(x - 1)], -1)


class Integers(unittest.TestCase):
    def test_division_by_zero_is_an_error(self) -> None:
        operands = torch.tensor([1, 2]), torch.tensor([1, 0])
        calls = [call_of(name, *operands) for name in ("floor_divide", "remainder.Tensor", "fmod.Tensor")]
        for call in [*calls, call_of("div.Tensor_mode", *operands, rounding_mode="trunc")]:
            self.assertIn("divided by zero", graft_error(call) or "", call)

    def test_a_negative_power_is_an_error(self) -> None:
        self.assertIn("negative", graft_error(call_of("pow.Tensor_Scalar", torch.tensor([2]), -1)) or "")

    def test_overflow_wraps(self) -> None:
        lowest, minus_one = torch.tensor([-(2**63)]), torch.tensor([-1])
        expected = {"floor_divide": -(2**63), "mul.Tensor": -(2**63), "add.Tensor": 2**63 - 1, "remainder.Tensor": 0}
        for name, result in expected.items():
            self.assertEqual(graft_results(call_of(name, lowest, minus_one))[0].item(), result, name)


class Accuracy(unittest.TestCase):
    def test_approximations_hold_over_all_magnitudes(self) -> None:
        sizes = torch.cat([torch.logspace(-44, 38, 2000), torch.linspace(0, 90, 3001), torch.tensor([math.inf])])
        x = torch.cat([sizes, -sizes, torch.tensor([math.nan])])
        for name in ("exp", "tanh", "erf", "sigmoid", "sqrt", "rsqrt", "erfinv"):
            with self.subTest(name):
                expected = getattr(torch, name)(x.double()).float()
                actual = graft_results(call_of(name, x))[0]
                torch.testing.assert_close(actual, expected, rtol=1e-6, atol=2e-38, equal_nan=True)

    def test_zeros_keep_their_signs(self) -> None:
        x = torch.tensor([0.0, -0.0])
        for name in ("neg", "abs", "sqrt", "tanh", "erf", "round", "relu", "expm1", "log1p"):
            self.assertEqual(
                graft_results(call_of(name, x))[0].signbit().tolist(), getattr(x, name)().signbit().tolist()
            )

    def test_a_result_does_not_depend_on_its_place(self) -> None:
        for name in ("exp", "gelu", "silu", "tanh"):
            self.assertEqual(graft_results(call_of(name, torch.full([70001], 0.7)))[0].unique().numel(), 1, name)

    def test_long_masks_and_codes(self) -> None:
        x = torch.arange(1001.0).sin()
        codes = (x * 100).char()
        for call in (call_of("gt.Scalar", x, 0), call_of("where.self", x > 0, x, -x), call_of("mul.Tensor", codes, x)):
            self.assertTrue(torch.equal(graft_results(call)[0], call.run()[0]), call)

    def test_nextafter_takes_one_step(self) -> None:
        for dtype in (torch.float16, torch.bfloat16, torch.float32, torch.float64):
            x = torch.tensor([0.0, -0.0, 1.0, -2.0, math.inf, -math.inf], dtype=dtype)
            call = call_of("nextafter", x[:, None], x)
            self.assertTrue(torch.equal(graft_results(call)[0], call.run()[0]), dtype)

    def test_polygamma_ends_far_below_zero(self) -> None:
        result = graft_results(call_of("polygamma", 1, torch.tensor([0.5 - 2.0**50], dtype=torch.float64)))[0]
        self.assertAlmostEqual(result.item(), math.pi**2)


class Quantization(unittest.TestCase):
    def setUp(self) -> None:
        torch.manual_seed(0)
        self.scales = torch.rand(8, dtype=torch.float64) * 0.2 + 0.001
        self.zero_points = torch.randint(-20, 20, [8])
        #: A row for each scale.
        self.ties = with_neighbours(((torch.arange(-150, 150) + 0.5) * self.scales[:, None]).float())
        self.codes = torch.randint(-128, 128, self.ties.shape, dtype=torch.int8)

    def assert_exact(self, name: str, *args: Any, **named: Any) -> None:
        call = call_of(f"quantized_decomposed::{name}", *args, **named)
        for actual, expected in zip(graft_results(call), call.run(), strict=True):
            torch.testing.assert_close(actual, expected, rtol=0, atol=0, msg=lambda detail: f"{call}: {detail}")

    def test_per_tensor(self) -> None:
        bounds = torch.tensor(-100), torch.tensor([90]), torch.int8
        for ties, codes, scale, zero in zip(self.ties, self.codes, self.scales, self.zero_points, strict=True):
            for prefix, x in (("quantize", ties), ("quantize", ties.half()), ("dequantize", codes)):
                self.assert_exact(f"{prefix}_per_tensor", x, scale.item(), zero.item(), *INT8)
                self.assert_exact(f"{prefix}_per_tensor.tensor", x, scale.float(), zero, *INT8)
                self.assert_exact(f"{prefix}_per_tensor.tensor2", x, scale[None], zero[None], *bounds)
            for dtype in (torch.float16, torch.bfloat16, torch.float64):
                self.assert_exact("dequantize_per_tensor", codes, scale.item(), zero.item(), *INT8, out_dtype=dtype)
                self.assert_exact("dequantize_per_tensor.tensor", codes, scale, zero, *INT8, out_dtype=dtype)

    def test_other_targets(self) -> None:
        x = torch.cat([self.ties[0], torch.tensor([math.inf, -math.inf, -3e9])])
        for target in ((0, 255, torch.uint8), (-(2**15), 2**15 - 1, torch.int16), (-(2**31), 2**30, torch.int32)):
            self.assert_exact("quantize_per_tensor", x, self.scales[0].item(), 3, *target)

    def test_per_channel_token_and_group(self) -> None:
        for scales in (self.scales, self.scales.float()):
            for zeros in (self.zero_points, self.zero_points.char()):
                columns = scales[:, None], zeros[:, None]
                groups = [column.repeat(1, 9) for column in columns]
                for prefix, x, output in (("quantize", self.ties, ()), ("dequantize", self.codes, (torch.float32,))):
                    self.assert_exact(f"{prefix}_per_channel", x, scales, zeros, 0, *INT8)
                    self.assert_exact(f"{prefix}_per_channel", x.t(), scales, zeros, 1, *INT8)
                    self.assert_exact(f"{prefix}_per_token", x, *columns, *INT8, *output)
                    self.assert_exact(f"{prefix}_per_channel_group", x, *groups, *INT8, 100, *output)
                    self.assert_exact(f"{prefix}_per_channel_group", x, *columns, *INT8, 1000, *output)

    def test_choosing_parameters(self) -> None:
        rows = torch.cat([torch.randn(500, 4) * 3, torch.rand(4, 4), -torch.rand(4, 4), torch.zeros(1, 4)])
        for dtype in (torch.float32, torch.float16, torch.bfloat16):
            self.assert_exact("choose_qparams_per_token_asymmetric", rows[:-1].to(dtype), torch.int8)
            for row in rows[-15:].to(dtype):
                for name in ("choose_qparams.tensor", "choose_qparams_symmetric.tensor"):
                    self.assert_exact(name, row, -128, 127, 1e-6, torch.int8)
                    self.assert_exact(name, row, 0, 255, 1e-6, torch.uint8)
