"""Exceptions for the products, convolutions, pooling, attention and recurrent layers; see exceptions.py."""

import torch
from calls import Call


def _is_not_finite(call: Call, *names: str) -> bool:
    return any(not call.args[name].isfinite().all() for name in names if name in call.args)


def _multiplies_padding(call: Call) -> bool:
    padding = call.args.get("padding", [0])
    pads = padding == "same" if isinstance(padding, str) else any(padding)
    sums_features = "grad_output" in call.args and _is_not_finite(call, "grad_output", "input")
    return pads and (sums_features or _is_not_finite(call, "weight"))


UNSPECIFIED = {
    "some of PyTorch's kernels skip the padding, and others multiply its zeros by an infinity or NaN": (
        r"_?conv.*",
        _multiplies_padding,
    ),
    "PyTorch's fused and plain attention spread infinities and NaN differently": (
        r"_?scaled_dot_product.*",
        lambda call: _is_not_finite(call, "query", "key", "value"),
    ),
    "the fused kernel reads features as if they were packed": (
        r"_scaled_dot_product_flash_attention_for_cpu",
        lambda call: any(call.args[name].stride(-1) != 1 for name in ("query", "key", "value")),
    ),
    "PyTorch checks the dtype only where there is something to multiply": (
        r"mm|matmul|linear|conv2d",
        lambda call: call.operands()[0].dtype == torch.bool,
    ),
    "PyTorch attends with integers only where there are no keys": (
        r"scaled_dot_product_attention",
        lambda call: not call.args["query"].is_floating_point(),
    ),
    "Core ATen has no complex convolution, so `decompose` leaves it; test_layers.py runs it": (
        r"conv(_transpose)?[123]d.*",
        lambda call: call.args["input"].is_complex(),
    ),
    "the poles of the complex tanh and sigmoid magnify rounding from layer to layer": (
        r"(lstm|gru|rnn_tanh)\.input",
        lambda call: call.args["input"].is_complex() and call.args["num_layers"] > 1,
    ),
    "PyTorch takes complex numbers only where the result is a plain mean": (
        r"adaptive_avg_pool[123]d",
        lambda call: call.args["self"].is_complex(),
    ),
}

LEFT_IF_SYMBOLIC = {"the steps are unrolled": r"(lstm|gru|rnn_tanh|rnn_relu)\.input"}
