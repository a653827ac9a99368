"""Exceptions among the views, copies, factories, gathers and scatters. See exceptions.py."""

UNSPECIFIED = {
    "a complex number cannot be a value of a graph": ("item", lambda call: call.args["self"].is_complex()),
}

LEFT = {
    "no view in Core ATen changes the dtype": r"view\.dtype|view_as_real|view_as_complex",
    "it changes the sizes or strides of an input": r"(t|transpose|swapaxes|swapdims|unsqueeze|as_strided|resize)_"
    r"|squeeze_(\.dims?)?",
}
