"""PyTorch's verdict on stripped archives, on very many entries and on very large integers."""

import tempfile
import unittest
from pathlib import Path

import torch
from archives import Function, graft, opt, slow, unmappable
from safetensors.torch import save_file
from torch.export import Dim, export

GOLDEN = 0x9E3779B97F4A7C15


class Shipping(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.original, self.saved = self.folder / "private_name.pt2", self.folder / "out.pt2"

    def test_a_stripped_model_tells_nothing_and_keeps_its_checks(self) -> None:
        module = Function(lambda x: x[:, :1] if x.shape[1] % 4 else x.sin())
        sample = torch.randn(2, 16)
        secrets = [b"archives.py", b"self.body(", b"private_name", sample.numpy().tobytes()[:16]]
        for dynamic in (None, (({1: Dim.AUTO},),)):
            torch.export.save(export(module, (sample,), dynamic_shapes=dynamic), self.original)
            opt(self.original, self.saved, "--strip")
            for secret in secrets:
                self.assertIn(secret, self.original.read_bytes())
                self.assertNotIn(secret, self.saved.read_bytes())
            stripped = torch.export.load(self.saved).module()
            torch.testing.assert_close(stripped(sample), sample.sin())
            with self.assertRaises((AssertionError, RuntimeError)):
                stripped(torch.randn(2, 14))

    def test_integers_from_two_to_the_63(self) -> None:
        module, x = Function(lambda x: x * GOLDEN + x.shape[0] * GOLDEN % 1000), torch.arange(4)
        torch.export.save(export(module, (x,), dynamic_shapes=(({0: Dim("n")},),)), self.original)
        opt(self.original, self.saved, "-p", "lower,fold,fuse,decompose")
        opt(self.original, self.folder / "m.graft")
        opt(self.folder / "m.graft", self.folder / "m.pt2")
        y = torch.arange(7)
        torch.testing.assert_close(torch.export.load(self.saved).module()(y), module(y))
        torch.testing.assert_close(torch.export.load(self.folder / "m.pt2").module()(y), (module(y),))
        save_file({"input.0": x}, self.folder / "x")
        with self.assertRaisesRegex(AssertionError, "cannot be run.*aten.mul.Tensor"):
            graft("run", self.original, "--inputs", self.folder / "x")

    @slow
    def test_more_entries_than_sixteen_bits_count(self) -> None:
        extra = {str(number): "" for number in range(1 << 16)} | {"last": "here"}
        torch.export.save(export(Function(torch.sin), (torch.ones(1),)), self.original, extra_files=extra)
        opt(self.original, self.saved)
        self.assertEqual(unmappable(self.saved), [])
        self.assertEqual(torch._C.PyTorchFileReader(str(self.saved)).get_record("extra/last"), b"here")


if __name__ == "__main__":
    unittest.main()
