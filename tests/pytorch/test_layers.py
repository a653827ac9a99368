"""Products, convolutions, pooling and attention at sizes that take several tiles, and on bad input."""

import unittest
from typing import Any

import torch
from calls import Call, bind
from check_values import check_call, graft_error, graft_results
from notation import call, f32, i64, mask, qualified


def setUpModule() -> None:
    torch.set_num_threads(1)


def aten(name: str, *positional: Any, **named: Any) -> Call:
    return bind(qualified(name), call(*positional, **named))


class SeveralTiles(unittest.TestCase):
    def test_products(self) -> None:
        for rows, inner, columns in [(130, 260, 400), (1030, 3, 5), (1, 300, 390), (140, 300, 1)]:
            for left in (f32(rows, inner), f32(inner, rows).t()):
                for right in (f32(inner, columns), f32(columns, inner).t()):
                    check_call(aten("addmm", f32(columns), left, right, alpha=0.25))

    def test_long_sums_stay_accurate(self) -> None:
        tenths = torch.full([1], 0.1).expand(1 << 20).contiguous()
        check = aten("dot", tenths, torch.ones_like(tenths))
        self.assertAlmostEqual(graft_results(check)[0].item() / tenths.double().sum().item(), 1, delta=2e-5)

    def test_convolutions_and_gradients(self) -> None:
        for image, weight, stride, padding, dilation, groups in [
            ((2, 31, 21, 23), (3, 31, 3, 3), 1, 1, 1, 1),
            ((1, 2, 5, 5), (140, 2, 3, 3), 2, 2, 2, 1),
            ((1, 260, 20, 21), (2, 260, 1, 1), 1, 0, 1, 1),
            ((2, 3, 45, 41), (3, 1, 5, 5), 2, 2, 1, 3),
            ((1, 4, 900), (6, 2, 7), 1, 9, 3, 2),
            ((1, 2, 9, 8, 15), (3, 2, 2, 3, 2), 1, 1, 2, 1),
        ]:
            x, w = f32(*image).double(), f32(*weight).double()
            window = [[option] * (x.dim() - 2) for option in (stride, padding, dilation)]
            for transposed in (False, True):
                options = (*window, transposed, [0] * (x.dim() - 2), groups)
                forward = aten("convolution", x, w, None, *options)
                y = forward.run()[0]
                check_call(forward)
                check_call(aten("convolution_backward", y, x, w, [y.size(1)], *options, [True] * 3))
                x = y

    def test_attention(self) -> None:
        query, key, value = f32(1, 4, 150, 8), f32(1, 2, 170, 8), f32(1, 2, 170, 8)
        for options in ({"is_causal": True}, {"attn_mask": mask(150, 170)}, {"attn_mask": f32(4, 150, 1)}):
            check_call(aten("scaled_dot_product_attention", query, key, value, enable_gqa=True, **options))


class Values(unittest.TestCase):
    def test_complex_convolutions(self) -> None:
        x, weight, bias = (torch.complex(f32(*shape), f32(*shape)) for shape in [(2, 3, 5, 4), (3, 3, 2, 2), (3,)])
        for name in ("conv2d", "conv_transpose2d.input"):
            check_call(aten(name, x, weight, bias, [2, 1], [1, 0]))

    def test_the_last_nan_is_the_maximum(self) -> None:
        check_call(aten("adaptive_max_pool1d", torch.tensor([[1, torch.nan, torch.nan, 2, 2]]), [2]))

    def test_hidden_keys_have_no_weight_at_all(self) -> None:
        value = torch.tensor([[[1.0], [3e38]]])
        check_call(aten("scaled_dot_product_attention", f32(1, 1, 4), f32(1, 2, 4), value, is_causal=True))

    def test_attention_drops_weights(self) -> None:
        even = torch.zeros(1, 100, 4)
        weights = graft_results(aten("scaled_dot_product_attention", even, even, torch.eye(100)[None], None, 0.2))[0]
        self.assertAlmostEqual((weights == 0).float().mean().item(), 0.2, delta=0.02)
        self.assertAlmostEqual(weights.max().item(), 0.01 / 0.8)


class BadInput(unittest.TestCase):
    def assert_refused(self, bad: Call, reason: str) -> None:
        self.assertIn(reason, graft_error(bad) or "")

    def test_pooling_index_out_of_range(self) -> None:
        window = ([2, 2], [2, 2], [0, 0], [1, 1], False)
        for index in (-1, 16):
            indices = i64(1, 2, 2, low=index, high=index + 1)
            bad = aten("max_pool2d_with_indices_backward", f32(1, 2, 2), f32(1, 4, 4), *window, indices)
            self.assert_refused(bad, "out of range")

    def test_absurd_windows(self) -> None:
        self.assert_refused(aten("conv1d", f32(1, 1, 4), f32(1, 1, 2), None, [1 << 62]), "too large")
        self.assert_refused(aten("max_pool1d", f32(1, 4), [2], [1 << 62]), "too large")

    def test_einsum_path(self) -> None:
        self.assert_refused(aten("einsum", "i,i,i", [f32(2)] * 3, path=[0, 3, 0, 1]), "path")

    def test_recurrent_parameters(self) -> None:
        bad = aten("rnn_tanh.input", f32(2, 1, 3), f32(1, 1, 3), [f32(3, 3)] * 2, True, 1, 0.0, False, False, False)
        self.assert_refused(bad, "`params`")

    def test_dropout_probability(self) -> None:
        x = f32(1, 2, 4)
        self.assert_refused(aten("scaled_dot_product_attention", x, x, x, None, 1.5), "probability")
