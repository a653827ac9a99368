"""What the functions of graft give. The fields are the members of the commands' JSON, which the manual explains."""

import dataclasses
import functools
import types
import typing
from dataclasses import field
from typing import Any, TypeVar

from torch.export import ExportedProgram
from typing_extensions import dataclass_transform

T = TypeVar("T")


@dataclass_transform(kw_only_default=True, frozen_default=True, field_specifiers=(field,))
def record(cls: type[T]) -> type[T]:
    return dataclasses.dataclass(frozen=True, kw_only=True)(cls)


@functools.cache
def _fields(kind: type) -> dict[str, Any]:
    return typing.get_type_hints(kind)


def from_json(kind: Any, value: Any) -> Any:
    """The value of that type. A field that is a keyword of Python ends in an underscore."""
    if value is None:
        return None
    if isinstance(kind, types.UnionType):
        return from_json(kind.__args__[0], value)
    if typing.get_origin(kind) is list:
        return [from_json(kind.__args__[0], item) for item in value]
    if isinstance(kind, type) and dataclasses.is_dataclass(kind):
        value = {"members": value} | value
        found = {name: (hint, name.rstrip("_")) for name, hint in _fields(kind).items()}
        return kind(**{name: from_json(hint, value[key]) for name, (hint, key) in found.items() if key in value})
    return float(value) if kind is float else value


@record
class Report:
    """It is true as a condition unless the answer is no, and prints as the command does."""

    ok: bool
    #: Why the answer is no.
    error: str | None = None
    text: str = field(default="", repr=False)

    def __bool__(self) -> bool:
        return self.ok

    def __str__(self) -> str:
        return self.text + (f"{self.error}\n" if self.error else "")

    def _repr_pretty_(self, printer: Any, _: bool) -> None:
        printer.text(str(self))


@record
class CommandReport(Report):
    #: All of the command's JSON.
    members: dict[str, Any]


@record
class Note:
    node: str
    op: str
    within: str
    module: str
    line: str
    reason: str


# opt


@record
class RuleReport:
    name: str
    count: int
    seconds: float


@record
class PassReport:
    name: str
    count: int
    seconds: float
    nodes_before: int
    nodes_after: int
    rules: list[RuleReport]
    notes: list[str]
    frozen: list[str]
    looping: list[str]


@record
class TraceEntry:
    rule: str
    nodes: list[str]
    module: str
    line: str


@record
class Mismatch:
    place: str
    at: str
    wanted: str
    found: str


@record
class Miss:
    node: str
    module: str
    line: str
    matched: int
    refusal: str | None
    mismatches: list[Mismatch]


@record
class Explanation:
    rule: str
    count: int
    misses: list[Miss]
    text: str = field(default="", repr=False)

    def __str__(self) -> str:
        return self.text


@record
class BadRewrite:
    pass_: str
    rule: str
    node: str
    number: int
    difference: str


@record
class OptReport(Report):
    nodes_before: int
    nodes_after: int
    load_seconds: float
    verified: bool
    passes: list[PassReport]
    trace: list[TraceEntry] | None = None
    explanation: Explanation | None = None
    bad_rewrite: BadRewrite | None = None
    #: The new model, of the kind that was given.
    program: Any = field(default=None, repr=False)


@record
class PassOption:
    name: str
    help: str
    type: str
    default: Any
    choices: list[str]
    least: int | None
    greatest: int | None


@record
class PassSummary:
    name: str
    summary: str
    options: list[PassOption]


@record
class PassList(Report):
    passes: list[PassSummary]


# check


@record
class Violation(Note):
    kind: str
    slot: str | None
    found: str | None
    allowed: list[str]
    cast: str | None


@record
class CheckReport(Report):
    profile: str | None = None
    checked: int = 0
    violations: list[Violation] = field(default_factory=list)
    unchecked: list[Note] = field(default_factory=list)
    target: str | None = None
    outside: list[Note] = field(default_factory=list)


# partition


@record
class Region:
    within: str
    step: int
    nodes: list[str]
    inputs: list[str]
    weights: list[str]
    outputs: list[str]
    #: The region with its weights, if that was asked for.
    program: ExportedProgram | None = field(default=None, repr=False)


@record
class HostNode(Note):
    step: int


@record
class PartitionReport(Report):
    target: str
    regions: list[Region]
    host: list[HostNode]
    dot: str | None = field(default=None, repr=False)
    #: The model with each region as a subgraph, of the kind that was given.
    program: Any = field(default=None, repr=False)


# chunk


@record
class ChunkedOutput:
    name: str
    chunk_dim: int | None
    need_sum: bool
    scale_by: str | None


@record
class ChunkedRegion:
    node: str
    module: str
    line: str
    nodes: int
    value: str
    dim: int
    rows: int
    pieces: int
    why_not_deferred: str
    outputs: list[ChunkedOutput]


@record
class RecomputedRun:
    node: str
    module: str
    line: str
    nodes: int


@record
class Obstacle(Note):
    rule: str


