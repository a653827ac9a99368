"""Samples for the branches of the kernels and definitions of products, pooling, attention and recurrent layers."""

import math

import torch
from notation import Samples, call, f32, mask

SAMPLES = Samples()
add = SAMPLES.add

for factors in ({"beta": 0, "alpha": 2}, {"beta": 2.5, "alpha": -1.5}):
    add("addmm", call(f32(5), f32(3, 4), f32(4, 5), **factors))
    add("addmv", call(f32(), f32(3, 4), f32(4), **factors))
    add("baddbmm addbmm", call(f32(3, 5), f32(2, 3, 4), f32(2, 4, 5), **factors))
    add("addr", call(f32(4), f32(3), f32(4), **factors))
add("mm", call(f32(1, 4).expand(3, 4), f32(4, 1).expand(4, 2)), call(f32(1, 8)[:, ::2], f32(5, 4).t()))
add("linear", call(f32(2, 3, 4), f32(5, 4), f32(1, 5)), call(f32(2, 0), f32(5, 0), f32(5)))
add("einsum", call("iij,jk,kl->li", [f32(2, 2, 3), f32(3, 4), f32(4, 5)], path=[1, 2, 0, 1]))
add("einsum", call("bi,bj,bk->kb", [f32(1, 2), f32(3, 4), f32(3, 2)]), call("iji->j", [f32(2, 3, 2)]))

add("conv2d", call(f32(2, 3, 5, 6), f32(6, 1, 3, 3), f32(6), [2, 1], [1, 2], [1, 2], 3))
add("conv_transpose2d.input", call(f32(1, 4, 3, 2), f32(4, 1, 1, 1), None, [1, 1], [0, 0], [0, 1], 2, [2, 2]))
add("max_pool1d_with_indices", call(f32(2, 9), [3], [2], [1], [2], True))
add("avg_pool2d", *(call(f32(2, 6, 5), [3, 2], [2, 2], [1, 1], True, counts) for counts in (False, True)))
add("adaptive_max_pool2d adaptive_avg_pool2d", call(f32(2, 5, 3), [3, 7]), call(f32(2, 4, 6), [2, 1]))

query, key, value = f32(2, 4, 3, 8), f32(2, 4, 5, 8), f32(2, 4, 5, 8)
allowed = mask(3, 5) & torch.tensor([[True], [False], [True]])
ATTENTION = "scaled_dot_product_attention _scaled_dot_product_flash_attention_for_cpu"
add(ATTENTION, call(query, key, value, attn_mask=f32(3, 5).masked_fill(~allowed, -math.inf), scale=-0.5))
add(ATTENTION, call(key, query, query, is_causal=True))
add("scaled_dot_product_attention", call(query, key, value, allowed), call(query, key, value, mask(2, 1, 1, 5)))
add("scaled_dot_product_attention", call(query, key[:, :2], f32(2, 1, 5, 6), enable_gqa=True))
add("scaled_dot_product_attention", call(query, key[:, :, :0], value[:, :, :0]))


def _parameters(gates: int, biased: bool, projected: int = 0) -> list[torch.Tensor]:
    """Of two bidirectional layers with 4 inputs and 5 hidden features."""
    outputs = projected or 5
    shapes = []
    for inputs in (4, 4, 2 * outputs, 2 * outputs):
        shapes += [(gates * 5, inputs), (gates * 5, outputs)] + [(gates * 5,)] * 2 * biased
        shapes += [(projected, 5)] if projected else []
    return [f32(*shape) / 2 for shape in shapes]


for biased in (False, True):
    options = (biased, 2, 0.0, False, True, biased)
    add("gru.input", call(f32(3, 3, 4), f32(4, 3, 5), _parameters(3, biased), *options))
    add("lstm.input", call(f32(3, 3, 4), [f32(4, 3, 2), f32(4, 3, 5)], _parameters(4, biased, 2), *options))
add("rnn_tanh.input", call(f32(3, 3, 4), f32(4, 3, 5), _parameters(1, True), True, 2, 0.5, True, True, False))
