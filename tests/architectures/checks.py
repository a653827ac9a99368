"""Takes one export through graft's commands, and what graft saves through PyTorch."""

import hashlib
import json
import math
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
from exports import Export
from tensors import TOLERANCES, largest_error, outputs_of, read, serialized

PASSES = "lower,fold,fuse"
SECONDS_PER_COMMAND = 300


@dataclass
class Outcome:
    """A figure is None if its step failed."""

    #: Before and after the passes.
    nodes: tuple[int, int] | None = None
    #: Against the eager outputs, for each run.
    errors: list[float] = field(default_factory=list)
    sqnr: float | None = None
    unchecked: set[str] = field(default_factory=set)
    #: The reason, by step.
    failures: dict[str, str] = field(default_factory=dict)

    @contextmanager
    def step(self, name: str) -> Iterator[None]:
        """Records what goes wrong within, so that the other steps still run."""
        try:
            yield
        except Exception as error:
            self.failures[name] = " ".join(f"{type(error).__name__}: {error}".split())[:500]


@dataclass(frozen=True)
class Graft:
    program: Path

    def __call__(self, *arguments: str | Path) -> Any:
        """The report of a command, which must succeed."""
        command = [self.program, *arguments, "--json"]
        done = subprocess.run(command, capture_output=True, text=True, check=False, timeout=SECONDS_PER_COMMAND)
        if done.returncode != 0:
            raise AssertionError(f"exit status {done.returncode}: {done.stderr or done.stdout}")
        return json.loads(done.stdout)

    def check(self, archive: Path) -> set[str]:
        """Gives the ops that are left unchecked."""
        return {note["op"] for note in self("check", archive)["unchecked"]}

    def error_of_run(self, archive: Path, call: Path) -> float:
        outputs = archive.with_suffix(".outputs.safetensors")
        self("run", archive, "--inputs", call, "-o", outputs, "--threads", "1")
        return largest_error(read(outputs, "output"), read(call, "output"))

    def sqnr(self, original: Path, optimized: Path, call: Path) -> float:
        """That of the worst output. Outputs, and nodes against their shadows, must be within the outputs' tolerance."""
        least = -20 * math.log10(max(TOLERANCES.get(output.dtype, 0) for output in read(call, "output")))
        report = self("compare", original, optimized, "--inputs", call, "--min-sqnr", str(least), "--threads", "1")
        for node in report["nodes"]:
            if node["own"] and not float(node["own"]["sqnr_db"]) >= least:
                raise AssertionError(f"{node['node']} is blamed, with {node['own']['sqnr_db']} dB")
        return min(float(output["sqnr_db"]) for output in report["outputs"])


def error_in_pytorch(archive: Path, call: Path) -> float:
    """Loading is slow, so the outputs are kept for as long as both files stay the same."""
    digest = hashlib.sha256(archive.read_bytes() + call.read_bytes()).hexdigest()
    remembered = archive.with_suffix(f".{digest[:16]}.safetensors")
    if not remembered.exists():
        outputs = outputs_of(torch.export.load(archive).module(), *read(call, "input"))
        remembered.write_bytes(serialized([], outputs))
    return largest_error(read(remembered, "output"), read(call, "output"))


def examine(graft: Graft, export: Export) -> Outcome:
    outcome = Outcome()
    original, optimized = export.archive, export.archive.with_suffix(".optimized.pt2")
    with outcome.step("check"):
        outcome.unchecked |= graft.check(original)
    with outcome.step("run"):
        outcome.errors.append(graft.error_of_run(original, export.call))
    with outcome.step("opt"):
        report = graft("opt", original, "-p", PASSES, "-o", optimized)
        outcome.nodes = report["nodes_before"], report["nodes_after"]
    if outcome.nodes is None:
        return outcome
    with outcome.step("check after opt"):
        outcome.unchecked |= graft.check(optimized)
    with outcome.step("run after opt"):
        outcome.errors.append(graft.error_of_run(optimized, export.call))
    with outcome.step("compare"):
        outcome.sqnr = graft.sqnr(original, optimized, export.call)
    with outcome.step("PyTorch"):
        outcome.errors.append(error_in_pytorch(optimized, export.call))
    return outcome
