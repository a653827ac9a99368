"""Every case in which graft need not agree with PyTorch. excuse.py has the notation.

A check fails on a complaint that no entry covers, and on an entry of its own that it did not need.
"""

import math
import re

import torch
from calls import Call
from declared import DTYPE_NAMES
from excuse import Check, Excuse

KERNELS = Check.BUILTIN | Check.DECOMPOSED
#: The checks that judge what `decompose` leaves.
LEFT = Check.DECOMPOSED | Check.SYMBOLIC

ANY_OP = r".*"
#: The complaint of test_kernels.py about elements, as against types, sharing or a refusal.
ELEMENTS = r"(result \d+|operand \d+ afterwards): (Tensor-likes|Scalars) are not"
#: The same complaint in test_second_opinion.py.
VALUE = r"value \d+ is"
WRITE_STAYS = "not all that shares or may share the storage"
FORMULA_LOSSES = r"(soft_margin|hinge_embedding|margin_ranking|poisson_nll|cosine_embedding|triplet_margin)_loss"
RARE_DTYPES = r"u16|u32|u64|c32|f8_.*"


def first(call: Call) -> torch.Tensor:
    return call.operands()[0]


def is_not_finite(call: Call, *names: str) -> bool:
    """Whether one of the named operands, or without names any operand, holds an infinity or NaN."""
    operands = [call.args[name] for name in names if name in call.args] if names else call.operands()
    return not all(tensor.isfinite().all() for tensor in operands)


def has_infinity(call: Call) -> bool:
    return any(tensor.isinf().any() for tensor in call.operands())


def has_dtype(call: Call, names: str) -> bool:
    """Whether an operand or a dtype argument matches the regular expression."""
    dtypes = [tensor.dtype for tensor in call.operands()] + list(call.args.values())
    return any(isinstance(dtype, torch.dtype) and re.fullmatch(names, DTYPE_NAMES[dtype]) for dtype in dtypes)


def has_empty_operand(call: Call) -> bool:
    return any(tensor.numel() == 0 for tensor in call.operands())


def has_masks(call: Call, dims: range) -> bool:
    indices = [index for index in call.args["indices"] if index is not None]
    return any(index.dtype in (torch.bool, torch.uint8) and index.dim() in dims for index in indices)


def has_ties(call: Call) -> bool:
    ordered = call.args["self"].double().nan_to_num().sort(call.args.get("dim", -1)).values
    return ordered.dim() > 0 and bool((ordered.diff(dim=call.args.get("dim", -1)) == 0).any())


def multiplies_padding(call: Call) -> bool:
    padding = call.args.get("padding", [0])
    pads = padding == "same" if isinstance(padding, str) else any(padding)
    sums_features = "grad_output" in call.args and is_not_finite(call, "grad_output", "input")
    return pads and (sums_features or is_not_finite(call, "weight"))


def is_half_root_of_minus_infinity(call: Call) -> bool:
    x = call.args["self"]
    return x.dtype == torch.float16 and abs(call.args["exponent"]) == 0.5 and bool((x == -math.inf).any())


def is_at_pole_or_infinity(call: Call) -> bool:
    x, order = call.args["self"].double(), call.args["n"]
    return bool(((x < 0) & (x == x.floor())).any()) if order == 1 else order > 1 and bool((x == math.inf).any())


def keeps_a_size(call: Call) -> bool:
    return any(a == b for a, b in zip(first(call).shape[2:], call.run()[0].shape[2:], strict=True))


def broadcasts_batch_or_heads(call: Call) -> bool:
    return len({call.args[name].shape[:2] for name in ("query", "key", "value")}) > 1


def has_misshapen_lengths(call: Call) -> bool:
    """Whether `g` of a weight norm has another shape than the norms of `v`."""
    dim = call.args.get("dim", 0)
    return list(call.args["g"].shape) != [size if at == dim else 1 for at, size in enumerate(call.args["v"].shape)]


