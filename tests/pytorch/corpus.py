"""The archives in GRAFT_SHARED, and the comparison of graft's own runs with their stored outputs."""

import functools
import os
import runpy
from pathlib import Path
from typing import Any

import torch
from archives import run
from safetensors.torch import load_file

SHARED = Path(os.environ.get("GRAFT_SHARED", ""))
CORPUS = SHARED / "corpus"


def originals() -> list[Path]:
    archives = []
    for part in ("models", "traps", "chunking"):
        found = sorted((CORPUS / part).glob("*.pt2"))
        if not found:
            raise FileNotFoundError(f"{CORPUS / part} holds no archives")
        archives += found
    return archives


def input_files(original: Path) -> list[Path]:
    return sorted(original.parent.glob(f"{original.stem}.*io.safetensors"))


@functools.cache
def judge() -> dict[str, Any]:
    """The functions of check_pt2.py."""
    return runpy.run_path(str(CORPUS / "check_pt2.py"))


def run_differences(saved: Path, original: Path, *options: str) -> list[str]:
    """By the judge's own comparison. One process makes one call, so there are no outputs of a second."""
    complaints = []
    for inputs in input_files(original):
        got = run(saved, inputs, *options)

        def call(*args: torch.Tensor, got: dict[str, torch.Tensor] = got) -> list[torch.Tensor]:
            for index, arg in enumerate(args):
                arg.copy_(got.get(f"after.input.{index}", arg))
            return [got[f"output.{i}"] for i in range(sum(key.startswith("output.") for key in got))]

        wanted = {key: tensor for key, tensor in load_file(inputs).items() if not key.startswith("again.")}
        complaints += [f"{inputs.name}: {complaint}" for complaint in judge()["compare"](call, wanted)[1]]
    return complaints
