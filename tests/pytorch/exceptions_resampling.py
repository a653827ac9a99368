"""For upsampling, grid sampling and the Fourier transforms."""

import torch
from calls import Call


def _image(call: Call) -> torch.Tensor:
    return call.operands()[0]


def _is_finite(tensor: torch.Tensor) -> bool:
    return bool(tensor.isfinite().all())


def _keeps_a_size(call: Call) -> bool:
    return any(a == b for a, b in zip(_image(call).shape[2:], call.run()[0].shape[2:], strict=True))


UNSPECIFIED = {
    "PyTorch filters bytes with weights in fixed point; test_resampling.py bounds the difference": (
        r"_?upsample_bi(linear|cubic)2d(_aa)?(\.vec)?",
        lambda call: _image(call).dtype == torch.uint8,
    ),
    "along a dim that keeps its size, PyTorch makes NaN of an infinity by weighting it with zero": (
        r"upsample_(bi)?linear\dd(\.vec)?",
        lambda call: bool(_image(call).isinf().any()) and _keeps_a_size(call),
    ),
    "beside an infinity, NaN comes of a weight that is zero only if the compiler has not fused its formula": (
        r"upsample_trilinear3d(\.vec)?",
        lambda call: bool(_image(call).isinf().any()),
    ),
    "PyTorch computes positions in the grid's own 16 bits; test_resampling.py compares with float32": (
        r"grid_sampler(_[23]d)?",
        lambda call: _image(call).element_size() == 2,
    ),
    "which values of a transform are infinite and which NaN depends on the algorithm": (
        r"_?fft_(?!r?fftfreq).*",
        lambda call: not _is_finite(_image(call)),
    ),
    "PyTorch's samplers of images and of volumes disagree about coordinates that are not finite": (
        r"grid_sampler(_3d)?",
        lambda call: _image(call).dim() == 5 and not _is_finite(call.args["grid"]),
    ),
    "PyTorch cuts the coordinates of a grid of integers to whole numbers, and graft refuses it": (
        r"affine_grid_generator",
        lambda call: not (_image(call).is_floating_point() or _image(call).is_complex()),
    ),
}

LEFT = {"Core ATen has transforms only from and to real numbers": r"_fft_c2c"}

LEFT_IF_SYMBOLIC = {
    "PyTorch disregards a scale for some sizes": r"_?upsample_(nearest2d|(bi|tri)?linear\dd(_aa)?|bicubic2d_aa)",
}
