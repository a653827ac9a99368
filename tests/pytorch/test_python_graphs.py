"""The Python module reads FX graphs, and applies the edits of its passes to them."""

import copy
import operator
import os
import pickle
import signal
import threading
import time
import unittest
from pathlib import Path

import torch
import torch.nn.functional as F
from archives import Function
from in_python import PythonTest, aten, graft, op_counts, saved_and_loaded, snapshot
from torch import nn, randn
from torch._export.verifier import Verifier
from torch.export import Dim, export
from torch.fx.experimental.proxy_tensor import make_fx
from torch.fx.passes.infra.pass_manager import PassManager

DEMO = Path(__file__).parents[1] / "data" / "demo.pt2"


@torch.library.custom_op("graft_test::twice", mutates_args=())
def twice(x: torch.Tensor) -> torch.Tensor:
    return 2 * x


twice.register_fake(torch.empty_like)


@torch.library.custom_op("graft_test::bump", mutates_args=("x",))
def bump(x: torch.Tensor) -> None:
    x.add_(1)


def traced(function, *args):
    return make_fx(function, tracing_mode="fake")(*args)


def product(x, w):
    return aten.mm(x, aten.t(w)).relu()


def normed():
    model = nn.Sequential(nn.Conv2d(3, 4, 1), nn.BatchNorm2d(4), nn.Flatten(), nn.Linear(16, 2)).eval()
    model[1].running_mean.normal_()
    return model


class InPlace(PythonTest):
    def test_untouched_nodes_stay_the_same_objects(self):
        module = traced(product, randn(2, 3), randn(4, 3))
        x, w, _, mm, relu, output = module.graph.nodes
        mm.meta["stack_trace"] = 'File "model.py", line 3, in forward'
        result = graft.Pass("lower")(module)
        self.assertEqual((result.graph_module, result.modified), (module, True))
        linear = relu.args[0]
        self.assertEqual(list(module.graph.nodes), [x, w, linear, relu, output])
        self.assertEqual((linear.target, linear.args), (aten.linear.default, (x, w)))
        self.assertEqual(linear.meta["stack_trace"], mm.meta["stack_trace"])
        self.assertEqual([source.name for source in linear.meta["from_node"]], ["mm", "t"])
        self.assert_same_results(module, product, randn(2, 3), randn(4, 3))
        self.assertFalse(graft.Pass("lower")(module).modified)

    def test_it_takes_a_graph_and_serves_in_a_pass_manager(self):
        for run in (lambda m: graft.Pass("lower")(m.graph), PassManager([graft.Pass("lower")], steps=3)):
            module = traced(product, randn(2, 3), randn(4, 3))
            self.assertTrue(run(module).modified)
            self.assertIn("aten.linear", module.code)

    def test_the_signature_of_a_program_stays_true(self):
        program = torch.export.load(DEMO)
        graft.Pass("lower,decompose,lower")(program.graph_module)
        program.validate()
        self.assert_examples_are_pytorchs(program.graph_module)
        self.assert_same_results(program, torch.export.load(DEMO), *program.example_inputs[0])

    def test_a_node_without_a_type_gets_the_inferred_one(self):
        module = traced(product, randn(2, 3), randn(4, 3))
        for node in module.graph.find_nodes(op="call_function", target=aten.t.default):
            del node.meta["val"]
        graft.Pass("lower")(module)
        self.assertEqual(op_counts(module), {"aten.linear.default": 1, "aten.relu.default": 1})

    def test_a_graph_without_any_types_is_refused(self):
        with self.assertRaisesRegex(graft.Error, "no meta"):
            graft.Pass("lower")(torch.fx.symbolic_trace(nn.Linear(2, 2)))

    def test_what_is_unknown_is_carried_through(self):
        module = traced(lambda x, w: (product(x, w), torch.linalg.qr(x)[1] * 1j), randn(2, 3), randn(4, 3))
        module.scale = nn.Linear(4, 4)
        output = module.graph.output_node()
        with module.graph.inserting_before(output):
            rows = module.graph.call_function(len, (output.args[0][0],))
            part = module.graph.call_function(operator.getitem, (output.args[0][0], (slice(None, rows), ...)))
            scaled = module.graph.call_method("mul", (module.graph.call_module("scale", (part,)),), {"other": 2})
        output.args = ({"scaled": scaled, "rest": [output.args[0][1], None, 3]},)
        module.recompile()
        before = copy.deepcopy(module)
        graft.Pass("lower,fold,fuse")(module)
        self.assertIn("aten.linear", module.code)
        self.assert_same_results(module, before, randn(2, 3), randn(4, 3))

    def test_freezing_changes_the_weights_of_the_module_alone(self):
        model, x = normed(), randn(2, 3, 2, 2)
        module = export(model, (x,)).module()
        graft.Pass("fuse")(module)
        self.assert_same_results(module, model, x)
        self.assertEqual(set(module.state_dict()), {"3.weight", "3.bias"})
        self.assertFalse(module(x).requires_grad)
        self.assertTrue(all(weight.requires_grad for weight in model.parameters()))
        self.assertEqual(module.state_dict()["3.weight"].data_ptr(), model[3].weight.data_ptr())

    def test_nothing_is_frozen_beside_a_submodule_that_is_called(self):
        module = export(normed(), (x := randn(2, 3, 2, 2),)).module()
        module.extra = nn.Linear(2, 2)
        output = module.graph.output_node()
        with module.graph.inserting_before(output):
            output.args = ((module.graph.call_module("extra", (output.args[0][0],)),),)
        module.recompile()
        before = copy.deepcopy(module)
        graft.Pass("fold,fuse")(module)
        self.assertEqual(module.state_dict().keys(), before.state_dict().keys())
        self.assert_same_results(module, before, x)

    def test_writes_to_inputs_stay_in_a_graph_without_a_signature(self):
        module = traced(lambda x: x.add_(1).sin(), randn(3))
        graft.Pass("decompose")(module)
        torch.testing.assert_close(module(x := torch.zeros(3)), torch.ones(3).sin())
        torch.testing.assert_close(x, torch.ones(3))

    def test_subgraphs_are_rewritten(self):
        def branch(x, w):
            return torch.cond(x.sum() > 0, product, lambda x, w: -product(x, w), (x, w))

        inputs = randn(2, 3), randn(4, 3)
        program = export(Function(branch), inputs)
        for result in (graft.opt(program, "lower"), graft.opt(program.module(), "lower")):
            self.assertEqual(op_counts(result)["aten.linear.default"], 2)
            self.assert_same_results(result, branch, *inputs)
        self.assertEqual(op_counts(program)["aten.linear.default"], 0)


