"""What `graft print` writes is read back, and what a person types runs in PyTorch."""

import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

import corpus
import torch
from archives import graft, program


def without_comments(text):
    return re.sub(r"\)  # (by|in|at) .*", ")", text)


class Text(unittest.TestCase):
    maxDiff = None

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    @unittest.skipUnless(os.environ.get("GRAFT_SHARED"), "SKIPPED: GRAFT_SHARED is not set")
    def test_every_graph_of_the_corpus_reads_back(self):
        for path in corpus.originals():
            with self.subTest(path.name):
                printed = graft("print", path)["text"]
                (self.folder / "model.graft").write_text(printed)
                self.assertEqual(graft("print", self.folder / "model.graft")["text"], without_comments(printed))

    def test_a_typed_graph_runs_at_other_sizes(self):
        (self.folder / "typed.graft").write_text("""
            input %x: f32[rows, 4]
            input %0: f32[3, 4]
            %t = aten.t(%0)
            %product = aten.mm(%x, %t)
            %left, %right = aten.split.Tensor(%product, 2, dim=1)
            %for = aten.add.Tensor(%left, %right, alpha=2)
            return %for, %right
        """)
        graft("opt", self.folder / "typed.graft", "-p", "lower", "-o", self.folder / "typed.pt2")
        module = torch.export.load(self.folder / "typed.pt2").module()
        for rows in (1, 2, 7):
            x, w = torch.randn(rows, 4), torch.randn(3, 4)
            left, right = (x @ w.T).split(2, 1)
            torch.testing.assert_close(module(x, w), (left + 2 * right, right))

    def test_a_size_that_pytorch_cannot_solve_for(self):
        text = "input %x: f32[a*b, 4] input %y: f32[a, b] %z = aten.view(%x, [-1]) return %z, %y"
        subprocess.run(
            [program("graft"), "opt", "-", "-o", self.folder / "piped.pt2"], input=text, text=True, check=True
        )
        x, y = torch.randn(6, 4), torch.randn(2, 3)
        torch.testing.assert_close(torch.export.load(self.folder / "piped.pt2").module()(x, y), (x.view(-1), y))


if __name__ == "__main__":
    unittest.main()
