"""Samples of the ops that are declared for the sake of their in-place forms."""

import torch
from notation import Samples, call, f32, i64, illegal, unit
from samples_elementwise import BINARY, BITS, MIXED, UNARY, WITH_NUMBER

SAMPLES = Samples()
add = SAMPLES.add

# Synonyms
add("absolute negative fix arccos arccosh arcsin arcsinh arctan arctanh", *UNARY)
add("arctan2 subtract.Tensor not_equal.Tensor less_equal.Tensor", *BINARY, *MIXED)
add("subtract.Scalar multiply.Scalar divide.Scalar true_divide.Scalar", *WITH_NUMBER)
add("not_equal.Scalar less.Scalar less_equal.Scalar greater_equal.Scalar", *WITH_NUMBER)
for mode in ("floor", "trunc", None):
    add("divide.Tensor_mode", call(f32(3, 4), unit(4), rounding_mode=mode))
    add("divide.Scalar_mode", call(f32(3, 4), 2, rounding_mode=mode), call(i64(3), 2, rounding_mode=mode))

# Special functions
add("gcd lcm", *BITS)
add("nextafter igamma igammac float_power.Tensor_Tensor", *BINARY, *MIXED)
add("heaviside", *BINARY, illegal(f32(3), f32(3).double()))
add("float_power.Tensor_Tensor", call(unit(3, 4).double(), f32(4)))
add("float_power.Tensor_Scalar xlogy.Scalar_Other", *WITH_NUMBER, call(unit(3, 4).double(), 2))
add("conj_physical", *UNARY, call(torch.view_as_complex(f32(3, 4, 2))))
add("mvlgamma", call(unit(3, 4) + 2, 2), call(unit(4, 3).t() + 2, 1))
add("polygamma", call(1, unit(3, 4)), call(2, unit(4, 3).t()))
add("polygamma_", call(unit(3, 4), 1), call(unit(4, 3)[1:].t(), 2))

# Distributions
add("cauchy log_normal random rrelu", *UNARY[:-1])
add("geometric", call(f32(3, 4), 0.5), call(i64(4, 3).t(), 0.5), illegal(f32(3), 1.5))
add("random.to", call(i64(3, 4), 2), call(f32(4, 3).t(), 5))
add("rrelu", call(f32(3, 4), training=True), call(f32(4, 3).t(), training=True))
