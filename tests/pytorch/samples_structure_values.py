"""Samples for the branches of the code that moves, makes, gathers and scatters elements."""

import torch
from notation import Computed, Samples, call, f32, i64, mask

SAMPLES = Samples()
add = SAMPLES.add
ints = torch.tensor

# Views and joins
add("narrow", call(f32(5, 2), 0, Computed(-3), Computed(2)))
add("roll", call(f32(3, 4), [Computed(5), 4], [0, 1]), call(f32(0, 2), [1], [0]), call(f32(), [1]))
add("repeat_interleave.Tensor", call(ints([0, 2, 0, 0, 1, 0]).int()), call(i64(0)))
add("repeat_interleave.self_Tensor", call(f32(2, 3), ints(2), 0), call(f32(2, 3), ints([2]), 1, output_size=6))
add("repeat_interleave.self_int", call(f32(), 2), call(f32(2, 3), 0, 0))
add("tril triu", call(f32(4, 3), -1), call(f32(2, 0), 0), call(f32(3, 3), Computed(1)))
add("flip", call(f32(), [0]), call(f32(0, 3), [0, 1]), call(f32(3, 1).expand(3, 2), [0, 1]))
add("col2im", call(f32(2, 12, 18), [6, 7], [2, 3], [2, 1], [1, 0], [1, 2]))
add("constant_pad_nd", call(f32(3, 4), [-4, 2, 1, -1], 7), call(f32(0, 2), [1, 0, 1, 1]), call(f32(), []))
add("pad", call(f32(2, 4, 5), [-1, 2, 3, -1], "circular"), call(f32(1, 3), [3, 3], "circular"))
add("pad", *(call(f32(1, 3, 3, 4), [2, 1, 0, 2, 1, -1], mode) for mode in ("reflect", "replicate")))

# Factories
add("arange.start_step", call(5, -4, -2), call(0.5, 2.1, 0.3), call(-1.5, 4.0, 1.5, dtype=torch.int32))
for dtype in (torch.float32, torch.float64, torch.int64):
    add("linspace", call(-2.5, 9, 7, dtype=dtype), call(3, 1, 1, dtype=dtype), call(Computed(7), 1, 4, dtype=dtype))
add("hann_window.periodic", call(1, True), call(6, False, dtype=torch.float64), call(0, False))
add("kaiser_window.beta", call(7, False, 3.0), call(6, True, 12.0, dtype=torch.float64))

# Gathers
add("gather", call(f32(4, 5), 0, i64(3, 1, high=4).expand(3, 5)), call(f32(4, 5), 1, i64(2, 6, high=5).int()))
add("take_along_dim", call(f32(1, 5), ints([[-1, 0], [4, -5]]), 1))
add("index_select", call(f32(3, 0), 0, ints([2, 1])), call(f32(3, 2), 1, i64(0)))
add("index.Tensor", call(f32(4, 5), [ints([-4, -1]), ints([[-5], [2]]).int()]), call(f32(4, 5), [i64(0)]))
add("index.Tensor", call(f32(3, 2, 4), [ints([True, False, True]), None, ints([False, True, True, False])]))
add("masked_select", call(f32(), ints(True)), call(f32(4), mask(3, 1)))
add("embedding_dense_backward", call(f32(2, 3, 4), ints([[1, 1, 0], [3, 1, 3]]), 5, 3, True))
for mode in range(3):
    bags = (f32(5, 3), ints([4, 1, 1, 0, 1, 2]), ints([0, 0, 1, 3, 6]), False, mode, False, None, False)
    add("_embedding_bag embedding_bag.padding_idx", call(*bags, 1))

# Scatters
REPEATED = ints([2, 0, 2, 2])
for own in (True, False):
    for how in ("prod", "mean", "amin"):
        add("scatter_reduce.two", call(f32(4), 0, REPEATED, f32(4), how, include_self=own))
    add("index_reduce", call(f32(2, 4), 1, REPEATED, f32(2, 4), "mean", include_self=own))
add("scatter.src scatter_add", call(f32(), 0, ints(0), f32()), call(f32(2, 3), 0, i64(0), f32(2, 3)))
add("scatter.value_reduce", call(f32(4), 0, REPEATED, 3, reduce="multiply"))
add("index_add", call(f32(3, 2), 0, REPEATED.int(), f32(4, 2), alpha=2), call(f32(), 0, ints([0]), f32()))
add("index_copy", call(f32(3), 0, ints(1), f32()))
add("index_fill.int_Scalar", call(f32(2, 3), 1, ints(-1), 2), call(f32(), 0, ints([0]), 2))
add("index_put", call(f32(3, 2), [REPEATED - 3], f32(4, 1), True), call(f32(3, 2), [mask(3, 2)], f32(), True))
add("put", call(f32(2, 3).t(), REPEATED.view(2, 2) - 1, f32(4), True))
add("diagonal_scatter", call(f32(2, 4, 3), f32(2, 2), -1, 2, 1), call(f32(3, 3, 2), f32(2, 3)))
add("diagonal_scatter", call(f32(2, 2), f32(0), 3))
add("as_strided_scatter", call(f32(4, 4)[1:3], f32(3), [3], [3]), call(f32(4, 4)[:2, ::2], f32(4), [4], [3], 2))
add("slice_backward", call(f32(1, 2), [3, 7], 1, -3, 99, 2))
