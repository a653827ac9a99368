"""Times load, lower and save of a 10,000-node Llama in graft and in PyTorch.

graft's figure is the wall time of its whole process. PyTorch's leaves out start-up and imports. GRAFT_SHARED names the
folder that holds the model and the reference passes.
"""

import argparse
import os
import runpy
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import torch

MODEL = "corpus/models/big_llama_low.pt2"
REFERENCE = "reference/lowering_passes.py.txt"
# The reference passes whose jobs `lower` does.
PASSES = [
    "compose_bmm",
    "compose_chunk",
    "compose_getitem_slice",
    "replace_aten_reshape_alias_with_replace",
    "replace_aten_op_with_indices",
    "replace_transpose_mm_op_with_linear",
    "replace_native_layernorm_with_layernorm",
    "remove_ops",
    "replace_inplace_ops",
]
GRAFT_RUNS = 5


def time_graft(program: Path, model: Path, output: Path) -> list[float]:
    seconds = []
    for _ in range(GRAFT_RUNS):
        start = time.perf_counter()
        subprocess.run([program, "opt", model, "-p", "lower", "-o", output], check=True, stdout=subprocess.DEVNULL)
        seconds.append(time.perf_counter() - start)
    return seconds


def time_passes(module: torch.fx.GraphModule, reference: Path) -> float:
    """Returns the total time of the passes that finish, and prints which those are."""
    passes = runpy.run_path(str(reference))
    total = 0.0
    for name in PASSES:
        run_pass = passes[name]
        start = time.perf_counter()
        try:
            run_pass(module)
        except Exception as error:
            print(f"  not counted  {name} raises {type(error).__name__}: {error}")
        else:
            seconds = time.perf_counter() - start
            print(f"  {seconds:9.2f} s  {name}")
            total += seconds
    return total


def time_pytorch(model: Path, reference: Path, output: Path) -> float:
    start = time.perf_counter()
    program = torch.export.load(model)
    load = time.perf_counter() - start
    print(f"  {load:9.2f} s  torch.export.load")

    # The passes leave calls that torch.export cannot serialise. So they get a copy, and the original is saved.
    passes = time_passes(program.module(), reference)

    start = time.perf_counter()
    torch.export.save(program, output)
    save = time.perf_counter() - start
    print(f"  {save:9.2f} s  torch.export.save, of the graph as loaded")
    return load + passes + save


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("graft", type=Path, help="the graft program")
    graft = parser.parse_args().graft.resolve()
    if not os.environ.get("GRAFT_SHARED"):
        sys.exit(f"Set GRAFT_SHARED to the folder that holds {MODEL} and {REFERENCE}.")
    shared = Path(os.environ["GRAFT_SHARED"])

    with tempfile.TemporaryDirectory() as folder:
        # graft runs before and after PyTorch, so that a change in the machine's load hits both.
        graft_seconds = time_graft(graft, shared / MODEL, Path(folder, "graft.pt2"))
        print(f"{Path(MODEL).name} in PyTorch {torch.__version__}:")
        pytorch = time_pytorch(shared / MODEL, shared / REFERENCE, Path(folder, "pytorch.pt2"))
        graft_seconds += time_graft(graft, shared / MODEL, Path(folder, "graft.pt2"))

    median = statistics.median(graft_seconds)
    print(f"\nPyTorch          {pytorch:7.3f} s")
    print(f"graft            {median:7.3f} s (median of {len(graft_seconds)} runs)")
    print(f"PyTorch / graft  {pytorch / median:7.0f}x")


if __name__ == "__main__":
    main()