class Failures(PythonTest):
    def assert_fails_unchanged(self, module, step, message):
        before = snapshot(module)
        with self.assertRaisesRegex(graft.Error, message):
            step(module)
        self.assertEqual(snapshot(module), before)

    def test_a_failure_has_grafts_message_and_changes_nothing(self):
        module = torch.export.load(DEMO).module()
        self.assert_fails_unchanged(module, graft.Pass("lower,fsue"), "fsue.*fuse")
        self.assert_fails_unchanged(module, graft.Pass("lower,fuse,legalize"), "needs a target; give target or ops")
        self.assert_fails_unchanged(module, graft.Pass("lower", fold_limit=5), "^fold_limit would have no effect")

    def test_an_op_that_pytorch_lacks_is_found_before_any_edit(self):
        module = traced(lambda x, w: product(x, w)[1:, 1:], randn(2, 3), randn(4, 3))
        self.assert_fails_unchanged(module, graft.Pass("lower", keep_custom_ops=True), "PyTorch has no op graft")

    def test_constants_need_a_module(self):
        graph = copy.deepcopy(traced(lambda x: x + torch.arange(3).exp(), randn(3)).graph)
        graph.owning_module = None
        with self.assertRaisesRegex(graft.Error, "without an owning module"):
            graft.Pass("fold")(graph)

    def test_a_wrong_keyword_is_named(self):
        with self.assertRaisesRegex(TypeError, "no option `fastmath`"):
            graft.Pass("fuse", fastmath=True)

    def test_long_work_lets_other_threads_run_and_stops_at_ctrl_c(self):
        def long(x):
            count = torch.zeros((), dtype=torch.int64)
            return torch.while_loop(lambda i, y: i < 10**12, lambda i, y: (i + 1, y.sin()), (count, x))

        program = export(Function(long), (randn(4),))

        def interrupt():
            time.sleep(1)
            os.kill(os.getpid(), signal.SIGINT)

        # A job in the background inherits an ignored SIGINT.
        self.addCleanup(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, signal.default_int_handler))
        threading.Thread(target=interrupt).start()
        with self.assertRaises(KeyboardInterrupt):
            graft.run(program, randn(4))


