"""Times every pass on the graphs of shapes/ at two sizes, to find those whose time grows faster than the graph."""

import json
import math
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from processes import output_of
from results import Results, Setup, rounded, table

GROWTH = 4
#: Caches alone take a linear step well above 1.
SUPERLINEAR = 1.5
#: A time below this says nothing about growth.
LEAST_SECONDS = 0.02
STOPPED, FAILED = math.inf, math.nan

#: The arguments of the graft program. Of `opt` only the last pass is timed, and of the others the whole process.
COMMANDS = {
    "fold": ["opt", "-p", "fold", "--fold-limit", "1GB"],
    "fuse": ["opt", "-p", "fold,fuse", "--fold-limit", "1GB"],
    "decompose": ["opt", "-p", "decompose"],
    "graft check": ["check"],
    "graft partition": ["partition", "--target", "edge"],
    "graft chunk": ["chunk", "--pieces", "2", "-o", "chunked.pt2"],
    "graft chunk --budget": ["chunk", "--budget", "2MB", "--most-pieces", "8", "-o", "chunked.pt2"],
}
#: It runs the model against itself, and so is timed only on the shapes that are listed with the dtype of their input.
COMPARE = "graft compare"
COMPARED_SHAPES = {"tables": "I64", "residual_layers": "F32"}
INPUTS = "x.safetensors"


@dataclass(frozen=True)
class Growth:
    step: str
    #: Seconds at the two sizes, or STOPPED or FAILED.
    small: float
    large: float
    #: The seconds after which the last run was to be stopped.
    limit: int

    @property
    def finished(self) -> bool:
        return math.isfinite(self.small + self.large)

    @property
    def exponent(self) -> float:
        return math.log(self.large / self.small, GROWTH)

    @property
    def is_bad(self) -> bool:
        return not self.finished or (self.large >= LEAST_SECONDS and self.exponent > SUPERLINEAR)

    def cells(self) -> list[str]:
        def seconds(figure: float) -> str:
            return "failed" if math.isnan(figure) else f"over {self.limit}" if figure == STOPPED else rounded(figure)

        exponent = f"{self.exponent:.2f}" if self.finished else ""
        if self.large == STOPPED and math.isfinite(self.small):
            exponent = f"over {math.log(self.limit / self.small, GROWTH):.2f}"
        return [f"`{self.step}`", seconds(self.small), seconds(self.large), exponent]


def save_four_zeros(dtype: str, path: Path) -> None:
    size = 4 * int(dtype[1:]) // 8
    header = json.dumps({"input.0": {"dtype": dtype, "shape": [4], "data_offsets": [0, size]}}).encode()
    path.write_bytes(len(header).to_bytes(8, "little") + header + bytes(size))


def time_command(graft: Path, model: Path, step: str, limit: int) -> float:
    command, *options = ["compare", model.name, "--inputs", INPUTS] if step == COMPARE else COMMANDS[step]
    words = [str(graft), command, model.name, *options, "--json"]
    start = time.perf_counter()
    try:
        done = subprocess.run(words, cwd=model.parent, capture_output=True, text=True, timeout=limit)
    except subprocess.TimeoutExpired:
        return STOPPED
    seconds = time.perf_counter() - start
    # Status 1 is an answer of no, except from `opt`.
    if done.returncode not in ((0,) if command == "opt" else (0, 1)):
        print(f"{step} ends with status {done.returncode}: {done.stderr.strip()}")
        return FAILED
    return float(json.loads(done.stdout)["passes"][-1]["seconds"]) if command == "opt" else seconds


def growths(setup: Setup, shape: str, size: int, limit: int) -> list[Growth]:
    program = setup.build / "graft_shapes_benchmark"

    def time_library(count: int, seconds: int, *only: str) -> dict[str, float]:
        lines = map(str.split, output_of(program, "time", shape, count, seconds, *only).splitlines())
        return {step: {"stopped": STOPPED, "failed": FAILED}.get(word) or float(word) for step, word in lines}

    with tempfile.TemporaryDirectory() as folder:
        models = {count: Path(folder, f"{count}.pt2") for count in (size // GROWTH, size)}
        for count, model in models.items():
            output_of(program, "save", shape, count, model)
        commands = list(COMMANDS)
        if shape in COMPARED_SHAPES:
            save_four_zeros(COMPARED_SHAPES[shape], Path(folder, INPUTS))
            commands.append(COMPARE)

        def time_step(step: str, count: int, seconds: int) -> float:
            if step in commands:
                return time_command(setup.graft, models[count], step, seconds)
            return time_library(count, seconds, step)[step]

        def time_both(step: str) -> Growth:
            small = time_step(step, size // GROWTH, limit)
            if not math.isfinite(small):
                return Growth(step, small, small, limit)
            # A step that is slow but linear gets the time to show it.
            longer = max(limit, math.ceil(small * GROWTH**SUPERLINEAR))
            return Growth(step, small, time_step(step, size, longer), longer)

        def confirmed(first: Growth) -> Growth:
            """Noise must strike twice to make a step look superlinear."""
            if not (first.finished and first.is_bad):
                return first
            second = time_both(first.step)
            return Growth(first.step, min(first.small, second.small), min(first.large, second.large), second.limit)

        smalls, larges = time_library(size // GROWTH, limit), time_library(size, limit)
        found = [*(Growth(step, smalls[step], larges[step], limit) for step in smalls), *map(time_both, commands)]
        return [confirmed(growth) for growth in found]


def measure(setup: Setup) -> Results:
    limit = 5 if setup.quick else 60
    rows, bad_steps = [], set()
    for shape, full_size in map(str.split, output_of(setup.build / "graft_shapes_benchmark").splitlines()):
        size = max(int(full_size) // 10, 4000) if setup.quick else int(full_size)
        found = growths(setup, shape, size, limit)
        print(
            f"{shape}, {size:,}",
            table(["Step", "n/4, s", "n, s", "Exponent"], [g.cells() for g in found]),
            sep="\n",
            flush=True,
        )
        bad = [growth for growth in found if growth.is_bad]
        bad_steps |= {growth.step for growth in bad}
        for growth in bad or [max(found, key=lambda growth: growth.large)]:
            rows.append([f"`{shape}`, {size:,}", *growth.cells()])
    heads = ["Shape, n", "Step", "n/4, s", "n, s", "Exponent"]
    return Results({"shapes": table(heads, rows, text_columns=2)}, {"superlinear": len(bad_steps)})
