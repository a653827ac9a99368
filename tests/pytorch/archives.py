"""Runs graft's programs, and compares the archives that they write. GRAFT_BUILD names the folder that holds them."""

import json
import os
import struct
import subprocess
import zipfile
from pathlib import Path
from typing import Any

ALIGNMENT = 64


def program(name: str) -> Path:
    return Path(os.environ["GRAFT_BUILD"], name)


def opt(source: Path, target: Path, *options: str) -> Any:
    """Runs `graft opt`, which must succeed, and gives its report."""
    command = [str(program("graft")), "opt", str(source), "-o", str(target), "--json", *options]
    finished = subprocess.run(command, capture_output=True, text=True, check=False)
    if finished.returncode != 0:
        raise AssertionError(f"{' '.join(command)} gave {finished.returncode}: {finished.stdout}{finished.stderr}")
    return json.loads(finished.stdout)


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
