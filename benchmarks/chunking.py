"""Runs graphs in PyTorch before and after `graft chunk`, and times the planning. Usage: chunking.py GRAFT

GRAFT_SHARED names the folder that holds the corpus.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import torch

RUN_BUDGET = "256MB"
RUN_CASES = ["linear_ce", "attention"]
ROUNDS = 3
PLAN_BUDGETS = {
    "linear_ce": "135MB",
    "linear_ce_bf16": "760MB",
    "linear_ce_softcap": "140MB",
    "two_heads": "180MB",
    "matmul_softmax": "64MB",
    "attention": "128MB",
    "wide_mlp": "170MB",
    "llama_lm": "800MB",
}


def resident_bytes(field: str) -> int:
    status = Path("/proc/self/status").read_text(encoding="utf-8")
    return 1024 * int(status.split(f"{field}:")[1].split()[0])


def measure(path: str) -> None:
    """Prints the growth of resident memory in one call, its time, and the norm of each output."""
    exported = torch.export.load(path)
    module = exported.module()
    torch.manual_seed(0)
    examples = [node.meta["val"] for node in exported.graph.find_nodes(op="placeholder")]
    inputs = [torch.randn(x.shape) / 4 if x.is_floating_point() else torch.randint(1000, x.shape) for x in examples]
    # Resets the peak.
    Path("/proc/self/clear_refs").write_text("5", encoding="utf-8")
    before = resident_bytes("VmRSS")
    start = time.perf_counter()
    with torch.no_grad():
        outputs = module(*inputs)
    seconds = time.perf_counter() - start
    print(json.dumps([resident_bytes("VmHWM") - before, seconds, [float(x.double().norm()) for x in outputs]]))


def in_new_process(path: Path) -> tuple[int, float, list[float]]:
    environment = {**os.environ, "MALLOC_MMAP_THRESHOLD_": "65536"}
    command = [sys.executable, __file__, "--measure", str(path)]
    growth, seconds, norms = json.loads(subprocess.check_output(command, env=environment))
    return growth, seconds, norms


def main(graft: str) -> None:
    cases = Path(os.environ["GRAFT_SHARED"], "corpus", "chunking")
    with tempfile.TemporaryDirectory() as folder:
        chunked = Path(folder, "chunked.pt2")

        def chunk(name: str, budget: str) -> tuple[float, int, int, int]:
            """The time of the whole process, the peaks before and after, and the most pieces."""
            command = [graft, "chunk", str(cases / f"large_{name}.pt2"), "--budget", budget, "-o", str(chunked)]
            start = time.perf_counter()
            report = json.loads(subprocess.check_output([*command, "--json"]))
            pieces = max(region["pieces"] for region in report["regions"])
            return time.perf_counter() - start, report["peak_before"], report["peak_after"], pieces

        print(f"{'case':20}{'budget':>8}{'before, MB':>12}{'after, MB':>11}{'pieces':>8}{'process, s':>12}")
        for name, budget in PLAN_BUDGETS.items():
            seconds, before, after, pieces = sorted(chunk(name, budget) for _ in range(5))[2]
            print(f"{name:20}{budget:>8}{before / 1e6:12.1f}{after / 1e6:11.1f}{pieces:8}{seconds:12.3f}", flush=True)

        print(f"\n{'case':20}{'growth, MB':>12}{'chunked':>9}{'ratio':>7}{'seconds':>10}{'chunked':>9}{'ratio':>7}")
        for name in RUN_CASES:
            chunk(name, RUN_BUDGET)
            rounds = [(in_new_process(cases / f"large_{name}.pt2"), in_new_process(chunked)) for _ in range(ROUNDS)]
            torch.testing.assert_close(rounds[0][1][2], rounds[0][0][2], rtol=1e-4, atol=0)
            growths = [statistics.median(both[side][0] for both in rounds) / 1e6 for side in (0, 1)]
            times = [statistics.median(both[side][1] for both in rounds) for side in (0, 1)]
            print(f"{name:20}{growths[0]:12.0f}{growths[1]:9.0f}{growths[0] / growths[1]:7.1f}", end="")
            print(f"{times[0]:10.2f}{times[1]:9.2f}{times[1] / times[0]:7.2f}", flush=True)


if __name__ == "__main__":
    measure(sys.argv[2]) if sys.argv[1] == "--measure" else main(sys.argv[1])
