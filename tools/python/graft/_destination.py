"""The FX graphs and their modules into which the native writer puts a graph."""

import copy
import itertools
from typing import Any

import torch
from torch.fx import Graph, GraphModule, Node
from torch.fx.node import map_aggregate

from graft import _fx
from graft._errors import Error
from graft._examples import Examples
from graft._source import INPUT_ANNOTATIONS, ModuleSource

#: Of an input that is written: its kind, its FQN, its position when it was read, its tensor if it is a weight that is
#: new or stored anew, and its annotations.
WrittenInput = tuple[str, str, int | None, torch.Tensor | None, dict[str, Any]]


class Destination:
    """A graph that is edited in place, or an empty one."""

    has_signature = False

    def __init__(self, examples: Examples, graph: Graph, module: torch.nn.Module | None) -> None:
        self.examples, self.graph, self.module = examples, graph, module
        #: The names of the buffers that the graph may change. A new model gets its own.
        self.written: list[str] = []

    def nested(self, body: GraphModule | None = None) -> "Destination":
        """For a subgraph; a new one unless it is given."""
        body = body if body is not None else GraphModule(torch.nn.Module(), Graph())
        return Destination(self.examples, body.graph, body)

    def placeholder(self, name: str, original: Node | None) -> Node:
        node = self.graph.placeholder(name)
        if original is not None:
            _fx.copy_metadata(node, original)
            node.name, node.target = original.name, original.name
        return node

    def hold(self, value: Any, hint: str) -> str:
        """Gives the name under which the module has the value."""
        stem = hint.replace(".", "_")
        names = itertools.chain([stem], (f"{stem}_{number}" for number in itertools.count(1)))
        name = next(name for name in names if getattr(self.module, name, value) is value)
        setattr(self.module, name, value)
        return name

    def carry(self, original: Node) -> Any:
        """The target for a copy of the node."""
        if original.op not in ("get_attr", "call_module") or original.graph is self.graph:
            return original.target
        return self.hold(_fx.attribute_of(original.graph.owning_module, original.target), original.target)

    @staticmethod
    def set_arguments(node: Node, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        node.args = args
        if kwargs:
            node.kwargs = kwargs

    @staticmethod
    def annotate(node: Node, custom: dict[str, Any]) -> None:
        node.meta.pop("custom", None)
        if custom:
            node.meta["custom"] = custom

    @staticmethod
    def describe_item(item: Node, original: Node | None) -> None:
        """Gives a new `getitem` its metadata."""
        whole, index = item.args
        inherited = {key: value for key, value in whole.meta.items() if key != "unbacked_bindings"}
        item.meta.update(original.meta if original is not None else inherited)
        _fx.set_example(item, whole.meta["val"][index])

    def set_outputs(self, leaves: list[Any], like: Node | None, returns_one: bool) -> None:
        """Nests them as the output node `like` does."""
        remaining = iter(leaves)
        flat = leaves[0] if returns_one else tuple(leaves)
        returned = flat if like is None else map_aggregate(like.args[0], lambda _: next(remaining))
        if like is not None and like.graph is self.graph:
            like.args = (returned,)
        else:
            self.graph.output(returned)

    def keep_output_names(self, replacements: list[tuple[Node, Node]]) -> None:
        """A signature knows outputs by name. So their new nodes take the old names, or else its hook is told."""
        output = self.graph.output_node()
        outputs = _fx.leaves_of(output.args[0])
        for old, new in dict(replacements).items():
            if old._erased and new.op != "placeholder" and outputs.count(new) == replacements.count((old, new)):
                new.name = old.name
                self.graph._graph_namespace._rename_object(new, old.name)
            else:
                for hook in getattr(self.module, "_replace_hooks", ()):
                    hook(old=old, new=new.name, user=output)

    def finish(self, created: list[Node]) -> None:
        self.examples.bind_symbols(self.graph, created)
        if isinstance(self.module, GraphModule):
            self.module.recompile()


def with_input_annotations(meta: dict[str, Any], by_name: dict[str, dict[str, Any]]) -> dict[str, Any]:
    """The metadata of a module, whose inputs have these annotations."""
    annotated = {name: custom for name, custom in by_name.items() if custom}
    if not annotated and INPUT_ANNOTATIONS not in meta.get("custom", {}):
        return meta
    return meta | {"custom": meta.get("custom", {}) | {INPUT_ANNOTATIONS: annotated}}


class Untrainable:
    """Gives weights that need no gradient and share the storage of those that it is given. Tied ones stay tied."""

    def __init__(self) -> None:
        self._made: dict[tuple[int, str], torch.Tensor] = {}

    def __call__(self, weight: Any, kind: str) -> Any:
        if not isinstance(weight, torch.Tensor):
            return weight
        detached = torch.nn.Parameter(weight.detach(), False) if kind == "PARAMETER" else weight.detach()
        return self._made.setdefault((id(weight), kind), detached)


def in_place_of(weight: Any, tensor: torch.Tensor) -> torch.Tensor:
    """The tensor as a parameter if the weight is one."""
    is_parameter = isinstance(weight, torch.nn.Parameter)
    return torch.nn.Parameter(tensor, weight.requires_grad) if is_parameter else tensor


class ModuleDestination(Destination):
    """Edits a graph module in place, with its weights."""

    def __init__(self, source: ModuleSource) -> None:
        super().__init__(source.examples, source.graph, source.module)
        self._source = source

    def set_inputs(self, inputs: list[WrittenInput], is_untrainable: bool) -> None:
        if self.module is None and any(read_at is None for _, _, read_at, _, _ in inputs):
            raise Error("the passes have made constants, which a graph without an owning module cannot hold")
        self._inputs, self._is_untrainable = inputs, is_untrainable

    def _owner_of(self, fqn: str) -> tuple[Any, str]:
        """The submodule that holds a weight, and the weight's name there."""
        path, _, name = fqn.rpartition(".")
        return _fx.attribute_of(self.module, path) if path else self.module, name

    def copy_written(self) -> None:
        copies: dict[int, Any] = {}
        for fqn in self.written:
            owner, name = self._owner_of(fqn)
            setattr(owner, name, copy.deepcopy(getattr(owner, name).detach(), copies))

    def begin(self) -> None:
        if self.module is None:
            return
        kinds = {read_at: kind for kind, _, read_at, _, _ in self._inputs}
        untrainable = Untrainable()
        for position, read in enumerate(self._source.inputs):
            if read.is_attribute and (position not in kinds or self._is_untrainable):
                owner, name = self._owner_of(read.fqn)
                if position not in kinds or kinds[position] != read.kind:
                    delattr(owner, name)
                if position in kinds and kinds[position] != read.kind:
                    owner.register_buffer(name, untrainable(read.value, "BUFFER"), read.kind == "PARAMETER")
                elif position in kinds:
                    setattr(owner, name, untrainable(read.value, read.kind))
        for _, fqn, read_at, tensor, _ in self._inputs:
            if tensor is not None and read_at is None:
                self.module.register_buffer(fqn, tensor, persistent=False)
            elif tensor is not None:
                owner, name = self._owner_of(fqn)
                setattr(owner, name, in_place_of(getattr(owner, name), tensor))
        passed = [custom for kind, _, _, _, custom in self._inputs if kind == "USER_INPUT"]
        names = [node.name for node in self.graph.find_nodes(op="placeholder")]
        self.module.meta = with_input_annotations(self.module.meta, dict(zip(names, passed, strict=True)))
