"""Exceptions among the views, copies, factories, gathers and scatters. See exceptions.py."""

UNSPECIFIED = {
    "a complex number cannot be a value of a graph": ("item", lambda call: call.args["self"].is_complex()),
    "how many sizes of bags there are depends on whether PyTorch prepares for a gradient": (
        r"embedding_bag(\.padding_idx)?|_embedding_bag_forward_only",
        lambda call: call.args.get("include_last_offset", False) and call.args.get("mode", 0) == 0,
    ),
}

LEFT = {
    "no op of Core ATen stops a gradient": "detach|detach_copy",
    "a caller may pass one tensor twice, so a write to an input cannot wait past the use of another": "copy_",
    "no view in Core ATen changes the dtype": r"view\.dtype|view_as_real|view_as_complex",
    "it changes the sizes or strides of an input": r"(t|transpose|swapaxes|swapdims|unsqueeze|as_strided|resize)_"
    r"|squeeze_(\.dims?)?",
}

LEFT_IF_SYMBOLIC = {
    "`_embedding_bag` takes no padding index that counts from a symbolic end": r"embedding_bag\.padding_idx",
}
