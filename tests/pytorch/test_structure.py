"""The gathers, scatters and joins on indices that are out of range, and on tensors large enough for several threads."""

import unittest
from collections.abc import Iterator

import torch
from calls import REFUSALS, Call, bind
from check_values import check_call, graft_error, graft_results
from notation import Arguments, call, f32, i64, mask, qualified

ints = torch.tensor


def bound(op: str, arguments: Arguments) -> Call:
    return bind(qualified(op), arguments)


def calls_with(position: int) -> Iterator[Call]:
    """Each op that takes indices, with one of them for a dim of size 3."""
    x, index, source = f32(3), ints([0, position]), f32(2)
    table, offsets = f32(3, 2), ints([0])
    by_ops = {
        "gather index_select": call(x, 0, index),
        "take_along_dim": call(x, index),
        "index.Tensor _unsafe_index.Tensor": call(x, [index]),
        "one_hot": call(index, 3),
        "embedding": call(table, index),
        "embedding_bag _embedding_bag _embedding_bag_forward_only": call(table, index, offsets),
        "scatter.src scatter_add index_add index_copy": call(x, 0, index, source),
        "scatter.value index_fill.int_Scalar": call(x, 0, index, 1),
        "scatter.reduce": call(x, 0, index, source, reduce="multiply"),
        "scatter.value_reduce": call(x, 0, index, 1, reduce="add"),
        "scatter_reduce.two index_reduce": call(x, 0, index, source, "mean"),
        "index_fill.int_Tensor": call(x, 0, index, f32()),
        "index_put _unsafe_index_put": call(x, [index], source, True),
        "put": call(x, index, source, True),
    }
    for ops, arguments in by_ops.items():
        yield from (bound(op, arguments) for op in ops.split())


class Refusals(unittest.TestCase):
    def assert_refused(self, refused: Call, message: str) -> None:
        with self.subTest(str(refused)):
            self.assertIn(message, graft_error(refused) or "it runs")

    def test_indices_beyond_either_end(self) -> None:
        for position in (3, -4, 2**63 - 1, -(2**63)):
            for refused in calls_with(position):
                self.assert_refused(refused, f"the index {position} is out of range for the size 3")

    def test_negative_indices_count_from_the_end_where_they_do_in_pytorch(self) -> None:
        for negative in calls_with(-1):
            try:
                negative.run()
            except REFUSALS:
                self.assert_refused(negative, "the index -1 is out of range")
            else:
                with self.subTest(str(negative)):
                    check_call(negative)

    def test_data_that_does_not_fit(self) -> None:
        both, one = ints([True, True, False]), ints([True, False, False])
        for op, arguments, message in [
            ("index.Tensor", call(f32(3, 3), [both, ints([0, 1, 2])]), "do not fit"),
            ("index.Tensor", call(f32(0, 2), [ints([0])]), "out of range for the size 0"),
            ("index_put", call(f32(3), [one], f32(2)), "cannot be broadcast"),
            ("masked_scatter", call(f32(3), both, f32(1)), "the source has only 1"),
            ("repeat_interleave.Tensor", call(ints([2, -1])), "cannot repeat -1 times"),
            ("repeat_interleave.Tensor", call(ints([2, 1]), output_size=4), "add up to 3"),
            ("embedding_dense_backward", call(f32(1, 2), ints([3]), 3, -1, False), "out of range"),
            ("embedding_bag", call(f32(3, 2), ints([0, 1]), ints([1])), "start at 0"),
            ("embedding_bag", call(f32(3, 2), ints([0, 1]), ints([0, 2, 1])), "must ascend"),
            ("embedding_bag", call(f32(3, 2), ints([0, 1]), ints([0, 3])), "must ascend"),
            ("as_strided_scatter", call(f32(3), f32(2), [2], [5]), "outside its storage"),
            ("constant_pad_nd", call(f32(3), [-4, 2]), "cuts more than"),
        ]:
            self.assert_refused(bound(op, arguments), message)

    def test_absurd_sizes(self) -> None:
        for op, arguments in [
            ("zeros", call([2**31, 2**31])),
            ("arange", call(2**61)),
            ("resize_", call(f32(2), [2**61])),
            ("constant_pad_nd", call(f32(2), [2**61, 0])),
            ("replication_pad1d", call(f32(1, 2), [2**61, 0])),
            ("repeat_interleave.Tensor", call(ints([2**62] * 3))),
        ]:
            self.assert_refused(bound(op, arguments), "not enough memory")


class Values(unittest.TestCase):
    def test_new_memory_holds_zeros(self) -> None:
        (empty,) = graft_results(bound("empty_strided", call([30, 20], [1, 40])))
        self.assertFalse(empty.any())
        (grown,) = graft_results(bound("resize_", call(ints([1, 2]), [2, 2])))
        self.assertEqual(grown.tolist(), [[1, 2], [0, 0]])

    def test_padding_index_counts_from_the_end(self) -> None:
        bags = call(f32(5, 3), ints([4, 1, 1, 0]), ints([0, 2]), False, 1, False, None, False, -4)
        check_call(bound("embedding_bag.padding_idx", bags))

    def test_large_tensors(self) -> None:
        x = f32(301, 257)
        for op, arguments in [
            ("gather", call(x, 0, i64(299, 257, high=301))),
            ("embedding", call(x, i64(7, 43, high=301))),
            ("embedding_bag", call(x, i64(900, high=301), torch.arange(0, 900, 3), False, 2)),
            ("index.Tensor", call(x, [None, i64(300, low=-257, high=257)])),
            ("index_add", call(f32(9, 257), 0, i64(301, high=9), x)),
            ("flip", call(x, [0, 1])),
            ("reflection_pad2d", call(x[None], [3, 2, 1, 4])),
            ("masked_select", call(x, mask(301, 257))),
        ]:
            with self.subTest(op):
                check_call(bound(op, arguments))
