"""What graft writes for the corpus in GRAFT_SHARED loses nothing, has the types it should, and runs in PyTorch."""

import os
import re
import subprocess
import sys
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import torch
from archives import differences, in_turn, op_names, opt, program, slow, unmappable
from calls import torch_op
from corpus import CORPUS, input_files, originals, run_differences

PROCESSES = 2
FORMS = {
    "plain": [],
    "lowered": ["-p", "lower"],
    "folded": ["-p", "fold"],
    "fused": ["-p", "lower,fuse"],
    "decomposed": ["-p", "decompose"],
}
#: What `decompose` leaves besides Core ATen.
BESIDES_CORE = re.compile(
    r"quantized_decomposed\..*|aten\._assert_.*|_operator\..*|higher_order\.cond"
    r"|aten\._native_batch_norm_legit_functional\.default"
)


@unittest.skipUnless(os.environ.get("GRAFT_SHARED"), "SKIPPED: the corpus tests need GRAFT_SHARED")
class Corpus(unittest.TestCase):
    maxDiff = None
    originals: list[Path]
    folder: Path

    @classmethod
    def setUpClass(cls) -> None:
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.folder = Path(folder.name)
        cls.originals = originals()
        for original in cls.originals:
            for form, options in FORMS.items():
                opt(original, cls.saved(original, form), *options)

    @classmethod
    def saved(cls, original: Path, form: str) -> Path:
        return cls.folder / f"{original.parent.name}.{original.stem}.{form}.pt2"

    def assert_verified(self, archives: list[Path]) -> None:
        finished = subprocess.run([program("verify_archive"), *archives], capture_output=True, text=True, check=False)
        self.assertEqual((finished.stdout, finished.returncode), ("", 0), finished.stderr)

    def assert_pytorch_agrees(self, form: str) -> None:
        batches: list[list[Path]] = [[] for _ in range(PROCESSES)]
        # Dealt out by size, so that no process gets all the large ones.
        for index, original in enumerate(
            sorted(in_turn(self.originals, "models"), key=lambda path: -path.stat().st_size)
        ):
            for inputs in input_files(original):
                batches[index % PROCESSES] += [self.saved(original, form), inputs]

        def check(batch: list[Path]) -> subprocess.CompletedProcess[str]:
            command: list[str | Path] = [sys.executable, CORPUS / "check_pt2.py", *batch]
            return subprocess.run(command, capture_output=True, text=True, check=False)

        with ThreadPoolExecutor(PROCESSES) as pool:
            runs = list(pool.map(check, batches))
        verdicts = [line for done in runs for line in done.stdout.splitlines()]
        self.assertEqual([line for line in verdicts if not line.startswith("ok")], [])
        for done, batch in zip(runs, batches, strict=True):
            self.assertEqual((done.returncode, len(done.stdout.splitlines())), (0, len(batch) // 2), done.stderr)

    def assert_graft_agrees(self, form: str, backend: str) -> None:
        for original in in_turn(self.originals, "models"):
            with self.subTest(original.name, form=form):
                self.assertEqual(run_differences(self.saved(original, form), original, "--backend", backend), [])

    def test_load_and_save_is_lossless(self) -> None:
        for original in self.originals:
            with self.subTest(original.name):
                self.assertEqual(differences(original, self.saved(original, "plain")), [])
                self.assertEqual(unmappable(self.saved(original, "plain")), [])

    def test_recorded_types_are_the_inferred_ones(self) -> None:
        self.assert_verified(self.originals)

    def test_rewritten_types_are_the_inferred_ones(self) -> None:
        self.assert_verified([self.saved(original, form) for original in self.originals for form in FORMS])

    @slow
    def test_pytorch_runs_what_was_saved(self) -> None:
        self.assert_pytorch_agrees("plain")

    @slow
    def test_pytorch_runs_what_was_lowered(self) -> None:
        self.assert_pytorch_agrees("lowered")

    @slow
    def test_pytorch_runs_what_was_folded(self) -> None:
        self.assert_pytorch_agrees("folded")

    def test_pytorch_runs_what_was_fused(self) -> None:
        self.assert_pytorch_agrees("fused")

    def test_every_attention_and_rms_norm_is_fused(self) -> None:
        transformers = [
            path
            for path in self.originals
            if re.match(r"(big_)?llama|bert|gpt2|t5|vit", path.name) and path.parent.name == "models"
        ]
        self.assertGreaterEqual(len(transformers), 16)
        for original in transformers:
            with self.subTest(original.name):
                names = op_names(self.saved(original, "fused"))
                self.assertIn("aten.scaled_dot_product_attention.default", names)
                self.assertEqual([name for name in names if re.search("softmax|rsqrt|flash", name)], [])

    def test_pytorch_runs_what_was_decomposed(self) -> None:
        self.assert_pytorch_agrees("decomposed")

    def test_decompose_leaves_only_functional_core_aten(self) -> None:
        for original in self.originals:
            with self.subTest(original.name):
                names = [n for n in op_names(self.saved(original, "decomposed")) if not BESIDES_CORE.fullmatch(n)]
                ops = [torch_op(name) for name in names]
                self.assertEqual([op for op in ops if torch.Tag.core not in op.tags or op._schema.is_mutable], [])

    def test_the_built_in_back_end_runs_every_form(self) -> None:
        for form in FORMS:
            self.assert_graft_agrees(form, "builtin")

    @slow
    def test_the_libtorch_back_end_runs_the_originals(self) -> None:
        self.assert_graft_agrees("plain", "libtorch")

    @slow
    def test_all_passes_in_a_row_verify(self) -> None:
        for original in self.originals:
            for inputs in input_files(original):
                with self.subTest(inputs.name):
                    passes = ["-p", "decompose,lower,fuse,fold,decompose"]
                    self.assertTrue(opt(original, self.saved(original, "all"), *passes, "--verify", inputs)["verified"])


if __name__ == "__main__":
    unittest.main()
