"""What graft writes for the corpus in GRAFT_SHARED loses nothing, has the types it should, and runs in PyTorch."""

import os
import subprocess
import sys
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from archives import differences, opt, program, unmappable

CORPUS = Path(os.environ.get("GRAFT_SHARED", ""), "corpus")
PROCESSES = 2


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
        cls.originals = []
        for part in ("models", "traps", "chunking"):
            found = sorted((CORPUS / part).glob("*.pt2"))
            if not found:
                raise FileNotFoundError(f"{CORPUS / part} holds no archives")
            cls.originals += found
        for original in cls.originals:
            opt(original, cls.saved(original, "plain"))
            opt(original, cls.saved(original, "lowered"), "-p", "lower")

    @classmethod
    def saved(cls, original: Path, form: str) -> Path:
        return cls.folder / f"{original.parent.name}.{original.stem}.{form}.pt2"

    def assert_verified(self, archives: list[Path]) -> None:
        finished = subprocess.run([program("verify_archive"), *archives], capture_output=True, text=True, check=False)
        self.assertEqual((finished.stdout, finished.returncode), ("", 0), finished.stderr)

    def assert_pytorch_agrees(self, form: str) -> None:
        batches: list[list[Path]] = [[] for _ in range(PROCESSES)]
        runnable = [original for original in self.originals if original.parent.name != "chunking"]
        # Dealt out by size, so that no process gets all the large ones.
        for index, original in enumerate(sorted(runnable, key=lambda path: -path.stat().st_size)):
            alternative = original.with_suffix(".alt.io.safetensors")
            for inputs in [original.with_suffix(".io.safetensors"), *([alternative] if alternative.exists() else [])]:
                batches[index % PROCESSES] += [self.saved(original, form), inputs]

        def check(batch: list[Path]) -> subprocess.CompletedProcess[str]:
            command: list[str | Path] = [sys.executable, CORPUS / "check_pt2.py", *batch]
            return subprocess.run(command, capture_output=True, text=True, check=False)

        with ThreadPoolExecutor(PROCESSES) as pool:
            runs = list(pool.map(check, batches))
        verdicts = [line for run in runs for line in run.stdout.splitlines()]
        self.assertEqual([line for line in verdicts if not line.startswith("ok")], [])
        for run, batch in zip(runs, batches, strict=True):
            self.assertEqual((run.returncode, len(run.stdout.splitlines())), (0, len(batch) // 2), run.stderr)

    def test_load_and_save_is_lossless(self) -> None:
        for original in self.originals:
            with self.subTest(original.name):
                self.assertEqual(differences(original, self.saved(original, "plain")), [])
                self.assertEqual(unmappable(self.saved(original, "plain")), [])

    def test_recorded_types_are_the_inferred_ones(self) -> None:
        self.assert_verified(self.originals)

    def test_lowered_types_are_the_inferred_ones(self) -> None:
        self.assert_verified([self.saved(original, "lowered") for original in self.originals])

    def test_pytorch_runs_what_was_saved(self) -> None:
        self.assert_pytorch_agrees("plain")

    def test_pytorch_runs_what_was_lowered(self) -> None:
        self.assert_pytorch_agrees("lowered")


if __name__ == "__main__":
    unittest.main()
