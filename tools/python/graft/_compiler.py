"""The commands of a driver, as the functions of its module."""

import dataclasses
import functools
import hashlib
import os
import threading
from collections.abc import Iterable, Mapping
from pathlib import Path
from types import ModuleType
from typing import Any, Literal, TypeAlias, TypeVar

import torch
from torch.export import ExportedProgram
from torch.fx import GraphModule
from torch.utils import _pytree as pytree
from typing_extensions import Unpack

from graft import reports
from graft._backend import Backend, Then
from graft._budget import Budget
from graft._errors import Error
from graft._inputs import Inputs, as_inputs, check_output_order, flatten, readable
from graft._job import Job
from graft._options import Passes, PassOptions, PlanOptions, RunOptions, TargetOptions, add_keywords, joined
from graft._pass import Pass

Model = TypeVar("Model", ExportedProgram, GraphModule)
AnyModel: TypeAlias = ExportedProgram | GraphModule
File = str | os.PathLike[str]

#: The methods of a `Compiler` that its module has as functions.
FUNCTIONS = (
    *("backend", "check", "chunk", "command", "compare", "explain", "opt", "opt_report"),
    *("layout", "partition", "passes", "place", "plan", "prove", "run", "to_dot", "to_text"),
)


def exported(model: ExportedProgram | torch.nn.Module, inputs: Any) -> ExportedProgram:
    if not isinstance(model, torch.nn.Module):
        return model
    call = as_inputs(inputs)
    return torch.export.export(model, call.args, call.kwargs)


def flat_inputs(inputs: Any, model: AnyModel) -> list[Any]:
    if isinstance(model, ExportedProgram):
        return flatten(inputs, model)
    call = as_inputs(inputs)
    leaves = model.graph.process_inputs(*call.args, *call.kwargs.values())
    return [readable(leaf, str(position)) for position, leaf in enumerate(leaves)]


