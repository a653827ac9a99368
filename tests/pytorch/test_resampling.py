"""What the samples cannot show of resampling and the Fourier transforms: rounding, large sizes and refusals."""

import itertools
import unittest
from typing import Any

import torch
from calls import Call, bind
from check_values import check_call, graft_error, graft_results
from notation import call, channels_last, f32, i64, qualified


def of(op: str, *positional: Any) -> Call:
    return bind(qualified(op), call(*positional))


class Upsampling(unittest.TestCase):
    def check(self, sample: Call) -> None:
        for decomposed in (False, True):
            with self.subTest(str(sample), decomposed=decomposed):
                check_call(sample, decomposed=decomposed)

    def test_nearest_pixels_are_rounded_alike(self) -> None:
        ops = ("upsample_nearest1d", "_upsample_nearest_exact1d")
        for op, size, length in itertools.product(ops, (6, 14, 26, 44), (23, 41, 46, 82, 110)):
            for dtype in (torch.float32, torch.float64):
                self.check(of(op, f32(1, 1, size).to(dtype), [length]))

    def test_an_exact_middle_is_rounded_once(self) -> None:
        check_call(of("_upsample_nearest_exact1d", f32(1, 1, 2), [41]))

    def test_a_scale_counts_by_size_and_layout(self) -> None:
        for x in (f32(1, 4, 5, 6), f32(1, 4, 70, 6), channels_last(1, 4, 70, 6)):
            self.check(of("upsample_nearest2d.vec", x, None, [2.01, 1.1]))

    def test_far_positions_stay_accurate(self) -> None:
        for op in ("upsample_bilinear2d", "upsample_bicubic2d", "_upsample_bilinear2d_aa", "_upsample_bicubic2d_aa"):
            for length, corners in itertools.product((77, 701), (False, True)):
                self.check(of(op, f32(1, 1, 2, 300), [3, length], corners))

    def test_bytes_differ_by_rounding(self) -> None:
        image = i64(1, 3, 17, 9, high=256).byte()
        for op in ("upsample_bilinear2d", "upsample_bicubic2d", "_upsample_bilinear2d_aa", "_upsample_bicubic2d_aa"):
            sample = of(op, image, [7, 20], False)
            difference = (graft_results(sample)[0].float() - sample.run()[0].float()).abs()
            self.assertLessEqual(difference.max(), 1, op)
            self.assertLess(difference.mean(), 0.05, op)

    def test_absurd_sizes_are_refused(self) -> None:
        self.assertIsNotNone(graft_error(of("upsample_nearest2d", f32(1, 1, 2, 2), [2**40, 2**40])))


class Grids(unittest.TestCase):
    def test_many_points(self) -> None:
        for interpolation, padding, corners in itertools.product(range(3), range(3), (False, True)):
            check_call(of("grid_sampler_2d", f32(2, 2, 9, 30), f32(2, 20, 15, 2), interpolation, padding, corners))

    def test_narrow_floats_are_rounded_once(self) -> None:
        for rank, dtype in itertools.product((2, 3), (torch.float16, torch.bfloat16)):
            x, grid = f32(1, 2, *[5] * rank).to(dtype), f32(1, *[3] * rank, rank).to(dtype)
            expected = torch.grid_sampler(x.float(), grid.float(), 0, 2, False).to(dtype)
            torch.testing.assert_close(graft_results(of("grid_sampler", x, grid, 0, 2, False))[0], expected)

    def test_no_points(self) -> None:
        check_call(of("grid_sampler_2d", f32(1, 2, 3, 3), f32(1, 0, 2, 2), 0, 0, False))

    def test_ties_go_to_even_pixels(self) -> None:
        line = torch.arange(-12, 13) / 8
        for rank, padding in itertools.product((2, 3), range(3)):
            grid = torch.stack([line] * rank, -1).view(*[1] * rank, -1, rank)
            check_call(of("grid_sampler", f32(1, 1, *[4] * rank), grid, 1, padding, False))

    def test_refusals(self) -> None:
        self.assertIn("empty", graft_error(of("grid_sampler", f32(1, 1, 0, 2), f32(1, 2, 2, 2), 0, 1, False)))
        self.assertIn("bicubic", graft_error(of("grid_sampler", f32(1, 1, 2, 2, 2), f32(1, 1, 1, 1, 3), 2, 0, False)))


class Fourier(unittest.TestCase):
    def test_lengths_of_any_factors(self) -> None:
        for op, length in itertools.product(("fft_rfft", "fft_ifft", "fft_irfft"), (1, 2, 61, 134, 400, 1009)):
            check_call(of(op, f32(2, 700).double(), length))

    def test_a_large_prime_length_is_quick(self) -> None:
        check_call(of("fft_rfft", f32(50).double(), 65537))

    def test_unknown_normalizations_are_refused(self) -> None:
        self.assertIn("normalization", graft_error(of("fft_fft", f32(4), None, -1, "sideways")))
        self.assertIn("normalization", graft_error(of("_fft_r2c", f32(4), [0], 3, True)))
