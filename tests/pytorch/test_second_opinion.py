"""libtorch agrees with inference, the built-in kernels and the definitions on seeded random calls of every op.

GRAFT_SEED chooses other calls than the usual ones, and may then find a further case of one of the reasons below.
"""

import os
import re
import subprocess
import unittest

from archives import program, slow

CALLS_PER_OP = 20

#: For each reason, the ops and the kind of disagreement that it excuses, as regular expressions.
EXCUSES = {
    "the result is open for equal elements or two writes to one place": (
        r"kthvalue|put_?|as_strided_scatter|max_unpool\dd|mode",
        "(decomposed, )?value",
    ),
    "ATen takes sizes that do not fit, and reads what happens to be there": (
        r"_weight_norm(_interface)?|_scaled_dot_product_flash_attention_for_cpu|binary_cross_entropy"
        r"|rnn_(relu|tanh)\.input|native_(batch|layer)_norm_backward|_fft_c2r|pad_sequence",
        "value|refused",
    ),
    "ATen does not check an argument that is out of its range": (
        r"_fft_.2.|_pdist_forward|scaled_dot_product_attention|feature_(alpha_)?dropout_?"
        r"|repeat_interleave\.Tensor|index_fill_?\..*|max_unpool\dd",
        "refused",
    ),
    "ATen gives other types for empty tensors, or for results that were not asked for": (
        r"native_dropout|addmv_?|bincount|conv(olution|\dd).*|unique_consecutive",
        "type",
    ),
    "only ATen's backward pass reads the further results, and matrices of indices are not documented": (
        r"_?embedding_bag.*",
        "type|value|refused",
    ),
    "ATen resamples bytes in fixed point, and misreads its input for an antialiased width of 1": (
        r"_?upsample_bi(linear|cubic)2d.*",
        r"value.*(u8\[|, 1\], (True|False))",
    ),
    "ATen takes a negative count, and more indices than dims": (r"fft_rfftfreq|index\.Tensor", r"type.*(\(-\d|None\])"),
    "ATen's result at a pole is finite": ("polygamma_?", "value . is -?inf"),
    "ATen scales a row again for each mention, which shows for the order 0": (
        "embedding_renorm_?",
        r"value.*, -?0\.0\)",
    ),
    "a scale of 0 gives NaN, which has no integer": (r"quantized_decomposed\.quantize_.*", "value"),
    "graft has no singular values, and no grids of integers": (
        r"linalg_(matrix_)?norm.*|affine_grid_generator|logspace",
        "refused",
    ),
}
#: The ops of which few random calls are legal, or none has a result. test_kernels.py gives libtorch their samples.
RARE = (
    r"_assert_.*|sym_constrain_.*|torch\.ops\.higher_order\..*|to\.device|nll_loss2d_forward|(lstm|gru|rnn_.*)\.input"
    r"|linalg_norm\.ord_str|_weight_norm_interface|_embedding_bag_backward"
)


def is_excused(op: str, complaint: str) -> bool:
    return any(re.fullmatch(ops, op) and re.match(kind, complaint) for ops, kind in EXCUSES.values())


class SecondOpinion(unittest.TestCase):
    maxDiff = None

    @slow
    def test_libtorch_agrees(self) -> None:
        command = [program("second_opinion"), os.environ.get("GRAFT_SEED", "0"), str(CALLS_PER_OP)]
        lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
        total, disagreements, unjudged = 0, [], []
        for name, *complaints, agreed in (line.split("\t") for line in lines):
            op = name.removeprefix("aten.").removesuffix(".default")
            total += int(agreed)
            disagreements += [f"{op}: {complaint}" for complaint in complaints if not is_excused(op, complaint)][:1]
            if agreed == "0" and not re.fullmatch(RARE, op):
                unjudged.append(op)
        print(f"\n{total} calls of {len(lines)} ops agree")
        self.assertEqual((disagreements, unjudged), ([], []))
        self.assertGreater(len(lines), 800)