def has_spare_frequencies(call: Call) -> bool:
    return call.args["self"].shape[call.args["dim"][-1]] != call.args["last_dim_size"] // 2 + 1


def may_write_twice(call: Call) -> bool:
    """Whether a scatter can name one place twice. A random call shows no values of its indices."""
    if "stride" in call.args:
        steps = zip(call.args["size"], call.args["stride"], strict=True)
        places = torch.zeros((), dtype=torch.int64)
        for size, stride in steps:
            places = places.unsqueeze(-1) + torch.arange(size) * stride
        return places.unique().numel() < places.numel()
    return call.args.get("index", call.args.get("indices")).numel() > 1 and not call.args.get("accumulate")


EXCUSES = [
    # PyTorch promises no result.
    Excuse(
        "which values of a transform are infinite and which NaN depends on the algorithm",
        KERNELS,
        r"stft|_?fft_(?!r?fftfreq).*",
        ELEMENTS,
        is_not_finite,
    ),
    Excuse(
        "some of PyTorch's kernels skip the padding, and others multiply its zeros by an infinity or NaN",
        KERNELS,
        r"_?conv.*",
        ELEMENTS,
        multiplies_padding,
    ),
    Excuse(
        "where an infinity becomes NaN depends on the order in which a chain is multiplied",
        KERNELS,
        "linalg_multi_dot",
        ELEMENTS,
        has_infinity,
    ),
    Excuse(
        "PyTorch's fused and plain attention spread infinities and NaN differently",
        KERNELS,
        r"_?scaled_dot_product.*",
        ELEMENTS,
        lambda call: is_not_finite(call, "query", "key", "value"),
    ),
    Excuse(
        "which parts of a complex result are NaN at an infinity depends on the formula",
        KERNELS,
        r"exp2_?|logaddexp|pow\.Tensor_Scalar|pow_\.Scalar|sigmoid_?",
        ELEMENTS,
        lambda call: any(tensor.is_complex() and not tensor.isfinite().all() for tensor in call.operands()),
    ),
    Excuse(
        "whether an infinite element gives NaN or infinity depends on the order of PyTorch's steps",
        KERNELS,
        r"(var|std)_mean(\..*)?|native_layer_norm|\w*(batch|group|instance)_norm.*",
        ELEMENTS,
        has_infinity,
    ),
    Excuse(
        "along a dim that keeps its size, PyTorch makes NaN of an infinity by weighting it with zero",
        KERNELS,
        r"upsample_(bi)?linear\dd(\.vec)?",
        ELEMENTS,
        lambda call: has_infinity(call) and keeps_a_size(call),
    ),
    Excuse(
        "beside an infinity, NaN comes of a weight that is zero only if the compiler has not fused its formula",
        KERNELS,
        r"upsample_trilinear3d(\.vec)?",
        ELEMENTS,
        has_infinity,
        depends_on_processor=True,
    ),
    Excuse(
        "PyTorch's samplers of images and of volumes disagree about coordinates that are not finite",
        KERNELS,
        r"grid_sampler(_3d)?",
        ELEMENTS,
        lambda call: first(call).dim() == 5 and is_not_finite(call, "grid"),
    ),
    Excuse(
        "the cast of NaN or infinity to an integer is undefined",
        KERNELS,
        r"sum(\.dim_IntList)?",
        ELEMENTS,
        lambda call: call.args.get("dtype") == torch.int32 and is_not_finite(call),
    ),
    Excuse(
        "the median of no integers is NaN cast to an integer",
        KERNELS,
        "median",
        ELEMENTS,
        lambda call: has_empty_operand(call) and not first(call).is_floating_point(),
    ),
    Excuse(
        "a scale of 0 gives NaN, which ATen casts to the lowest int32",
        Check.RANDOM_CALLS,
        r"quantized_decomposed\.quantize_.*",
        r"value 0 is -?\d+ instead of -2147483648",
    ),
    Excuse("any of the equal elements may be named", KERNELS, "kthvalue", r"result 1: \S+ are not equal", has_ties),
    Excuse(
        "any of the equal elements may be named, while the values agree",
        Check.RANDOM_CALLS,
        "kthvalue|mode",
        r"(decomposed, )?value 1 is",
        lambda call: first(call).numel() > 1,
    ),
    Excuse(
        "either of two writes to one place may win",
        Check.RANDOM_CALLS,
        r"put_?|as_strided_scatter|max_unpool\dd",
        rf"(decomposed, )?{VALUE}",
        may_write_twice,
    ),
    Excuse(
        "how many sizes of bags there are depends on whether PyTorch prepares for a gradient",
        KERNELS | Check.SYMBOLIC | Check.LIBTORCH_DECOMPOSED | Check.RANDOM_CALLS,
        r"embedding_bag(\.padding_idx)?|_embedding_bag_forward_only",
        r"result 2: torch\.int\d+\[|type 2 is",
        lambda call: call.args.get("include_last_offset") and call.args.get("mode", 0) == 0,
    ),
    Excuse(
        "PyTorch documents that the last offset is the number of indices, and does not check it",
        Check.RANDOM_CALLS,
        r"_?embedding_bag.*",
        "refused: .*the last offset must be the number of indices",
        lambda call: call.args.get("include_last_offset"),
    ),
    Excuse(
        "the last offset must be the number of indices, which a bool cannot be beyond 1",
        Check.RANDOM_CALLS,
        r"_?embedding_bag.*",
        "value 0 is",
        lambda call: call.args.get("include_last_offset") and call.args["offsets"].dtype == torch.bool,
    ),
    # PyTorch rounds more than graft does.
    Excuse(
        "PyTorch transforms in the precision of the spectrum, and sums the windows in theirs",
        KERNELS,
        "istft",
        ELEMENTS,
        lambda call: "window" in call.args and call.args["window"].dtype.to_real() != first(call).dtype.to_real(),
        depends_on_processor=True,
    ),
    Excuse(
        "the poles of the complex tanh and sigmoid magnify rounding from layer to layer",
        KERNELS,
        r"(lstm|gru|rnn_tanh)\.input",
        ELEMENTS,
        lambda call: first(call).is_complex() and call.args["num_layers"] > 1,
        depends_on_processor=True,
    ),
    Excuse(
        "PyTorch magnifies its rounding where an instance is one element",
        KERNELS | Check.SYMBOLIC | Check.LIBTORCH_DECOMPOSED,
        "instance_norm",
        ELEMENTS,
        lambda call: call.args["use_input_stats"] and call.args["input"].dim() == 2,
        depends_on_processor=True,
    ),
    Excuse(
        "PyTorch filters bytes with weights in fixed point; test_resampling.py bounds the difference",
        KERNELS | Check.RANDOM_CALLS,
        r"_?upsample_bi(linear|cubic)2d(_aa)?(\.vec)?",
        f"{ELEMENTS}|{VALUE}",
        lambda call: first(call).dtype == torch.uint8,
    ),
    Excuse(
        "PyTorch computes positions in the grid's own 16 bits; test_resampling.py compares with float32",
        KERNELS,
        r"grid_sampler(_[23]d)?",
        ELEMENTS,
        lambda call: first(call).element_size() == 2,
    ),
    # PyTorch is wrong, or disagrees with itself.
    Excuse(
        "PyTorch takes the power 0.5 as a root in every dtype but float16",
        KERNELS,
        r"pow\.Tensor_Scalar|pow_\.Scalar",
        ELEMENTS,
        is_half_root_of_minus_infinity,
    ),
    Excuse(
        "PyTorch's trigamma is finite at its poles, and its higher derivatives are NaN where they tend to 0",
        KERNELS,
        "polygamma_?|special_polygamma",
        ELEMENTS,
        is_at_pole_or_infinity,
    ),
    Excuse(
        "ATen's trigamma is finite at its poles",
        Check.RANDOM_CALLS,
        "polygamma_?|special_polygamma",
        r"value \d is -?inf instead of -?[\d.]+e\+\d\d",
        lambda call: call.args["n"] == 1,
    ),
    Excuse(
        "PyTorch reads these operands as if they were packed, so graft refuses other strides",
        KERNELS,
        "_scaled_dot_product_flash_attention_for_cpu(_backward)?|native_group_norm_backward|_weight_norm_interface",
        "inference refuses: .*(strides|contiguous|packed)",
        lambda call: not all(tensor.is_contiguous() for tensor in call.operands()),
    ),
    Excuse(
        "ATen misreads its input for an antialiased width of 1",
        Check.RANDOM_CALLS,
        r"_upsample_bi(linear|cubic)2d_aa(\.vec)?",
        VALUE,
        lambda call: (call.args["output_size"] or [0])[-1] == 1,
    ),
    Excuse(
        "ATen scales a row again for each mention, which shows for the order 0",
        Check.RANDOM_CALLS,
        "embedding_renorm_?",
        VALUE,
        lambda call: call.args["norm_type"] == 0,
    ),
    Excuse(
        "ATen gives other types for empty tensors",
        Check.RANDOM_CALLS,
        r"native_dropout|addmv_?|bincount|conv(olution|\dd).*|unique_consecutive|index\.Tensor|_unsafe_masked_index",
        r"type \d is",
        has_empty_operand,
    ),
    Excuse(
        "eager and traced results differ in dtype, and a file records the traced ones",
        Check.DTYPES,
        r"huber_loss.*|_?native_\w+_norm.*|_batch_norm_with_update.*|quantized_decomposed\.dequantize_per_tensor.*",
        "follows tracing",
    ),
    # PyTorch skips a check.
    Excuse(
        "PyTorch returns before it checks the dtype",
        KERNELS,
        r"kthvalue|cum(sum_|prod_|max|min)|_?pdist(_forward)?",
        "inference refuses: .*(cannot be|cannot hold|dtype|cannot write)",
        lambda call: first(call).numel() <= 1 or call.run()[0].numel() == 0,
    ),
    Excuse(
        "PyTorch takes complex numbers only where the result is a plain mean",
        KERNELS,
        r"adaptive_avg_pool[123]d",
        "inference refuses: .*cannot be c64",
    ),
    Excuse(
        "ATen takes sizes that do not fit, and reads what happens to be there",
        Check.RANDOM_CALLS,
        "_scaled_dot_product_flash_attention_for_cpu",
        f"{VALUE}|inference refuses: .*another batch",
        broadcasts_batch_or_heads,
    ),
    Excuse(
        "ATen reads one length for each slice, whatever the shape of the lengths",
        Check.RANDOM_CALLS,
        r"_weight_norm(_interface)?",
        f"{VALUE}|refused: .*another number of elements",
        has_misshapen_lengths,
    ),
    Excuse(
        "ATen takes more frequencies than the signal has",
        Check.RANDOM_CALLS,
        "_fft_c2r",
        VALUE,
        has_spare_frequencies,
    ),
    Excuse(
        "ATen does not look at the values, indices and sizes that belong to an empty tensor",
        Check.RANDOM_CALLS,
        r"binary_cross_entropy|native_(batch|layer)_norm_backward|index_fill_?\..*|repeat_interleave\.Tensor",
        "refused: .*(must lie from 0 to 1|another number of elements|is out of range for|the repeats add up to 0)",
        has_empty_operand,
    ),
    Excuse(
        "ATen does not check an argument that is out of its range",
        Check.RANDOM_CALLS,
        r"_fft_.2.|_pdist_forward|scaled_dot_product_attention|max_unpool\dd",
        "refused: .*(`normalization` is out of range|`p` is negative|`dropout_p` is no probability|for the size 0)",
    ),
    Excuse(
        "ATen does not check the ranks of these operands",
        Check.RANDOM_CALLS,
        r"feature_(alpha_)?dropout_?|rnn_(relu|tanh)\.input|pad_sequence",
        "refused: .*(the input has no channels|`mat2` has the wrong rank|the sequences differ in rank)",
    ),
    Excuse(
        "ATen does not miss the statistics while only the gradient of the bias is asked for",
        Check.RANDOM_CALLS,
        "native_batch_norm_backward",
        "refused: .*it needs the statistics of the forward pass",
        lambda call: not any(call.args["output_mask"][:2]),
    ),
    Excuse(
        "ATen takes a negative count", Check.RANDOM_CALLS, "fft_rfftfreq", "type 0 is", lambda call: call.args["n"] < 0
    ),
    Excuse(
        "some backends copy the bias into the result, and the others refuse it",
        Check.DTYPES,
        "conv.*",
        "refuses it: `bias` cannot be",
    ),
    Excuse(
        "operands that PyTorch does not read go unchecked",
        Check.DTYPES,
        "convolution_backward|_embedding_bag_backward",
        "refuses it: `(input|weight|grad_output|offset2bag|bag_size|maximum_indices)` cannot be",
        lambda call: len({tensor.dtype for tensor in call.operands()}) > 1,
    ),
    Excuse(
        "a bias or a state of another dtype passes where the CPU happens to add it instead of multiplying it",
        Check.DTYPES,
        "(lstm|gru|rnn_).*",
        "refuses it: `(params|hx)` cannot be",
    ),
    Excuse(
        "the gradient of attention casts a mask that the forward call refuses",
        Check.DTYPES,
        "_scaled_dot_product_flash_attention_for_cpu_backward",
        "refuses it: `attn_mask` cannot be",
    ),
    Excuse(
        "a window of one element is a plain 1",
        Check.DTYPES,
        "hann_window.*",
        "refuses it: `dtype`",
        lambda call: call.args["window_length"] == 1,
    ),
    Excuse(
        "PyTorch's check for complex numbers forgets complex32",
        Check.DTYPES,
        r"isin\.Tensor_Scalar",
        "refuses it: `elements` cannot be c32",
    ),
    Excuse(
        "a scan of a zero-dim tensor is a copy",
        Check.DTYPES,
        "cum(sum|prod)",
        "refuses it: no kernel",
        lambda call: first(call).dim() == 0,
    ),
    # The values decide whether PyTorch takes the dtypes.
    Excuse("the range of the numbers must fit the dtype", Check.DTYPES, "rand.*", "takes it.*out of bounds for bool"),
    Excuse("that dtype has no 0 to pad with", Check.DTYPES, "pad_sequence", "takes it.*e8m0fnu without overflow"),
    Excuse(
        "float8 rounds the limit out of range",
        Check.DTYPES,
        r"quantized_decomposed.*\.tensor2",
        "takes it.*out of bounds for dtype",
        lambda call: has_dtype(call, "f8_.*"),
    ),
    Excuse(
        "the number of true elements in a mask is data",
        Check.DTYPES,
        r"index\.Tensor",
        "takes it.*shape mismatch",
        lambda call: has_masks(call, range(9)),
    ),
    # graft lacks something.
    Excuse(
        "graft has no values that are complex numbers",
        KERNELS,
        "item|_local_scalar_dense",
        "refused: .*a complex number cannot be a value of a graph",
    ),
    Excuse(
        "graft has no complex numbers as the ends of a range",
        KERNELS | Check.DTYPES,
        r"l(in|og)space\.Tensor_Tensor",
        "refused: .*is of the wrong kind|takes it|follows tracing",
        lambda call: any(tensor.is_complex() for tensor in call.operands()),
    ),
    Excuse(
        "graft declares these losses only for real numbers, although their formulas may run on other dtypes",
        KERNELS | Check.DTYPES,
        FORMULA_LOSSES,
        "(inference refuses|refuses it): .*cannot be",
        lambda call: has_dtype(call, f"bool|c64|c128|{RARE_DTYPES}"),
    ),
    Excuse(
        "some steps of these losses make float32 of integers before those meet other floats",
        Check.DTYPES | Check.RANDOM_CALLS,
        FORMULA_LOSSES,
        "differs|type 0 is",
        lambda call: has_dtype(call, "f16|bf16|f64") and has_dtype(call, r"[iu]\d+"),
    ),
    Excuse(
        "graft declares no weight norm of complex numbers",
        KERNELS,
        "_weight_norm",
        "inference refuses: .*cannot be c64",
    ),
    Excuse(
        "graft has no grids of integers, whose coordinates PyTorch cuts to whole numbers",
        KERNELS | Check.RANDOM_CALLS,
        "affine_grid_generator",
        "refused: .*`theta` must not hold integers",
    ),
    Excuse(
        "graft has no powers cut to integers",
        Check.RANDOM_CALLS,
        r"logspace(\.Tensor_Tensor)?",
        "refused: .*it is defined only for real floats",
    ),
    Excuse(
        "graft has no singular values",
        Check.RANDOM_CALLS,
        r"linalg_(matrix_)?norm.*",
        "refused: .*needs singular values",
    ),
    Excuse(
        "graft takes no matrix of indices beside offsets, which PyTorch does not document",
        Check.RANDOM_CALLS,
        r"_?embedding_bag.*",
        "refused: .*not implemented for a matrix of indices",
    ),
    Excuse(
        "graft does not follow the products along a given path",
        Check.DTYPES,
        "einsum",
        "takes it",
        lambda call: call.args.get("path") is not None,
    ),
    Excuse(
        "rare dtypes fail or pass in one of several steps, which graft does not follow",
        Check.DTYPES,
        r"(einsum|tensordot|ldexp|sum_to_size|trapz|(cumulative_)?trapezoid).*",
        "takes it|refuses it",
        lambda call: has_dtype(call, RARE_DTYPES),
    ),
    Excuse(
        "the steps of dequantisation promote rare dtypes and complex scales in their own ways",
        Check.DTYPES,
        r"quantized_decomposed\.dequantize.*",
        "takes it|refuses it|differs",
        lambda call: has_dtype(call, f"{RARE_DTYPES}|c64|c128"),
    ),
    Excuse(
        "graft does not model zero-dim masks",
        Check.DTYPES,
        r"(_unsafe_)?index(_put_?)?(\..*)?",
        "takes it.*out of bounds|refuses it: `indices`",
        lambda call: has_masks(call, range(1)),
    ),
    # Core ATen lacks something, so `decompose` is not exact or leaves an op.
    Excuse(
        "nothing in Core ATen sees the sign of NaN",
        Check.DECOMPOSED,
        r"signbit|copysign_?\.Tensor",
        ELEMENTS,
        lambda call: any((tensor.isnan() & tensor.signbit()).any() for tensor in call.operands()),
    ),
    Excuse(
        "Core ATen has no such special function",
        LEFT,
        ANY_OP,
        "left (erfinv|lgamma|digamma|polygamma|i0|igamma|igammac): it has no definition",
    ),
    Excuse("1 - erf loses the tail, which is what erfc is for", LEFT, ANY_OP, "left erfc: it has no definition"),
    Excuse("these take a loop or the bits of a float", LEFT, ANY_OP, "left (gcd|lcm|nextafter): it has no definition"),
    Excuse("no type tells a lazy view", LEFT, ANY_OP, "left resolve_(conj|neg): it has no definition"),
    Excuse("Core ATen has no imaginary unit", LEFT, ANY_OP, "left complex: it has no definition"),
    Excuse(
        "Core ATen has transforms only from and to real numbers", LEFT, ANY_OP, "left _fft_c2c: it has no definition"
    ),
    Excuse(
        "Core ATen has no complex convolution",
        Check.DECOMPOSED,
        r"conv(_transpose)?[123]d.*",
        r"left conv\S*: `convolution` takes no complex numbers",
    ),
    Excuse("no op of Core ATen stops a gradient", LEFT, ANY_OP, "left detach(_copy)?: it stops a gradient"),
    Excuse(
        "no view in Core ATen changes the dtype",
        LEFT,
        ANY_OP,
        r"left (view\.dtype: no view in Core ATen|view_as_(real|complex): it has no definition)",
    ),
    Excuse(
        "a gradient that is masked out is used, and no op gives an undefined tensor",
        LEFT,
        "native_batch_norm_backward",
        "left native_batch_norm_backward: its definition does not give undefined",
        lambda call: not all(call.args["output_mask"]),
    ),
    Excuse(
        "the op changes the sizes or strides of an input",
        LEFT,
        r"(t|transpose|swapaxes|swapdims|unsqueeze|as_strided|resize)_|squeeze_(\.dims?)?",
        rf"left (?!copy_)\S+: {WRITE_STAYS}",
    ),
    Excuse(
        "a caller may pass one tensor twice, so the write to one input cannot wait past the use of another",
        LEFT,
        r"instance_norm|rrelu_with_noise_|_batch_norm_with_update",
        f"left copy_: {WRITE_STAYS}",
        lambda call: len(call.names(call.describe().effects.written)) > 1,
    ),
    Excuse(
        "the definition takes a product for each group",
        Check.SYMBOLIC,
        r"_grouped_mm|transformers\.grouped_mm_fallback",
        r"left \S+: the number of groups is not a small constant",
    ),
    Excuse(
        "the steps are unrolled",
        Check.SYMBOLIC,
        r"(lstm|gru|rnn_tanh|rnn_relu)\.input",
        r"left \S+: its length is symbolic",
    ),
    Excuse(
        "the number of a scan's steps depends on the length",
        Check.SYMBOLIC,
        "cumprod_?|cummax|cummin|logcumsumexp|linalg_vander",
        r"left \S+: the number of its steps depends on a symbolic size",
    ),
    Excuse(
        "PyTorch disregards a scale for some sizes",
        Check.SYMBOLIC,
        r"_?upsample_.*",
        r"left \S+: its scales? (counts only if the size changes|may disagree with its sizes)",
    ),
    # No random call is judged. test_kernels.py gives libtorch the samples of these ops.
    Excuse(
        "an assertion has no result, and an op with subgraphs is not drawn",
        Check.RANDOM_CALLS,
        r"_assert_.*|sym_constrain_.*|torch\.ops\.higher_order\..*",
        "no random call is judged",
    ),
    Excuse(
        "few random calls are legal",
        Check.RANDOM_CALLS,
        r"to\.device|nll_loss2d_forward|(lstm|gru|rnn_.*)\.input|linalg_norm\.ord_str|_weight_norm_interface"
        r"|_embedding_bag_backward",
        "no random call is judged",
    ),
    # In-place overloads.
    Excuse("the overload is private", Check.IN_PLACE, r"_[a-z].*", "it is not declared"),
    Excuse(
        "the overload is for sparse tensors",
        Check.IN_PLACE,
        r"(copy_sparse_to_sparse|resize_as_sparse|sparse_resize|sparse_resize_and_clear)_(\..*)?",
        "it is not declared",
    ),
    Excuse(
        "the op may give the tensor other storage", Check.IN_PLACE, r"(set|resize_as)_(\..*)?", "it is not declared"
    ),
    Excuse("PyTorch has no functional form", Check.IN_PLACE, "requires_grad_", "it is not declared"),
    Excuse("PyTorch has no functional form", Check.IN_PLACE, "fill_diagonal_", "it has no twin"),
    Excuse("the functional form takes its arguments in another order", Check.IN_PLACE, "polygamma_", "it has no twin"),
    Excuse("the op writes two tensors", Check.IN_PLACE, "rrelu_with_noise_", "it has no twin"),
    Excuse("the op may give the tensor other storage", Check.IN_PLACE, "resize_", "it has no twin"),
]
