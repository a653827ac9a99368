"""The six rules of the rewriting benchmark as one hand-written torch.fx pass.

Graphs come and go as the text of rewrite/plain_graph.hpp. Like the MLIR peers, the pass infers nothing.
"""

import ast
import functools
import operator
import time
from typing import Any

import torch
from torch.fx import Graph, Node

aten = torch.ops.aten


def parse(text: str) -> Graph:
    graph = Graph()
    values: dict[str, Node] = {}
    *lines, last = text.splitlines()
    for line in lines:
        results, call = (side.split() for side in line.split(" = "))
        names, shapes = zip(*(result.split("[") for result in results), strict=True)
        if call == ["input"]:
            node = graph.placeholder(f"x{len(values)}")
        else:
            arguments = tuple(values[word] if word in values else ast.literal_eval(word) for word in call[1:])
            node = graph.call_function(functools.reduce(getattr, call[0].split("."), torch.ops), arguments)
        node.meta["shapes"] = [f"[{shape}" for shape in shapes]
        # Only the first of several results is ever used.
        values[names[0]] = node if len(names) == 1 else graph.call_function(operator.getitem, (node, 0))
    graph.output([values[name] for name in last.split()[1:]])
    return graph


def to_text(graph: Graph) -> str:
    numbers: dict[Node, int] = {}

    def word(argument: Any) -> str:
        if isinstance(argument, Node):
            return f"%{numbers[argument]}"
        if isinstance(argument, float):
            return f"{argument:.16e}"
        return f'"{argument}"' if isinstance(argument, str) else str(argument).replace(" ", "")

    lines, count = [], 0
    for node in graph.nodes:
        if node.op == "output":
            lines.append(" ".join(["return", *map(word, node.args[0])]))
        elif node.target is operator.getitem:
            numbers[node] = numbers[node.args[0]] + node.args[1]
        else:
            numbers[node] = count
            results = [f"%{count + i}{shape}" for i, shape in enumerate(node.meta["shapes"])]
            call = ["input"] if node.op == "placeholder" else [str(node.target), *map(word, node.args)]
            lines.append(" ".join([*results, "=", *call]))
            count += len(results)
    return "\n".join([*lines, ""])


def rewrite(graph: Graph) -> None:
    """Changes nodes in place, which is the quickest way in FX."""
    addmm, mm, t, linear = aten.addmm.default, aten.mm.default, aten.t.default, aten.linear.default
    view, unsafe_view, reshape = aten.view.default, aten._unsafe_view.default, aten.reshape.default
    clone, native_layer_norm, layer_norm = aten.clone.default, aten.native_layer_norm.default, aten.layer_norm.default

    def absorb(node: Node, inner: Node, target: Any, *arguments: Any) -> None:
        node.target, node.args = target, arguments
        if not inner.users:
            graph.erase_node(inner)

    for node in graph.nodes:
        target, args = node.target, node.args
        if target is view and args[0].target is view:
            absorb(node, args[0], view, args[0].args[0], args[1])
        elif target is addmm and args[2].target is t and args[3:] == (1, 1):
            absorb(node, args[2], linear, args[1], args[2].args[0], args[0])
        elif target is mm and args[1].target is t:
            absorb(node, args[1], linear, args[0], args[1].args[0], None)
        elif target is unsafe_view:
            node.target = reshape
        elif target is clone and args[1] is None:
            node.replace_all_uses_with(args[0])
            graph.erase_node(node)
        elif target is native_layer_norm and all(user.args[1] == 0 for user in node.users):
            for user in list(node.users):
                user.replace_all_uses_with(node)
                graph.erase_node(user)
            node.target, node.args = layer_norm, (*args, True)
            del node.meta["shapes"][1:]


def nanoseconds_per_node(before: str, after: str) -> float:
    """Of one round, which must turn the one graph into the other. A `getitem` does not count as a node."""
    graph = parse(before)
    nodes = sum(node.op == "call_function" and node.target is not operator.getitem for node in graph.nodes)
    start = time.thread_time_ns()
    rewrite(graph)
    nanoseconds = time.thread_time_ns() - start
    if to_text(graph) != after:
        raise SystemExit("FAIL: torch.fx and graft end with different graphs")
    return float(nanoseconds / nodes)
