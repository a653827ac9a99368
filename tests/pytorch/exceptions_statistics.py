"""Exceptions among the reductions, scans, norms, losses and random ops. See exceptions.py."""

import torch
from calls import Call


def _has_infinity(call: Call) -> bool:
    return any(tensor.isinf().any() for tensor in call.operands())


def _is_refused(call: Call) -> bool:
    return call.describe().error is not None


def _is_trivial_and_refused(call: Call) -> bool:
    return (call.operands()[0].numel() <= 1 or call.run()[0].numel() == 0) and _is_refused(call)


def _casts_what_no_integer_holds(call: Call) -> bool:
    return call.args.get("dtype") == torch.int32 and not call.args["self"].isfinite().all()


def _has_ties(call: Call) -> bool:
    ordered = call.args["self"].double().nan_to_num().sort(call.args.get("dim", -1)).values
    return ordered.dim() > 0 and bool((ordered.diff(dim=call.args.get("dim", -1)) == 0).any())


UNSPECIFIED = {
    "PyTorch returns before it checks the dtype": (
        r"median|kthvalue|cum(sum_|prod_|max|min)|(randn_like|normal_|normal_functional|exponential_?|log_normal_?|random_?)"
        r"|\w*softmax.*|_?pdist(_forward)?",
        lambda call: bool(call.operands()) and _is_trivial_and_refused(call),
    ),
    "PyTorch misreads these strides": ("native_group_norm_backward|_weight_norm_interface", _is_refused),
    "a weight norm is not declared for complex numbers": ("_weight_norm", lambda call: call.args["v"].is_complex()),
    "the cast of NaN or infinity to an integer is undefined": (r"sum(\.dim_IntList)?", _casts_what_no_integer_holds),
    "the median of no integers is NaN cast to an integer": (
        "median",
        lambda call: call.args["self"].numel() == 0 and not call.args["self"].is_floating_point(),
    ),
    "whether an infinite element gives NaN or infinity depends on the order of PyTorch's steps": (
        r"(var|std)_mean(\..*)?|native_layer_norm|\w*(batch|group|instance)_norm.*",
        _has_infinity,
    ),
    "any of the equal elements may be named": ("kthvalue", _has_ties),
    "PyTorch magnifies its rounding where an instance is one element": (
        "instance_norm",
        lambda call: call.args["use_input_stats"] and call.args["input"].dim() == 2,
    ),
}

LEFT = {
    "a gradient that is masked out is used, and no op gives an undefined tensor": "native_batch_norm_backward",
}

LEFT_IF_SYMBOLIC = {
    "the number of its steps depends on the length": "cumprod|cummax|cummin|logcumsumexp",
}
