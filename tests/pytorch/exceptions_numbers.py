UNSPECIFIED = {
    "a graph has no values that are complex numbers": (
        "item|_local_scalar_dense",
        lambda call: call.args["self"].is_complex(),
    ),
}
