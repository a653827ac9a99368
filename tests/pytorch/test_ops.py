"""Checks every op that graft declares against PyTorch, on the calls in samples_*.py.

GRAFT_BUILD names the folder that holds `describe_calls`. GRAFT_OPS, a regular expression, limits the ops that are run.
"""

import logging
import os
import re
import unittest
from collections.abc import Callable

import check_schemas
import declared
import torch
from archives import slow
from calls import REFUSALS, Call, bind, calls_by_op
from check_dims import check_factors, check_linearity
from check_effects import check_effects, check_twin
from check_types import (
    check_absurd_arguments,
    check_each_layout,
    check_other_strides,
    check_refusal,
    check_symbolic_types,
    check_traced_strides,
    check_types,
)
from excuse import Check, Ledger
from excuses import EXCUSES
from notation import Computed, call, f32, graph, i64, qualified


def setUpModule() -> None:
    torch.set_num_threads(1)
    logging.getLogger("torch._subclasses.fake_tensor").disabled = True
    # This also fills the results of `empty`, so that they can be compared.
    torch.use_deterministic_algorithms(True, warn_only=True)


def tearDownModule() -> None:
    torch.use_deterministic_algorithms(False)


def call_of(name: str, *positional: object, **named: object) -> Call:
    return bind(qualified(name), call(*positional, **named))


class Declarations(unittest.TestCase):
    maxDiff = None

    def test_schemas_are_those_of_pytorch(self) -> None:
        for name, op in declared.ops().items():
            if (expected := check_schemas.pytorch_schema(name)) is not None:
                with self.subTest(name):
                    self.assertEqual(check_schemas.declared_schema(op), expected)

    def test_core_aten_is_declared(self) -> None:
        core = {name for name, op in check_schemas.aten_ops().items() if torch.Tag.core in op.tags}
        self.assertIn("aten.addmm.default", core)
        self.assertEqual(sorted(core - declared.ops().keys()), [])

    def test_all_ops_lists_every_op_struct(self) -> None:
        self.assertEqual(check_schemas.op_structs(), set(declared.ops()))

    def test_in_place_forms_are_declared_with_their_twins(self) -> None:
        forms = check_schemas.in_place_forms()
        self.assertEqual(forms["aten.__iand__.Tensor"], {"aten.__and__.Tensor"})
        twins = {name: op.twin for name, op in declared.ops().items()}
        self.assertEqual({name: of for name, of in forms.items() if twins.get(name) not in of}, {})

    def test_every_in_place_overload_is_declared_or_listed(self) -> None:
        overloads = check_schemas.in_place_overloads()
        self.assertIn("aten.add_.Tensor", overloads)
        ledger = Ledger(Check.IN_PLACE, EXCUSES)
        failures = []
        for name in sorted(overloads):
            op = declared.ops().get(name)
            complaints = ["it is not declared"] if op is None else ["it has no twin"] if op.twin is None else []
            failures += [f"{name}: {complaint}" for complaint in ledger.unexcused(Call(name, {}), complaints)]
        self.assertEqual(failures + ledger.stale(), [])

    def test_lazy_views_stay_unknown(self) -> None:
        """No type tells that a tensor is conjugated or negated, so the engine must not see through these."""
        lazy = {qualified(name) for name in ("conj", "_conj", "_neg_view")}
        self.assertEqual(lazy & declared.ops().keys(), set())

    def test_every_op_has_a_legal_sample(self) -> None:
        self.assertEqual([op for op, calls in calls_by_op().items() if not any(c.legal for c in calls)], [])


class EverySample(unittest.TestCase):
    def check(self, check: Callable[[Call], object], legal: bool = True, per_op: int | None = None) -> None:
        """Reports all failures together, a line or two for each."""
        wanted = re.compile(os.environ.get("GRAFT_OPS", ""))
        failures = []
        for op, calls in calls_by_op().items():
            for sample in [c for c in calls if c.legal == legal and wanted.search(op)][:per_op]:
                try:
                    check(sample)
                except (*REFUSALS, AttributeError) as error:
                    failures.append(f"{sample}: {str(error).replace(os.linesep * 2, ' ')}")
        if failures:
            self.fail("\n".join([f"{len(failures)} calls", *failures]))

    def test_types(self) -> None:
        self.check(check_types)

    def test_illegal_calls_are_refused(self) -> None:
        self.check(check_refusal, legal=False)

    def test_symbolic_types(self) -> None:
        self.check(check_symbolic_types)

    def test_other_strides(self) -> None:
        self.check(check_other_strides)

    def test_each_layout(self) -> None:
        self.check(check_each_layout)

    @slow
    def test_traced_strides(self) -> None:
        self.check(check_traced_strides)

    def test_absurd_arguments(self) -> None:
        self.check(check_absurd_arguments, per_op=1)

    def test_effects(self) -> None:
        self.check(check_effects)

    def test_twins(self) -> None:
        self.check(check_twin)

    def test_factors(self) -> None:
        self.check(check_factors)

    def test_linearity(self) -> None:
        self.check(check_linearity)


