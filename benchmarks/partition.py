"""Times graft's partitioner beside torch.fx's on the same graph. Usage: partition.py GRAFT_PARTITION_BENCHMARK"""

import functools
import signal
import subprocess
import sys
import time
from collections.abc import Mapping

import torch
from torch.fx.passes.infra.partitioner import CapabilityBasedPartitioner
from torch.fx.passes.operator_support import create_op_support

#: Nodes, towers, and whether FX takes part: its memory grows with the square of a tower's height.
CASES = [(40_000, 40, True), (4_000, 1, True), (40_000, 1, False), (400_000, 1, False)]
FX_SECONDS = 60


def is_supported(_: Mapping[str, torch.nn.Module], node: torch.fx.Node) -> bool:
    return bool(node.op == "call_function" and node.target != torch.ops.aten.silu.default)


def output_of(*command: str | int) -> str:
    return subprocess.run([str(part) for part in command], capture_output=True, text=True, check=True).stdout


def time_graft(program: str, nodes: int, towers: int) -> tuple[float, int]:
    milliseconds, regions = output_of(program, nodes, towers).split()
    return float(milliseconds), int(regions)


def give_up(*_: object) -> None:
    raise TimeoutError


def time_fx(program: str, nodes: int, towers: int) -> tuple[float, int | None]:
    """Without a number of regions if it was stopped."""
    graph = torch.fx.Graph()
    values = [graph.placeholder("x"), graph.placeholder("w")]
    for line in output_of(program, nodes, towers, "--list").splitlines():
        name, *operands = line.split()
        op = functools.reduce(getattr, name.split("."), torch.ops)
        values.append(graph.call_function(op, tuple(values[int(number)] for number in operands)))
    graph.output([value for value in values if not value.users])
    module = torch.fx.GraphModule({}, graph)
    signal.signal(signal.SIGALRM, give_up)
    signal.alarm(FX_SECONDS)
    start = time.perf_counter()
    try:
        support = create_op_support(is_supported)
        count = len(CapabilityBasedPartitioner(module, support, allows_single_node_partition=True).propose_partitions())
    except TimeoutError:
        count = None
    signal.alarm(0)
    return (time.perf_counter() - start) * 1000, count


def main(program: str) -> None:
    print(f"{'nodes':>8}{'towers':>8}{'graft, ms':>11}{'regions':>9}{'FX, ms':>11}{'regions':>9}{'FX / graft':>12}")
    for nodes, towers, with_fx in CASES:
        milliseconds, regions = time_graft(program, nodes, towers)
        print(f"{nodes:8}{towers:8}{milliseconds:11.2f}{regions:9}", end="", flush=True)
        if with_fx:
            fx_milliseconds, fx_regions = time_fx(program, nodes, towers)
            print(f"{fx_milliseconds:11.0f}{fx_regions or 'stopped':>9}{fx_milliseconds / milliseconds:12.0f}", end="")
            if fx_regions is not None and regions > fx_regions:
                sys.exit("FAIL: graft has more regions than FX")
        print()


if __name__ == "__main__":
    main(sys.argv[1])