class Compiler:
    def __init__(self, module: ModuleType) -> None:
        self._module = module
        #: The options of a driver's passes and commands are variables, which all threads share.
        self._lock = threading.RLock()
        self.pass_class: type[Pass] = type("Pass", (Pass,), {"_compiler": self, "__module__": module.__name__})

    def job(self, command: str) -> Job:
        return Job(self._module._run, command)

    @functools.cached_property
    def op_names(self) -> set[str]:
        """Of the ops that the driver declares."""
        return set(self._module._ops())

    @functools.cached_property
    def digest(self) -> str:
        """Of all the code that decides what a pass does."""
        files = [Path(str(self._module.__file__)), *sorted(Path(__file__).parent.glob("*.py"))]
        return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()

    def run_passes(self, job: Job, passes: Passes, options: Mapping[str, Any]) -> reports.OptReport:
        job.add_options(passes=joined(passes) or None)
        add_keywords(job, options, PassOptions)
        with self._lock:
            report = job.run(reports.OptReport)
        if not report.ok:
            raise Error(str(report.error), report)
        return report

    def opt(
        self, model: Model, passes: Passes, *, verify: Any = None, strip: bool = False, **options: Unpack[PassOptions]
    ) -> Model:
        """Gives a new model on which the passes have run. It shares the weights that they have not changed."""
        changed: Model = self.opt_report(model, passes, verify=verify, strip=strip, **options).program
        return changed

    def opt_report(
        self,
        model: AnyModel,
        passes: Passes,
        *,
        verify: Any = None,
        explain: str | None = None,
        trace: bool = False,
        strip: bool = False,
        **options: Unpack[PassOptions],
    ) -> reports.OptReport:
        """As `opt`, with all that the passes did. `verify` has inputs on which the results must stay the same."""
        job = self.job("opt")
        job.add_model_to_change(model)
        if verify is not None:
            job.add_options(verify=job.name("inputs", flat_inputs(verify, model)))
        job.add_options(explain=explain, trace=trace)
        report = self.run_passes(job, passes, options)
        return dataclasses.replace(report, program=job.new_model(strip))

    def explain(
        self, model: AnyModel, passes: Passes, rule: str, **options: Unpack[PassOptions]
    ) -> reports.Explanation:
        """Says where a rule of the passes came nearest to applying, and why it did not."""
        job = self.job("opt")
        job.add_model(model)
        job.add_options(explain=rule)
        report = self.run_passes(job, passes, options)
        assert report.explanation is not None
        text = report.text[report.text.index(f"{rule} applied ") : report.text.rindex("nodes: ")]
        return dataclasses.replace(report.explanation, text=text)

    def passes(self) -> list[reports.PassSummary]:
        """Every pass, with its options."""
        job = self.job("opt")
        job.add_options(list=True)
        return job.run(reports.PassList).passes

    def prove(
        self, passes: Passes = (), *, rules: Iterable[str] = (), rank: int | None = None, effort: int | None = None
    ) -> reports.ProofReport:
        """Proves or refutes the rules of the passes, by default of all; with `rules`, only those of these names."""
        job = self.job("prove")
        job.add_options(passes=joined(passes) or None, rule=joined(rules) or None, rank=rank, effort=effort)
        with self._lock:
            return job.run(reports.ProofReport)

    def to_text(self, model: AnyModel) -> str:
        """The graph in graft's text form."""
        job = self.job("print")
        job.add_model(model)
        return job.run(reports.Report).text

    def to_dot(self, model: AnyModel, mark: Iterable[str] = ()) -> str:
        """The graph in Graphviz's DOT, with a colour for what each of the rules in `mark` has made."""
        job = self.job("print")
        job.add_model(model)
        job.add_options(dot=True, mark=joined(mark) or None)
        return job.run(reports.Report).text

    def check(
        self, model: AnyModel, *, profile: str | None = None, **target: Unpack[TargetOptions]
    ) -> reports.CheckReport:
        """Validates the model without running it, or lists the nodes that a target does not take."""
        job = self.job("check")
        job.add_model(model)
        job.add_options(profile=profile)
        add_keywords(job, target, TargetOptions)
        return job.run(reports.CheckReport)

    def partition(
        self,
        model: AnyModel,
        *,
        outline: bool = True,
        regions: bool = False,
        dot: bool = False,
        keep_custom_ops: bool = False,
        strip: bool = False,
        **target: Unpack[TargetOptions],
    ) -> reports.PartitionReport:
        """Groups the nodes that a target takes. With `regions`, each region is also a program of its own."""
        job = self.job("partition")
        (job.add_model_to_change if outline else job.add_model)(model)
        job.add_options(regions=job.name("regions") if regions else None, dot=dot, keep_custom_ops=keep_custom_ops)
        add_keywords(job, target, TargetOptions)
        report = job.run(reports.PartitionReport)
        for index, program in enumerate(job.new_programs("regions", job.objects["<model>"], strip, whole=False)):
            report.regions[index] = dataclasses.replace(report.regions[index], program=program)
        return dataclasses.replace(report, program=job.new_model(strip)) if outline else report

    def chunk(
        self,
        model: AnyModel,
        budget: int | str | None = None,
        *,
        pieces: int | None = None,
        most_pieces: int | None = None,
        bound: Mapping[str, int] | None = None,
        defer_scale: bool = False,
        forward_first: bool = False,
        strip: bool = False,
    ) -> reports.ChunkReport:
        """Meets a budget of memory; the report is false if it cannot. Without one it only measures the model."""
        job = self.job("chunk")
        is_measuring = budget is None and pieces is None
        (job.add_model if is_measuring else job.add_model_to_change)(model)
        job.add_options(budget=budget, pieces=pieces, most_pieces=most_pieces, svg=job.name("picture"))
        job.add_options(defer_scale=defer_scale, forward_first=forward_first)
        for symbol, size in (bound or {}).items():
            job.add_options(bound=f"{symbol}={size}")
        report = job.run(reports.ChunkReport)
        program = None if is_measuring else job.new_model(strip)
        return dataclasses.replace(report, program=program, svg=next(iter(job.results("picture")), None))

    def layout(
        self,
        model: AnyModel,
        target: str,
        *,
        free_inputs: bool = False,
        free_outputs: bool = False,
        keep_custom_ops: bool = False,
        strip: bool = False,
    ) -> reports.LayoutReport:
        """Gives each tensor an order of dims such that the target's ops get theirs with the fewest bytes copied."""
        job = self.job("layout")
        job.add_model_to_change(model)
        job.add_options(target=target, free_inputs=free_inputs, free_outputs=free_outputs)
        job.add_options(keep_custom_ops=keep_custom_ops)
        report = job.run(reports.LayoutReport)
        return dataclasses.replace(report, program=job.new_model(strip))

    def place(
        self,
        model: AnyModel,
        chip: str,
        *,
        cores: int | None = None,
        subcores: int | None = None,
        keep_custom_ops: bool = False,
        strip: bool = False,
    ) -> reports.PlaceReport:
        """Puts embedding lookups on the SparseCores of a chip."""
        job = self.job("place")
        job.add_model_to_change(model)
        job.add_options(chip=chip, cores=cores, subcores=subcores, keep_custom_ops=keep_custom_ops)
        report = job.run(reports.PlaceReport)
        if not report.ok:
            raise Error(str(report.error), report)
        return dataclasses.replace(report, program=job.new_model(strip))

    def plan(self, model: AnyModel, *, program: bool = False, **options: Unpack[PlanOptions]) -> reports.PlanReport:
        """Gives each buffer an offset in one arena. With `program`, the report has the model that the steps count."""
        job = self.job("plan")
        (job.add_model_to_change if program else job.add_model)(model)
        job.add_options(svg=job.name("picture"))
        add_keywords(job, options, PlanOptions)
        report = dataclasses.replace(job.run(reports.PlanReport), svg=job.results("picture")[0])
        return dataclasses.replace(report, program=job.new_model(False)) if program else report

    def run(
        self,
        model: ExportedProgram | torch.nn.Module,
        inputs: Any = (),
        *,
        planned: bool | PlanOptions = False,
        **options: Unpack[RunOptions],
    ) -> reports.RunReport:
        """Runs the model once in graft's interpreter. Neither the inputs nor the model's buffers change.

        If `planned` is true or has the options of `plan`, it runs within the planned arena.
        """
        program = exported(model, inputs)
        job = self.job("run")
        job.add_model(program)
        job.add_options(inputs=job.name("inputs", flatten(inputs, program)), output=job.name("outputs"))
        add_keywords(job, options, RunOptions)
        job.add_options(planned=planned is not False)
        add_keywords(job, {} if isinstance(planned, bool) else planned, PlanOptions)
        report = job.run(reports.RunReport)
        (entries,) = job.results("outputs")
        after = {key.removeprefix("after."): value for key, value in entries.items() if key.startswith("after.")}
        leaves = [value for key, value in entries.items() if key.startswith("output.")]
        nesting = program.call_spec.out_spec
        outputs = pytree.tree_unflatten(leaves, nesting) if len(leaves) == nesting.num_leaves else tuple(leaves)
        return dataclasses.replace(report, outputs=outputs, after=after)

    def compare(
        self,
        reference: ExportedProgram | torch.nn.Module,
        candidate: ExportedProgram | torch.nn.Module,
        inputs: Any = (),
        *,
        restore: int | None = None,
        restore_to: float | None = None,
        effects: Literal["worst", "all", "none"] | None = None,
        min_sqnr: float | None = None,
        top: int | None = None,
        html: File | None = None,
        save_tensors: bool = False,
        save_shadows: bool = False,
        **options: Unpack[RunOptions],
    ) -> reports.Comparison:
        """Finds where `candidate` departs from `reference`. A list of tuples, dictionaries or `Inputs` is batches.

        With `restore`, a number of layers, or `restore_to`, an SQNR, the report's `program` is the candidate with the
        best layers taken from the reference.
        """
        is_batches = (
            isinstance(inputs, list) and inputs and all(isinstance(b, tuple | Mapping | Inputs) for b in inputs)
        )
        batches = inputs if is_batches else [inputs]
        reference, candidate = exported(reference, batches[0]), exported(candidate, batches[0])
        check_output_order(reference, candidate)
        job = self.job("compare")
        job.add_model(reference, "reference")
        job.add_model(candidate, "candidate")
        for number, batch in enumerate(batches):
            job.add_options(inputs=job.name(f"batch {number}", flatten(batch, reference)))
        restores = restore is not None or restore_to is not None
        job.add_options(restore=restore, restore_to=restore_to, effects=effects, output=restores and job.name("result"))
        job.add_options(min_sqnr=min_sqnr, top=top, html=job.name("page"))
        job.add_options(
            save_tensors=save_tensors and job.name("tensors"), save_shadows=save_shadows and job.name("shadows")
        )
        add_keywords(job, options, RunOptions)
        report = job.run(reports.Comparison)
        (page,) = job.results("page")
        if html is not None:
            Path(html).write_text(page, encoding="utf-8")
        shadows, program = (
            next(iter(job.new_programs(role, job.objects["<candidate>"])), None) for role in ("shadows", "result")
        )
        tensors: dict[str, Any] = next(iter(job.results("tensors")), {})
        return dataclasses.replace(report, html=page, tensors=tensors, shadows=shadows, program=program)

    def command(self, name: str, model: AnyModel | None = None, **options: Any) -> reports.CommandReport:
        """Runs a command that the driver has added."""
        job = self.job(name)
        if model is not None:
            job.add_model(model)
        job.add_options(
            **{f"no_{key}" if value is False else key: value is False or value for key, value in options.items()}
        )
        with self._lock:
            return job.run(reports.CommandReport)

    def backend(
        self,
        passes: Passes | None = None,
        then: Then = "eager",
        *,
        budget: int | str | None = None,
        **options: Unpack[PassOptions],
    ) -> Backend:
        """For `torch.compile`. The passes run on each graph, forwards and backwards, and `then` compiles the result.

        With a `budget`, a step keeps to that many bytes, inputs, weights and gradients included. The default passes are
        `lower,fold,fuse` without a budget, and none with one.
        """
        passes = passes if passes is not None else "lower,fold,fuse" if budget is None else ""
        step = self.pass_class(passes, **options) if passes or options else None
        return Backend(step, then, Budget(self, budget) if budget is not None else None)


def publish(module: ModuleType, release: str) -> None:
    """Gives a native module its functions."""
    import graft

    if (installed := getattr(graft, "__version__", release)) != release:
        raise ImportError(
            f"{module.__name__} was built with graft {release}, but {installed} is installed; build it again"
        )
    compiler = Compiler(module)
    vars(module).update({name: getattr(compiler, name) for name in FUNCTIONS})
    vars(module).update(Pass=compiler.pass_class, Error=Error, Inputs=Inputs, __version__=release)
