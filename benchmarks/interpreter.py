"""Times the built-in interpreter beside PyTorch eager, on a full-width ResNet-18 and a GPT-2 small.

Both get the same weights, inputs and number of threads, and take turns. graft's time is that of the one call which
`graft run` makes, in a new process and with its weights newly mapped; PyTorch's is that of a warm module.
"""

import argparse
import json
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import torch
from models import gpt2_small, resnet18
from safetensors.torch import load_file, save_file

ROUNDS = 7
TOLERANCE = 1e-4


def time_graft(program: Path, folder: Path, threads: int) -> float:
    files = [folder / "model.pt2", "--inputs", folder / "x.safetensors", "-o", folder / "y.safetensors"]
    command = [str(part) for part in (program, "run", *files, "--threads", threads, "--json")]
    return float(json.loads(subprocess.run(command, check=True, capture_output=True).stdout)["seconds"])


def time_pytorch(model: torch.nn.Module, example: torch.Tensor) -> float:
    model(example)
    start = time.perf_counter()
    model(example)
    seconds = time.perf_counter() - start
    time.sleep(0.3)  # OpenMP's threads spin for a while, and would take cores from graft.
    return seconds


def measure(program: Path, name: str, model: torch.nn.Module, example: torch.Tensor, threads: int) -> None:
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        torch.export.save(torch.export.export(model, (example,)), folder / "model.pt2")
        save_file({"input.0": example}, folder / "x.safetensors")
        rounds = [(time_graft(program, folder, threads), time_pytorch(model, example)) for _ in range(ROUNDS)]
        output = load_file(folder / "y.safetensors")["output.0"]
        torch.testing.assert_close(output, model(example), rtol=TOLERANCE, atol=TOLERANCE)
    graft, pytorch = (statistics.median(times) for times in zip(*rounds, strict=True))
    print(f"{name:<32}{1000 * graft:>10.1f}{1000 * pytorch:>12.1f}{graft / pytorch:>17.2f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("graft", type=Path, help="the graft program")
    parser.add_argument("--threads", type=int, default=torch.get_num_threads())
    arguments = parser.parse_args()
    torch.set_num_threads(arguments.threads)
    torch.manual_seed(0)
    print(f"PyTorch {torch.__version__}, {arguments.threads} threads, median of {ROUNDS}")
    print(f"{'':<32}{'graft, ms':>10}{'PyTorch, ms':>12}{'graft / PyTorch':>17}")
    with torch.no_grad():
        for batch in (1, 8):
            images = torch.randn(batch, 3, 224, 224)
            measure(arguments.graft.resolve(), f"ResNet-18, batch {batch}", resnet18(), images, arguments.threads)
        for length in (128, 512):
            tokens = torch.randint(50257, (1, length))
            measure(arguments.graft.resolve(), f"GPT-2 small, {length} tokens", gpt2_small(), tokens, arguments.threads)


if __name__ == "__main__":
    main()