class Precision(unittest.TestCase):
    """Declarations that say too little would pass the checks on every sample."""

    def test_a_view_is_split(self) -> None:
        self.assertEqual(check_factors(call_of("view", f32(12, 5), [3, 4, 5])), ["kept"] * 3)

    def test_a_convolution_is_split(self) -> None:
        operands = (f32(2, 3, 9, 8), f32(4, 3, 3, 2), f32(4))
        convolution = call_of("convolution", *operands, [2, 1], [1, 1], [1, 2], False, [0, 0], 1)
        self.assertCountEqual(check_factors(convolution), ["kept", "kept", "reduced", "windowed", "windowed"])

    def test_a_gather_is_split(self) -> None:
        gather = call_of("gather", f32(4, 7), 1, i64(4, 3, high=7))
        self.assertCountEqual(check_factors(gather), ["kept", "kept", "indexed"])

    def test_a_softmax_is_split(self) -> None:
        self.assertEqual(check_factors(call_of("_softmax", f32(3, 4, 5), -2, False)), ["kept"] * 2)

    def test_a_product_is_linear_in_each_factor(self) -> None:
        self.assertEqual(check_linearity(call_of("mul.Tensor", f32(3), f32(3))), 2)

    def test_idle_dropout_returns_its_input_and_is_not_random(self) -> None:
        effects = call_of("dropout", f32(3), 0.5, False).describe().effects
        self.assertEqual((effects.random, effects.shares, effects.stride_use), (False, "yes", "indifferent"))

    def test_empty_is_never_merged_but_goes_when_unused(self) -> None:
        effects = call_of("empty.memory_format", [3]).describe().effects
        self.assertEqual((effects.must_stay, effects.proven, effects.random), (True, True, False))

    def test_metadata_is_proved_by_the_type_alone(self) -> None:
        facts = {"size": [3, 4], "stride": [4, 1], "dtype": torch.float32, "device": torch.device("cpu")}
        lies = {"size": [4, 3], "stride": [1, 3], "dtype": torch.int64, "device": torch.device("meta")}
        for name in facts:
            with self.subTest(name):
                true, false = (
                    call_of("_assert_tensor_metadata", f32(3, 4), **{name: of[name]}) for of in (facts, lies)
                )
                self.assertTrue(true.describe().effects.proven)
                self.assertFalse(false.describe().effects.proven)
                self.assertEqual(true.describe(symbolic=True).effects.proven, name in ("dtype", "device"))
                self.assertEqual(true.describe().effects.stride_use == "observes", name == "stride")

    def test_a_condition_is_not_decided_from_ranges(self) -> None:
        (condition,) = call_of("=_operator.ge", Computed(5), 0).describe(symbolic=True).types
        self.assertEqual(condition.formula, "GreaterThan(s5, 0)")

    def test_a_size_on_which_branches_differ_depends_on_data(self) -> None:
        x = f32(3, 4)
        branches = graph(lambda x: (x.sin(),), x), graph(lambda x: (x[1:].cos(),), x)
        (result,) = call_of("=torch.ops.higher_order.cond", True, *branches, [x]).describe().types
        self.assertEqual(result.shape, [None, 4])


class WrongDeclarations(unittest.TestCase):
    """The checks catch them."""

    def assert_caught(self, sample: Call, of_role: str, **changes: object) -> None:
        description = sample.describe()
        check_factors(sample, description)
        vars(next(factor for factor in description.dims.factors if factor.role == of_role)).update(changes)
        with self.assertRaisesRegex(AssertionError, "factor"):
            check_factors(sample, description)

    def test_a_softmax_cut_along_its_dim(self) -> None:
        self.assert_caught(call_of("_softmax", f32(3, 4), 1, False), "whole", role="kept")

    def test_another_combiner(self) -> None:
        self.assert_caught(call_of("mean.dim", f32(3, 4), [1]), "reduced", combiner="sum")

    def test_a_shifted_window(self) -> None:
        self.assert_caught(call_of("conv1d", f32(1, 2, 9), f32(3, 2, 3), None, [1], [1]), "windowed", padding=0)

    def test_a_dim_that_nothing_indexes(self) -> None:
        self.assert_caught(call_of("cumsum", i64(3, 4, high=4), 1), "whole", role="indexed")

    def test_linearity_in_one_term_of_a_sum(self) -> None:
        with self.assertRaisesRegex(AssertionError, "linearity in self"):
            check_linearity(call_of("add.Tensor", f32(3), f32(3)), [0b1])

    def test_a_kernel_that_assumes_a_packed_operand(self) -> None:
        with self.assertRaisesRegex(AssertionError, "a result"):
            check_each_layout(call_of("_weight_norm_interface", f32(3, 4), f32(3, 1)), "indifferent")

    def test_understated_effects(self) -> None:
        pure = call_of("relu", f32(3)).describe().effects
        for sample, complaint in [
            (call_of("relu_", f32(3)), "writes"),
            (call_of("dropout", f32(3), 0.5, False), "shares"),
            (call_of("rand", [3]), "random"),
        ]:
            with self.subTest(complaint), self.assertRaisesRegex(AssertionError, complaint):
                check_effects(sample, pure)
