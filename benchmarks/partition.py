"""Times graft's partitioner beside torch.fx's on the same graph. Usage: partition.py GRAFT_PARTITION_BENCHMARK"""

import functools
import subprocess
import sys
import time
from collections.abc import Mapping

import torch
from torch.fx.passes.infra.partitioner import CapabilityBasedPartitioner
from torch.fx.passes.operator_support import create_op_support

NODES = 40_000


def is_supported(_: Mapping[str, torch.nn.Module], node: torch.fx.Node) -> bool:
    return bool(node.op == "call_function" and node.target != torch.ops.aten.silu.default)


def output_of(*command: str | int) -> str:
    return subprocess.run([str(part) for part in command], capture_output=True, text=True, check=True).stdout


def time_graft(program: str, nodes: int) -> tuple[float, int]:
    milliseconds, regions = output_of(program, nodes).split()
    return float(milliseconds), int(regions)


def time_fx(program: str, nodes: int) -> tuple[float, int]:
    graph = torch.fx.Graph()
    values = [graph.placeholder("x"), graph.placeholder("w")]
    for line in output_of(program, nodes, "--list").splitlines():
        name, *operands = line.split()
        op = functools.reduce(getattr, name.split("."), torch.ops)
        values.append(graph.call_function(op, tuple(values[int(number)] for number in operands)))
    graph.output(values[-1])
    module = torch.fx.GraphModule({}, graph)
    start = time.perf_counter()
    regions = CapabilityBasedPartitioner(
        module, create_op_support(is_supported), allows_single_node_partition=True
    ).propose_partitions()
    return (time.perf_counter() - start) * 1000, len(regions)


def main(program: str) -> None:
    small, large, peer = time_graft(program, NODES), time_graft(program, 10 * NODES), time_fx(program, NODES)
    print(f"{'':28}{'nodes':>8}{'regions':>9}{'ms':>12}")
    for name, nodes, (milliseconds, regions) in [
        ("graft", NODES, small),
        ("graft", 10 * NODES, large),
        ("CapabilityBasedPartitioner", NODES, peer),
    ]:
        print(f"{name:28}{nodes:8}{regions:9}{milliseconds:12.1f}")
    print(f"\nFX / graft: {peer[0] / small[0]:.0f}x. Ten times the nodes take {large[0] / small[0]:.1f} times as long.")
    if small[1] > peer[1]:
        sys.exit("FAIL: graft has more regions than FX")


if __name__ == "__main__":
    main(sys.argv[1])
