"""Runs graft's programs, and compares the archives that they write. GRAFT_BUILD names the folder that holds them."""

import json
import os
import re
import struct
import subprocess
import tempfile
import unittest
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load

ALIGNMENT = 64

#: Marks a test that `tools/dev pytorch --quick` leaves out.
slow = unittest.skipIf(os.environ.get("GRAFT_QUICK"), "SKIPPED: slow; `tools/dev pytorch` runs it")


def in_turn(items: list[Any], what: str) -> list[Any]:
    """All of them, or with `--quick` the quarter whose turn it is."""
    if not os.environ.get("GRAFT_QUICK"):
        return items
    quarter = int(os.environ.get("GRAFT_QUARTER", "0")) % 4
    print(f"\nSKIPPED: all {what} but those of GRAFT_QUARTER={quarter}; `tools/dev pytorch` takes all")
    return items[quarter::4]


class Function(torch.nn.Module):
    """A function as a module, for export."""

    def __init__(self, body: Callable[..., Any], **attributes: Any) -> None:
        super().__init__()
        self.body = body
        for name, value in attributes.items():
            setattr(self, name, value)

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        return self.body(*args, **kwargs)


def program(name: str) -> Path:
    return Path(os.environ["GRAFT_BUILD"], name)


def graft(*arguments: str | Path) -> Any:
    """Runs a command, which must succeed, and gives its report."""
    command = [str(part) for part in (program("graft"), *arguments, "--json")]
    finished = subprocess.run(command, capture_output=True, text=True, check=False)
    if finished.returncode != 0:
        raise AssertionError(f"{' '.join(command)} gave {finished.returncode}: {finished.stdout}{finished.stderr}")
    return json.loads(finished.stdout)


def opt(source: Path, target: Path, *options: str | Path) -> Any:
    return graft("opt", source, "-o", target, *options)


def run(model: Path, inputs: Path, *options: str) -> dict[str, torch.Tensor]:
    """What `graft run` saves, in the order of the keys."""
    with tempfile.TemporaryDirectory() as folder:
        outputs = Path(folder, "outputs.safetensors")
        graft("run", model, "--inputs", inputs, "-o", outputs, *options)
        return dict(sorted(load(outputs.read_bytes()).items()))


def op_names(path: Path) -> set[str]:
    """The targets of all nodes, in subgraphs too, without `torch.ops.`."""
    with zipfile.ZipFile(path) as archive:
        (name,) = (name for name in archive.namelist() if name.endswith("/models/model.json"))
        return set(re.findall(r'"target": ?"(?:torch\.ops\.)?([^"]+)"', archive.read(name).decode()))


def _comparable(archive: zipfile.ZipFile, name: str) -> bytes:
    data = archive.read(name)
    # As text, since Python's == cannot tell 1 from 1.0, or 0.0 from -0.0.
    return json.dumps(json.loads(data), sort_keys=True).encode() if name.endswith("/models/model.json") else data


def differences(original: Path, saved: Path) -> list[str]:
    """The entries that only one archive has, or that differ: the program as JSON, any other in its bytes."""
    with zipfile.ZipFile(original) as before, zipfile.ZipFile(saved) as after:
        old, new = set(before.namelist()), set(after.namelist())
        changed = {name for name in old & new if _comparable(before, name) != _comparable(after, name)}
        return sorted((old ^ new) | changed)


def unmappable(path: Path) -> list[str]:
    """The entries that are compressed or not aligned."""
    found = []
    with zipfile.ZipFile(path) as archive, path.open("rb") as file:
        for entry in archive.infolist():
            file.seek(entry.header_offset)
            header = file.read(30)
            start = entry.header_offset + len(header) + sum(struct.unpack("<HH", header[-4:]))
            if entry.compress_type != zipfile.ZIP_STORED or start % ALIGNMENT:
                found.append(entry.filename)
    return found
