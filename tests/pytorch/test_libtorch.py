"""What the samples cannot show of the libtorch back end: that bad indices are errors, also where ATen trusts them."""

import unittest
from typing import Any

import declared
import torch
from calls import bind
from notation import call, f32, qualified


def error(op: str, *positional: Any) -> str:
    bound = bind(qualified(op), call(*positional))
    return declared.run(bound.op, bound.args, backend="libtorch", decomposed=False, symbolic=False).error or ""


class BadIndices(unittest.TestCase):
    def test_atens_message_comes_without_a_backtrace(self) -> None:
        message = error("gather", f32(3), 0, torch.tensor([3]))
        self.assertIn("out of bounds", message)
        self.assertNotIn("\n", message)

    def test_backward_ops(self) -> None:
        for index in (-(10**9), 10**9):
            indices = torch.tensor([index])
            window = [2, 2], [2, 2], [0, 0], [1, 1], False
            for message in (
                error("embedding_dense_backward", f32(1, 2), indices, 4, -1, True),
                error("nll_loss_backward", f32(), f32(1, 3), indices, None, 1, -100, f32()),
                error("max_pool2d_with_indices_backward", f32(1, 1, 1), f32(1, 2, 2), *window, indices.view(1, 1, 1)),
            ):
                self.assertIn("out of range", message)

    def test_offsets_of_bags(self) -> None:
        for offsets in ([0, 10**9, 2], [0, -(10**9), 2], [0, 2, 1]):
            self.assertIn("offset", error("embedding_bag", f32(4, 2), torch.tensor([0, 1, 2]), torch.tensor(offsets)))