@record
class ChunkReport(Report):
    budget: int | None
    peak_before: int | None
    peak_after: int | None
    floor: int | None
    regions: list[ChunkedRegion]
    recomputed: list[RecomputedRun]
    reordered: bool
    added_work: float
    early_gradients: bool
    why_not_early: str
    obstacle: Obstacle | None
    #: The new model, of the kind that was given. It is the best that was found if the budget is not met.
    program: Any = field(default=None, repr=False)
    #: The live bytes over the program, before and after.
    svg: str | None = field(default=None, repr=False)

    def _repr_svg_(self) -> str | None:
        return self.svg


# layout


@record
class LayoutCopy(Note):
    value: str
    bytes: int
    from_order: list[int]
    to_order: list[int]


@record
class ChangedEnd:
    name: str
    order: list[int]


@record
class LayoutReport(Report):
    target: str
    copies: int
    bytes_copied: int
    naive_copies: int
    naive_bytes_copied: int
    removed_copies: int
    removed_bytes: int
    weights_reordered: int
    proven_least: bool
    reasons: list[LayoutCopy]
    inputs: list[ChangedEnd]
    outputs: list[ChangedEnd]
    left: list[Note]
    #: The new model, of the kind that was given.
    program: Any = field(default=None, repr=False)


# plan


@record
class PlannedBuffer:
    name: str
    offset: int
    bytes: int
    #: The steps in which it lives, both included.
    first: int
    last: int


@record
class PlanReport(Report):
    arena_bytes: int
    lower_bound_bytes: int
    buffers: list[PlannedBuffer]
    #: If it was asked for, the model whose nodes the steps count, of the kind that was given.
    program: Any = field(default=None, repr=False)
    #: The packing, with the steps from left to right.
    svg: str | None = field(default=None, repr=False)

    def _repr_svg_(self) -> str | None:
        return self.svg


# prove


@record
class RuleVerdict:
    name: str
    #: `proved`, `refuted`, `tested` or `untested`.
    verdict: str
    scope: str
    reason: str


@record
class ProofReport(Report):
    has_solver: bool
    rules: list[RuleVerdict]


# place


@record
class PlacedLookup(Note):
    placed_as: str
    extent: str
    result: str
    window: int
    columns: int
    windows: int | None
    ignored_value: int
    slab: int
    bytes: dict[str, int | None]


@record
class PlaceReport(Report):
    chip: str
    mesh: dict[str, int] = field(default_factory=dict)
    placed: list[PlacedLookup] = field(default_factory=list)
    left: list[Note] = field(default_factory=list)
    #: The new model, of the kind that was given.
    program: Any = field(default=None, repr=False)


# run


@record
class TensorSummary:
    name: str
    dtype: str
    shape: list[int]


@record
class RunReport(Report):
    seconds: float
    peak_bytes: int
    tensors: list[TensorSummary]
    #: Nested as the model returns them.
    outputs: Any = field(default=None, repr=False)
    #: By their names, the inputs that the model has changed, as they would be afterwards.
    after: dict[str, Any] = field(default_factory=dict, repr=False)


# compare


@record
class Difference:
    sqnr_db: float
    cosine: float
    relative_l2: float
    largest_difference: float
    non_finite: int


@record
class NodeComparison(Note):
    reference: str | None
    nodes: list[str]
    reference_nodes: list[str]
    own: Difference | None
    accumulated: Difference
    unexplained: bool
    as_output: int | None
    clipped: float | None


@record
class WeightComparison(Difference):
    name: str
    reference: str
    node: str
    up_to_scales: bool


@record
class Channel:
    index: int
    min: float
    max: float


@record
class Outliers:
    tensor: str
    dim: int
    typical: float
    count: int
    channels: list[Channel]


@record
class Diagnosis:
    node: str
    fault: str
    loss: str
    activations_db: float
    weights_db: float
    clipped: float
    outliers: list[Outliers]


@record
class LayerEffect:
    module: str
    whole_module: bool
    nodes: list[str]
    gain_db: float
    sqnr_db: float
    estimated: bool
    isolated_db: float | None
    why: Diagnosis | None


@record
class CureStep:
    layers: list[int]
    sqnr_db: float


@record
class Cure:
    modules: list[str]
    sqnr_db: float
    ceiling_db: float
    outputs: list[Difference]
    layers: list[LayerEffect] = field(repr=False)
    steps: list[CureStep] = field(repr=False)
    left: list[Note]


@record
class Comparison(Report):
    batches: int
    outputs: list[Difference]
    culprit: str | None
    first_non_finite: str | None
    unrelated_weights: bool
    nodes: list[NodeComparison] = field(repr=False)
    weights: list[WeightComparison] = field(repr=False)
    unpaired_in_a: list[Note]
    unpaired_in_b: list[Note]
    cure: Cure | None
    #: The candidate with the restored layers, if that was asked for and the SQNR was reached.
    program: ExportedProgram | None = field(default=None, repr=False)
    #: A page that needs no other file.
    html: str = field(default="", repr=False)
    #: Every value that was compared, if that was asked for.
    tensors: dict[str, Any] = field(default_factory=dict, repr=False)
    #: The candidate with the shadows of the reference, if that was asked for.
    shadows: ExportedProgram | None = field(default=None, repr=False)

    def _repr_html_(self) -> str:
        """A frame keeps the page's style and script apart from the notebook's."""
        page = self.html.replace("&", "&amp;").replace('"', "&quot;")
        return f'<iframe sandbox="allow-scripts" style="width:100%;height:40em;border:0" srcdoc="{page}"></iframe>'
