"""Measures the resident memory that loading, lowering and saving takes when the weights are large."""

import io
import json
import os
import tempfile
import zipfile
from pathlib import Path
from typing import Any

import torch
from processes import usage_of
from results import Results, Setup, table

LAYERS = 20
MEBIBYTE = bytes(1 << 20)


class FileWithHoles(io.FileIO):
    def write(self, data: Any) -> int:
        if data != MEBIBYTE:
            return super().write(data)
        self.seek(len(data), os.SEEK_CUR)
        return len(data)


def write_archive(path: Path, mebibytes: int) -> None:
    """A stack of small linear layers, each of whose weights lies at the end of a large storage of zeros."""
    model = torch.nn.Sequential(*(torch.nn.Linear(4, 4, bias=False) for _ in range(LAYERS)))
    small = io.BytesIO()
    torch.export.save(torch.export.export(model, (torch.ones(4, 4),)).run_decompositions(), small)
    with zipfile.ZipFile(small) as source:
        entries = {name: source.read(name) for name in source.namelist()}
    config_name = next(name for name in entries if name.endswith("model_weights_config.json"))
    config = json.loads(entries[config_name])
    padding = mebibytes // LAYERS
    for weight in config["config"].values():
        weight["tensor_meta"]["storage_offset"] = {"as_int": padding * len(MEBIBYTE) // 4}
    entries[config_name] = json.dumps(config).encode()
    storages = {weight["path_name"] for weight in config["config"].values()}
    with FileWithHoles(path, "w+") as file, zipfile.ZipFile(file, "w") as target:
        for name, data in entries.items():
            with target.open(name, "w") as entry:
                entry.writelines([MEBIBYTE] * (padding if Path(name).name in storages else 0) + [data])


def measure(setup: Setup) -> Results:
    mebibytes = 100 if setup.quick else 5 * 1024
    with tempfile.TemporaryDirectory() as folder:
        original, lowered = Path(folder, "original.pt2"), Path(folder, "lowered.pt2")
        write_archive(original, mebibytes)
        usage = usage_of(setup.graft, "opt", original, "-p", "lower", "-o", lowered)
        if lowered.stat().st_size < mebibytes * len(MEBIBYTE):
            raise SystemExit("FAIL: the saved archive lacks some of the weights")
    heads = ["Weights, MiB", "Peak resident memory, MB", "CPU seconds"]
    rows = [[mebibytes, usage.peak_megabytes, usage.cpu_seconds]]
    return Results({"archive": table(heads, rows, text_columns=0)}, {"archive": usage.peak_megabytes})
