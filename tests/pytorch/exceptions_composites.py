"""Exceptions among the ops of samples_composites.py. See exceptions.py."""

from calls import Call


def _precisions_differ(call: Call) -> bool:
    return call.args["window"].dtype.to_real() != call.args["self"].dtype.to_real()


UNSPECIFIED = {
    "how NaN and infinity spread through a frame depends on the algorithm": (
        "stft",
        lambda call: not all(tensor.isfinite().all() for tensor in call.operands()),
    ),
    "PyTorch transforms in the precision of the spectrum, and sums the windows in theirs": (
        "istft",
        lambda call: "window" in call.args and _precisions_differ(call),
    ),
}

LEFT_IF_SYMBOLIC = {
    "it takes a product for each group": r"_grouped_mm|transformers\.grouped_mm_fallback",
}
