"""Samples that reach the branches of the reductions, scans, norms and losses which types do not tell apart."""

import math

import torch
from notation import Samples, call, channels_last, f32, i64, unit

SAMPLES = Samples()
add = SAMPLES.add


def tied(*shape: int) -> torch.Tensor:
    return i64(*shape, high=3).float()


# Reductions
add("sum.dim_IntList mean.dim", call(f32(2, 40, 3), [1]), call(f32(2, 3, 4), [0, 2]), call(f32(0, 3), [0]))
add("sum.dim_IntList", call(f32(3, 4) * 3, [0], dtype=torch.int32), call(f32(3, 4), [1], dtype=torch.bool))
add("max.dim min.dim argmax argmin median.dim cummax cummin", call(tied(2, 19), 1), call(f32(), 0))
add("median", call(f32(0)), call(f32()), call(f32(2, 3)))
add("var.correction std.correction", call(f32(3, 4), [0], correction=0.5))
add("logsumexp", call(f32(0, 3), [0]), call(torch.full((2, 2), -math.inf), [1]))
add("linalg_vector_norm", *(call(f32(3, 4), order, [1]) for order in (0, 1, 3, -1.5, math.inf, -math.inf)))
add("linalg_norm", *(call(f32(2, 3, 4), order, [2, 0]) for order in (1, -1, math.inf, -math.inf)))
add("_safe_softmax", call(torch.tensor([[-math.inf, -math.inf], [-math.inf, 1.0]]), 1))
add("_softmax _log_softmax", call(f32(2, 37) * 30, 1, False), call(f32(), 0, False), call(f32(2, 0), 1, False))

# Scans
add("cumsum cumprod logcumsumexp", call(f32(2, 11), 1), call(f32(0, 2), 0), call(f32(), 0))
add("sort", call(tied(2, 40), 1, True), call(tied(2, 20, 2), 1))
add("sort.stable argsort.stable", *(call(tied(2, 40), stable=True, descending=down) for down in (False, True)))
add("topk", call(tied(2, 40), 5), call(tied(130), 2, 0, False), call(f32(9), 4, 0, True, False), call(f32(3), 0))
add("diff", call(f32(2, 5), 3, 1, f32(2, 1)), call(f32(2), 4))
add("searchsorted.Tensor", call(tied(2, 6).sort().values, tied(2, 5), side="right"), call(f32(0), f32(2)))
add("searchsorted.Tensor", call(torch.tensor([2.0, 0.0, 1.0]), f32(4), sorter=torch.tensor([1, 2, 0])))
add("histc", call(f32(30), 4, -1, 1), call(torch.ones(3), 3), call(f32(0), 2))
add("bincount", call(i64(0), None, 2), call(i64(9), f32(9), 12))
add("_unique2", call(tied(3, 4), True, True, True), call(f32(0), True, True, True), call(f32(), True, True, True))
add("unique_consecutive", call(tied(3, 4), True, True), call(i64(12, 2, high=2), True, True, 0))

# Normalisation
add("native_layer_norm", call(f32(2, 37) + 10, [37], None, f32(37), 1e-5))
add("native_group_norm", call(channels_last(2, 4, 3, 2), f32(4), f32(4), 2, 4, 6, 2, 1e-5))
add("instance_norm", call(f32(2, 3, 5), f32(3), f32(3), f32(3), unit(3), True, 0.3, 1e-5, False))
add("rms_norm", call(f32(2, 5) * 1e-3, [5]))
add("embedding_renorm", call(f32(4, 3), torch.tensor([[1, 3], [1, -2]]), 0.5, 1.0))

# Losses
for reduction in (0, 1, 2):
    classes = torch.tensor([[0, 1], [2, 1]])
    add("cross_entropy_loss", call(f32(2, 3, 2), classes, unit(3), reduction, 1, 0.2))
    add("cross_entropy_loss", call(f32(2, 3, 2), unit(2, 3, 2), unit(3), reduction, -100, 0.2))
    add("nll_loss_forward", call(f32(3), torch.tensor(2), unit(3), reduction, -100))
    add(
        "nll_loss_backward",
        call(f32(2) if reduction == 0 else f32(), f32(2, 3), classes[1], unit(3), reduction, 1, unit()),
    )
add("smooth_l1_loss", call(f32(8), f32(8), 0, 0.0), call(f32(8), f32(8), 0, 1.5))
add("huber_loss", call(f32(8), f32(8), 0, 1.5))
add("kl_div", call(f32(5), f32(5), 0, log_target=True))
add("binary_cross_entropy", call(torch.tensor([0.0, 1.0, 0.5]), unit(3), unit(3), 0))
add("binary_cross_entropy_with_logits", call(f32(2, 3) * 20, unit(2, 3), unit(3), unit(3), 0))
add("_cdist_forward", *(call(f32(2, 1, 3, 4), f32(2, 2, 4), order, None) for order in (0.0, 1.0, 3.0, math.inf)))
add("cosine_similarity", call(f32(3, 1), f32(4)), call(torch.zeros(2, 3), f32(2, 3), 1, 1e-3))