class Programs(PythonTest):
    def test_the_original_stays_and_its_weights_are_shared(self):
        program = export(model := normed(), (x := randn(2, 3, 2, 2),))
        before = snapshot(program.graph_module)
        better = graft.opt(program, "lower,fold,fuse")
        self.assertEqual(snapshot(program.graph_module), before)
        self.assertEqual(better.state_dict["3.weight"].data_ptr(), model[3].weight.data_ptr())
        self.assertEqual(op_counts(better)["aten.batch_norm.default"], 0)
        self.assertEqual(list(better.parameters()), [])
        self.assert_same_results(saved_and_loaded(better), model, x)
        kept = graft.opt(program, "lower,fold,fuse", fold_weights=False)
        self.assertIs(kept.state_dict["0.weight"], model[0].weight)

    def test_new_nodes_have_the_symbols_of_the_graph(self):
        def body(x, w):
            return F.scaled_dot_product_attention(*[F.linear(x, w).unflatten(-1, (2, 2)).transpose(1, 2)] * 3).flatten()

        dims = {"args": ({0: Dim("batch"), 1: Dim("length", max=64)}, None)}
        program = export(Function(body), (randn(2, 5, 3), randn(4, 3)), dynamic_shapes=dims)
        for passes in ("decompose", "decompose,lower,fuse"):
            better = graft.opt(program, passes)
            self.assert_examples_are_pytorchs(better.graph_module)
            self.assert_same_results(saved_and_loaded(better), body, randn(3, 7, 3), randn(4, 3))
            with self.assertRaisesRegex(Exception, "64"):
                better.module()(randn(3, 65, 3), randn(4, 3))

    def test_a_size_that_depends_on_data_keeps_its_binding(self):
        def body(x):
            return torch.masked_select(x, x > 0).exp(), torch.argwhere(x > 1)

        better = graft.opt(export(Function(body), (randn(9),)), "decompose")
        for program in (better.run_decompositions(), saved_and_loaded(better)):
            self.assert_same_results(program, body, randn(9))

    def test_writes_become_mutations_of_the_signature(self):
        program = graft.opt(export(nn.BatchNorm1d(3), (x := randn(4, 3),)), "decompose")
        self.assertEqual(program.verifiers, [Verifier])
        self.assertEqual(len(program.graph_signature.buffers_to_mutate), 3)
        module, model = saved_and_loaded(program).module(), nn.BatchNorm1d(3)
        self.assert_same_results(module, model, x)
        torch.testing.assert_close(module.running_mean, model.running_mean)

    def test_a_buffer_that_is_written_is_not_shared(self):
        program = export(nn.BatchNorm1d(3), (x := randn(4, 3),))
        graft.opt(program, "lower").module()(x)
        self.assertEqual(program.state_dict["num_batches_tracked"], 0)

    def test_the_signatures_of_submodules_follow_their_values(self):
        model = nn.Sequential(Function(lambda x: product(x, x).t().t()), nn.Tanh())
        program = export(model, (x := randn(2, 3),), preserve_module_call_signature=("0",))
        self.assert_same_results(torch.export.unflatten(graft.opt(program, "lower")), model, x)

    def test_annotations_are_carried(self):
        program = export(Function(product), (randn(2, 3), randn(4, 3)))
        (mm,) = program.graph.find_nodes(op="call_function", target=aten.mm.default)
        mm.meta["custom"] = custom = {"tile": [8, 8], "where": {"core": 1}, "bound": float("inf")}
        (linear,) = graft.opt(program, "lower").graph.find_nodes(op="call_function", target=aten.linear.default)
        self.assertEqual(linear.meta["custom"], custom)

    def test_strip_leaves_no_source_and_no_sample(self):
        program = graft.opt(export(normed(), (randn(2, 3, 2, 2),)), "lower", strip=True)
        self.assertEqual([node for node in program.graph.nodes if "stack_trace" in node.meta], [])
        self.assertIsNone(program.example_inputs)


class CustomOps(PythonTest):
    def test_one_that_only_reads_blocks_no_rewrite(self):
        def body(x, w):
            first = x.sin()
            return twice(x), first + x.sin(), aten.mm(x, aten.t(w))

        program = export(Function(body), inputs := (randn(2, 3), randn(4, 3)))
        better = graft.opt(program, "cse,lower")
        self.assertEqual([op_counts(better)[op] for op in ("aten.sin.default", "graft_test.twice.default")], [1, 1])
        self.assert_same_results(saved_and_loaded(better), body, *inputs)

    def test_one_that_writes_is_respected(self):
        def body(x):
            y = x.clone()
            first = y.sin()
            bump(y)
            return first + y.sin(), x.cos()

        program = export(Function(body), (randn(3),))
        for source in (program, program.run_decompositions({})):
            better = graft.opt(source, "cse,lower,fuse")
            self.assertEqual(op_counts(better)["aten.sin.default"], 2)
            self.assert_same_results(saved_and_loaded(better), body, randn(3))


class Identity(unittest.TestCase):
    def test_the_uuid_goes_by_the_passes_and_their_options(self):
        steps = [graft.Pass("lower"), graft.Pass("fuse"), graft.Pass("fuse", fast_math=True)]
        self.assertEqual(len({step.uuid() for step in steps}), 3)
        self.assertEqual(graft.Pass(["lower"]).uuid(), steps[0].uuid())
        self.assertEqual(pickle.loads(pickle.dumps(steps[2])).uuid(), steps[2].uuid())


if __name__ == "__main__":
    unittest.main()
