"""The ops that are declared `core` are those that PyTorch tags so."""

import unittest

import check_schemas
import torch


class CoreTag(unittest.TestCase):
    def test_the_core_ops_are_those_with_the_tag(self) -> None:
        tagged = {name for name, op in check_schemas.aten_ops().items() if torch.Tag.core in op.tags}
        self.assertIn("aten.addmm.default", tagged)
        self.assertEqual(check_schemas.core_structs(), tagged)
