"""Hands a graph to another compiler in stages, so that the compiler cannot undo what has been done for a budget.

A compiler may merge recomputed nodes with their originals, and run all pieces at once. So a stage holds only as many
nodes as fit the budget even if nothing that they make or read is freed before it ends.
"""

import operator
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch._guards import TracingContext
from torch.fx import Graph, GraphModule, Node
from torch.multiprocessing.reductions import StorageWeakRef

from graft._budget import traced_size
from graft._fx import leaves_of
from graft._split import calls_of, needed_by, part_of, symbols_of


def buffers_of(node: Node) -> dict[StorageWeakRef, int]:
    examples = (leaf for leaf in leaves_of(node.meta.get("val")) if isinstance(leaf, torch.Tensor))
    storages = (example.untyped_storage() for example in examples)
    return {StorageWeakRef(storage): traced_size(storage.nbytes()) for storage in storages}


def is_random(node: Node) -> bool:
    """Another compiler would draw other numbers for a seed."""
    source = node if node.target is not operator.getitem else node.args[0]
    is_attention = "attention" in str(source.target)
    return torch.Tag.nondeterministic_seeded in getattr(source.target, "tags", ()) and not is_attention


def stages_of(graph: Graph, room: int) -> Iterator[list[Node]]:
    """`room` is for the buffers that the graph makes, with those of its inputs that are freed after their last use."""
    calls = calls_of(graph)
    last_use = {buffer: -1 for node in graph.find_nodes(op="placeholder") for buffer in buffers_of(node)}
    live = {buffer: size for node in graph.find_nodes(op="placeholder") for buffer, size in buffers_of(node).items()}
    for place, node in enumerate([*calls, graph.output_node()]):
        last_use |= {buffer: place for used in (node, *node.all_input_nodes) for buffer in buffers_of(used)}
    kept = {
        b for node in graph.find_nodes(op="placeholder") if node.name.startswith("primals_") for b in buffers_of(node)
    }
    stage: list[Node] = []
    total = sum(live.values())
    for place, node in enumerate(calls):
        made = {buffer: size for buffer, size in buffers_of(node).items() if buffer not in live}
        if stage and ((made and total + sum(made.values()) > room) or is_random(node) != is_random(stage[-1])):
            yield stage
            stage = []
            live = {buffer: size for buffer, size in live.items() if last_use[buffer] >= place or buffer in kept}
            total = sum(live.values())
        stage.append(node)
        live |= made
        total += sum(made.values())
    yield stage


def in_stages(module: GraphModule, room: int, compile_stage: Callable[..., Callable[..., Any]]) -> GraphModule:
    """A module that calls the compiled stages. Random ops, and stages with nothing to fuse, stay as they are."""
    graph, sizes = module.graph, symbols_of(module.graph)
    compiled: dict[Any, Callable[..., Any]] = {}
    for stage in list(stages_of(graph, room)):
        inside = set(stage)
        computing = [node for node in stage if not getattr(node.target, "is_view", True)]
        if len(computing) < 2 or is_random(stage[0]):
            continue
        inputs = list(dict.fromkeys([*sizes, *needed_by(stage)]))
        outputs = [node for node in stage if not inside.issuperset(node.users)]
        part = part_of(module, inputs, stage, outputs)
        examples = [node.meta["val"] for node in inputs]
        key = fingerprint(part)
        if key not in compiled:
            # AOTAutograd would take the strides that a stage reports for those of the whole graph's outputs.
            with TracingContext.report_output_strides():
                compiled[key] = as_function(compile_stage(part, examples))
        with graph.inserting_before(stage[0]):
            results = graph.call_function(compiled[key], tuple(inputs))
            for index, node in enumerate(outputs):
                item = graph.call_function(operator.getitem, (results, index))
                item.meta["val"] = node.meta["val"]
                node.replace_all_uses_with(item, lambda user: user not in inside)  # noqa: B023
        for node in reversed(stage):
            graph.erase_node(node)
    module.recompile()
    return module


def as_function(compiled: Callable[..., Any]) -> Callable[..., Any]:
    """FX needs a name."""

    def stage(*inputs: Any) -> Any:
        return compiled(*inputs)

    return stage


def fingerprint(part: GraphModule) -> str:
    """The same for stages that differ in their names alone, as those of two pieces do."""
    places = {node: place for place, node in enumerate(part.graph.nodes)}

    def described(node: Node) -> Any:
        example = node.meta.get("val")
        if node.op != "placeholder":
            return node.target, torch.fx.node.map_arg((node.args, node.kwargs), lambda operand: f"%{places[operand]}")
        is_tensor = isinstance(example, torch.Tensor)
        return (example.shape, example.stride(), example.dtype, example.device) if is_tensor else example

    return repr([described(node) for node in part.graph.nodes])
