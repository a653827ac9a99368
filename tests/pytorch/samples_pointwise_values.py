"""Samples that reach the branches and the edges of the pointwise kernels and definitions."""

import math

import torch
from notation import Computed, Samples, call, f32, i64, mask, unit

SAMPLES = Samples()
add = SAMPLES.add

EDGES = torch.tensor([math.nan, math.inf, -math.inf, 0.0, -0.0, 1.0, -1.0, 0.5, -2.5, 7.0, -30.0, 100.0])
PAIRS = call(EDGES[:, None], EDGES)
SIGNED = torch.tensor([-128, -7, -2, -1, 1, 2, 7, 127], dtype=torch.int8)

add("exp exp2 sqrt rsqrt tanh erf erfc erfinv sigmoid silu mish hardswish log_sigmoid softplus", call(EDGES))
add("lgamma digamma i0 sinc logit angle sgn signbit frac nan_to_num isfinite round", call(EDGES))
add("floor_divide remainder.Tensor fmod.Tensor pow.Tensor_Tensor copysign.Tensor hypot logaddexp xlogy.Tensor", PAIRS)
add("maximum minimum fmax fmin nextafter igamma igammac heaviside isclose", PAIRS)
add("floor_divide remainder.Tensor fmod.Tensor pow.Tensor_Tensor mul.Tensor", call(SIGNED[:, None], SIGNED))
add("gcd lcm", call(SIGNED[1:, None].long(), SIGNED[1:]))
add("div.Tensor_mode", call(SIGNED[:, None], SIGNED, rounding_mode="trunc"))
add("bitwise_left_shift.Tensor bitwise_right_shift.Tensor", call(SIGNED[:, None], torch.arange(-1, 10).char()))
add("__lshift__.Scalar __rshift__.Scalar", call(SIGNED, 7), call(SIGNED.long(), 63), call(SIGNED, Computed(2)))
add("pow.Tensor_Scalar", *(call(EDGES, exponent) for exponent in (0, 1, 3, -1, -2, 0.5, -0.5, 1.5)))

add("eq.Scalar lt.Scalar", call(torch.tensor([0.1, 0.2]).half(), 0.1), call(torch.tensor([2**24 + 1]), 2.0**24))
add("mul.Tensor div.Tensor", call(unit(3).half() / 1000, 1e5))
add("add.Tensor rsub.Tensor", call(i64(3), i64(3), alpha=3))
add("rsub.Scalar", call(f32(3), 1, 2))
add("copysign.Scalar", call(f32(3), -0.0))
add("lerp.Scalar", call(f32(3), f32(3), 0.25))
add("isclose", call(EDGES[:, None], EDGES, 0.5, 0.1, True))
add("clamp", call(EDGES, 1, -1), call(EDGES, math.nan, 1))
add("masked_fill.Scalar", call(mask(8), mask(8), 0.5))
add("where.self", call(mask(40), f32(40), f32()))

add("round.decimals", call(f32(5) * 100, decimals=-1))
add("nan_to_num", call(EDGES, 1.0, 2.0, -3.0))
add("logit", call(EDGES, 0.1))
add("polygamma", *(call(order, f32(6) * 3) for order in (0, 1, 2, 3)))
add("elu", call(f32(8), 0.5, 2, 3))
add("celu leaky_relu softshrink hardshrink", call(f32(8), 0.3))
add("softplus", call(f32(8), 2, 1))
add("threshold", call(i64(8, low=-4, high=4), -1.5, 9))
