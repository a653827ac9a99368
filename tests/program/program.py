"""Runs the graft program that GRAFT_PROGRAM names, under caps on its memory and its time."""

import json
import os
import resource
import subprocess
import tempfile
import unittest
import zipfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import IO, Any

DATA = Path(__file__).resolve().parents[1] / "data"
PROGRAM_ENTRY = "models/model.json"
CPU_SECONDS = 60
#: AddressSanitizer reserves terabytes, so it has to keep the cap itself, and then ends the process.
SANITIZED = os.environ.get("GRAFT_SANITIZED") == "1"


def entries_of(path: Path) -> dict[str, bytes]:
    """Named from the top folder."""
    with zipfile.ZipFile(path) as archive:
        return {name.partition("/")[2]: archive.read(name) for name in archive.namelist()}


def contents_of(path: Path) -> dict[str, Any]:
    """The entries, with those of JSON parsed."""
    return {name: json.loads(data) if name.endswith(".json") else data for name, data in entries_of(path).items()}


def safetensors(header: bytes | Mapping[str, Any], data: bytes = b"") -> bytes:
    text = header if isinstance(header, bytes) else json.dumps(header).encode()
    return len(text).to_bytes(8, "little") + text + data


class ProgramTest(unittest.TestCase):
    """Each test has a folder of its own, in which the program runs."""

    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def write(self, name: str, content: str | bytes) -> Path:
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def zip(self, entries: Mapping[str, bytes], top: str = "m/", method: int = zipfile.ZIP_DEFLATED) -> Path:
        with zipfile.ZipFile(self.folder / "in.pt2", "w", method) as archive:
            for name, content in entries.items():
                archive.writestr(top + name, content)
        return self.folder / "in.pt2"

    def graft(
        self,
        *arguments: str | Path,
        megabytes: int = 512,
        prepare: Callable[[], None] = lambda: None,
        stdin: IO[bytes] | None = None,
    ) -> subprocess.CompletedProcess[str]:
        """`prepare` runs in the new process."""

        def cap() -> None:
            resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            if not SANITIZED:
                resource.setrlimit(resource.RLIMIT_DATA, (megabytes << 20, megabytes << 20))
            prepare()

        return subprocess.run(
            [Path(os.environ["GRAFT_PROGRAM"]).resolve(), *arguments],
            cwd=self.folder,
            env=os.environ | {"ASAN_OPTIONS": f"hard_rss_limit_mb={2 * megabytes}"},
            preexec_fn=cap,
            stdin=stdin,
            capture_output=True,
            encoding="utf-8",
            timeout=5 * CPU_SECONDS,
        )

    def output_of(self, *arguments: str | Path) -> str:
        done = self.graft(*arguments)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout

    def assert_refused(self, done: subprocess.CompletedProcess[str], reason: str) -> None:
        self.assertEqual(done.returncode, 2, done.stderr[:2000])
        self.assertIn(reason, done.stderr[:2000])
