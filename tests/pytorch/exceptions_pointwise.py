"""Where the pointwise ops need not agree with PyTorch. See exceptions.py."""

import math

import torch
from calls import Call


def _has_complex_infinity(call: Call) -> bool:
    return any(tensor.is_complex() and not tensor.isfinite().all() for tensor in call.operands())


def _is_half_root_of_minus_infinity(call: Call) -> bool:
    x = call.args["self"]
    return x.dtype == torch.float16 and abs(call.args["exponent"]) == 0.5 and bool((x == -math.inf).any())


def _is_at_pole_or_infinity(call: Call) -> bool:
    x, order = call.args["self"].double(), call.args["n"]
    return bool(((x < 0) & (x == x.floor())).any()) if order == 1 else order > 1 and bool((x == math.inf).any())


def _has_negative_nan(call: Call) -> bool:
    return any((tensor.isnan() & tensor.signbit()).any() for tensor in call.operands())


def _has_integer_ends(call: Call) -> bool:
    return not call.args["self"].is_floating_point() and not call.args["self"].is_complex()


UNSPECIFIED = {
    "which parts of a complex result are NaN at an infinity depends on the formula": (
        r"exp2_?|logaddexp|pow\.Tensor_Scalar|pow_\.Scalar|sigmoid_?",
        _has_complex_infinity,
    ),
    "PyTorch takes the power 0.5 as a root in every dtype but float16": (
        r"pow\.Tensor_Scalar|pow_\.Scalar",
        _is_half_root_of_minus_infinity,
    ),
    "PyTorch's trigamma is finite at its poles, and its higher derivatives are NaN where they tend to 0": (
        "polygamma_?",
        _is_at_pole_or_infinity,
    ),
    "nothing in Core ATen sees the sign of NaN": (r"signbit|copysign_?\.Tensor", _has_negative_nan),
    "PyTorch takes integer ends only beside a zero-dim weight, and the definition takes none": (
        r"lerp_?\.Tensor",
        _has_integer_ends,
    ),
}

LEFT = {
    "Core ATen has no such special function": "erfinv|lgamma|digamma|polygamma|i0|igamma|igammac",
    "1 - erf loses the tail, which is what erfc is for": "erfc",
    "it takes a loop or the bits of a float": "gcd|lcm|nextafter",
    "Core ATen has no imaginary unit": "complex",
}
