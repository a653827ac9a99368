"""Calls that reach the branches of upsampling, grid sampling and the Fourier transforms."""

import torch
from notation import Samples, call, channels_last, f32

SAMPLES = Samples()
add = SAMPLES.add

# Upsampling
planar = "upsample_bilinear2d upsample_bicubic2d _upsample_bilinear2d_aa _upsample_bicubic2d_aa"
add(planar, call(f32(1, 2, 3, 11), [7, 3], True), call(f32(1, 2, 9, 1), [1, 4], True))
add(planar, call(f32(1, 2, 13, 5), [3, 11], False, 0.3, 2.3), call(f32(1, 2, 4, 5), [6, 7], False, None, 2.0))
add(planar, call(f32(1, 1, 3, 4), [3, 6], False, 1.1, 1.5), call(f32(0, 2, 3, 4), [5, 5], False))
add("upsample_bilinear2d", call(channels_last(2, 4, 1, 3), [2, 6], False, 2.0, 2.0))
add("upsample_linear1d", call(f32(2, 1, 7), [4], True), call(f32(2, 1, 5), [11], False, 2.3))
add("upsample_trilinear3d", call(f32(1, 2, 2, 5, 3), [4, 2, 1], True))

nearest = "upsample_nearest2d _upsample_nearest_exact2d"
add(nearest, call(f32(1, 2, 3, 4), [6, 8], 2.0, 2.0), call(f32(1, 1, 7, 5), [7, 10], 1.1, 2.1))
add(nearest, call(f32(1, 2, 4, 5), [6, 7], None, 2.0), call(channels_last(1, 4, 5, 1), [1, 3]))
add(nearest, call(f32(1, 2, 3, 4), [3, 4]), call(f32(0, 2, 3, 4), [5, 5]))
add("upsample_nearest1d _upsample_nearest_exact1d", call(f32(1, 2, 5), [10], 2.1), call(f32(1, 2, 7), [7], 1.1))

# Grids
for interpolation in range(3):
    for padding in range(3):
        modes = (interpolation, padding, (interpolation + padding) % 2 == 0)
        add("grid_sampler_2d", call(f32(2, 2, 3, 4), f32(2, 2, 5, 2) * 1.5, *modes))
        if interpolation < 2:
            add("grid_sampler_3d", call(f32(2, 2, 3, 2, 4), f32(2, 2, 1, 5, 3), *modes))
add("grid_sampler_2d", call(f32(1, 2, 1, 1), f32(1, 2, 2, 2), 0, 2, True))
add("affine_grid_generator", call(f32(1, 2, 3), [1, 1, 1, 3], True), call(f32(2, 3, 4), [2, 1, 3, 1, 2], False))

# Fourier transforms
spectrum = torch.view_as_complex(f32(2, 3, 5, 2))
add("fft_fft fft_ifft fft_irfft", call(spectrum, 4, -1, "ortho"), call(spectrum, 1, 0, "forward"))
add("fft_rfft", call(f32(2, 67), None, -1, "forward"), call(f32(5), 8, 0, "ortho"))
add("fft_irfft", call(f32(2, 4), 7, -1, "backward"))
add("fft_rfftn", call(f32(3, 4, 5), [6, 2], [2, 0], "ortho"))
add("fft_irfftn", call(spectrum, [4, 5], [2, 0], "ortho"))
add("_fft_r2c", call(f32(3, 5), [1, 0], 2, True))
