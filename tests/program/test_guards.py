"""`run` keeps an archive's guards and specialised arguments, finds inputs by name, and `check` knows the guards."""

import json
import math
import struct
import unittest
from pathlib import Path
from types import SimpleNamespace

from program import PROGRAM_ENTRY, ProgramTest, entries_of, safetensors

DIFFERENCE = """
symbol n(min=2, max=64, hint=8)
symbol m(min=2, max=64, hint=3)
input %x: f32[n]
input %y: f32[m]
%a = aten.sum.default(%x)
%b = aten.sum.default(%y)
%c = aten.sub.Tensor(%a, %b)
return %c
"""
X, Y = "L['x'].size()[0]", "L['y'].size()[0]"
LEAF = {"type": None, "context": None, "children_spec": []}
EXPRESSIONS = [
    f"({X} % 4) == 0 or {X} == 3 and not ({Y} > 1)",
    f"(-7 + {X}) // 3 == -1 or (-1)*{X} % 5 == 2 or -{Y}**2 == -4",
    f"max(1, {X} // 2, {Y}) != min({X}, 3) + abs(2 - {Y}) - 1",
    f"math.ceil({X} / 3) + math.floor(-0.5*torch.sym_float({Y})) >= math.trunc(2.5e-1*{X})",
    f"round({X} / 2) % 2 == 0 and torch._sym_sqrt({X}) < math.inf",
    f"({X} if {Y} == 0 else {X} % {Y}) < 2",
    f"{Y} == 0 or {X} // {Y} > 2",
    f"({X} << 1 | 1) & 7 ^ {Y} >> 1 > 3",
    f"IsNonOverlappingAndDenseIndicator({X}, {Y}, L['x'].stride()[0], 8) + L['y'].storage_offset() == 1",
]


def container(kind, children, keys=None):
    return {"type": f"builtins.{kind}", "context": json.dumps(keys), "children_spec": children}


def python_verdict(expression, x, y):
    def tensor(size):
        return SimpleNamespace(size=lambda: [size], stride=lambda: [1], storage_offset=lambda: 0)

    names = {
        "L": {"x": tensor(x), "y": tensor(y)},
        "math": math,
        "torch": SimpleNamespace(sym_float=float, _sym_sqrt=math.sqrt),
        "IsNonOverlappingAndDenseIndicator": lambda rows, columns, _, stride: int(columns == 1 or rows == stride),
    }
    return bool(eval(expression, names))


class Archives(ProgramTest):
    def model(self, guards=(), names=("x", "y"), nesting=None, keywords=(), fixed=(), text=DIFFERENCE) -> Path:
        """`fixed` has the name and the value of each specialised argument, which come last."""
        self.output_of("opt", self.write("plain.graft", text), "-p", "dce", "-o", "plain.pt2")
        entries = entries_of(self.folder / "plain.pt2")
        program = json.loads(entries[PROGRAM_ENTRY])
        module = program["graph_module"]
        for name, value in fixed:
            module["graph"]["inputs"].append(value)
            module["signature"]["input_specs"].append({"constant_input": {"name": name, "value": value}})
        positional = container("tuple", nesting or [LEAF] * (len(names) + len(fixed)))
        spec = container("tuple", [positional, container("dict", [LEAF] * len(keywords), list(keywords))])
        module["module_call_graph"][0]["signature"] |= {
            "in_spec": json.dumps([1, spec]),
            "forward_arg_names": [*names, *(name for name, _ in fixed), *keywords],
        }
        program["guards_code"] = list(guards)
        return self.zip(entries | {PROGRAM_ENTRY: json.dumps(program).encode()})

    def inputs(self, entries) -> Path:
        """An integer gives a vector of that many ones, and a pair gives a dtype and the bytes of a vector."""
        header, data = {}, b""
        for key, entry in entries.items():
            dtype, content = ("F32", struct.pack("<f", 1) * entry) if isinstance(entry, int) else entry
            count = len(content) * 8 // int(dtype[1:])
            header[key] = {"dtype": dtype, "shape": [count], "data_offsets": [len(data), len(data) + len(content)]}
            data += content
        return self.write("x.st", safetensors(header, data))

    def run_on(self, model, entries):
        return self.graft("run", model, "--inputs", self.inputs(entries), "-o", "y.st")

    def result_of(self, model, entries):
        done = self.run_on(model, entries)
        self.assertEqual(done.returncode, 0, done.stderr)
        return struct.unpack("<f", (self.folder / "y.st").read_bytes()[-4:])[0]


class Guards(Archives):
    def test_guards_mean_what_they_do_in_python(self):
        for expression in EXPRESSIONS:
            model, verdicts = self.model([expression]), set()
            for x, y in (8, 3), (3, 1), (5, 0), (1, 2), (10, 7):
                with self.subTest(expression, x=x, y=y):
                    verdicts.add(wanted := python_verdict(expression, x, y))
                    done = self.run_on(model, {"x": x, "y": y})
                    self.assertEqual(done.returncode, 0 if wanted else 2, done.stderr)
                    self.assertEqual("which these inputs fail" in done.stderr, not wanted)
            self.assertEqual(verdicts, {True, False}, expression)

    def test_a_guard_without_a_value_allows_only_the_traced_sizes(self):
        for guard in (
            "__import__('os').mkdir('made')",
            "L['x']._base.size()[0] > 0",
            "L['z'].size()[0] > 0",
            "L['x'].size()[1] > 0",
            f"1 < {X} < 100",
            f"{X} // 0 == 0",
            f"{X} ** 99 > 0",
            "(" * 5000 + "1" + ")" * 5000,
            "-" * 5000 + "1",
            "'",
        ):
            with self.subTest(guard[:40]):
                model = self.model([guard])
                self.assertEqual(self.result_of(model, {"x": 8, "y": 3}), 5)
                self.assert_refused(self.run_on(model, {"x": 8, "y": 4}), "only the sizes that it was traced with")
        self.assertFalse((self.folder / "made").exists())

    def test_every_command_and_every_saved_model_keeps_them(self):
        model = self.model([f"{X} % 4 == 0 and math.ceil({Y} / 2) < 4"])
        self.output_of("opt", model, "-p", "lower,fold,fuse,decompose", "-o", "opt.pt2")
        self.output_of("opt", model, "-p", "dce", "-o", "text.graft")
        self.output_of("opt", "text.graft", "-p", "lower,fold", "-o", "from_text.pt2")
        self.output_of(
            "partition", model, "--ops", self.write("ops.txt", "sum\nsub"), "-o", "host.pt2", "--regions", "r"
        )
        self.output_of("chunk", model, "--pieces", "2", "-o", "chunked.pt2")
        self.output_of("compare", model, model, "--inputs", self.inputs({"x": 4, "y": 2}), "--save-shadows", "both.pt2")
        self.assert_refused(self.run_on("both.pt2", {"x": 10, "y": 6}), "guard")
        for saved in "opt.pt2", "text.graft", "from_text.pt2", "host.pt2", "r/region_0.pt2", "chunked.pt2":
            with self.subTest(saved):
                self.assertEqual(self.result_of(saved, {"x": 12, "y": 6}), 6)
                self.assert_refused(self.run_on(saved, {"x": 10, "y": 6}), "guard")
                self.assert_refused(self.run_on(saved, {"x": 12, "y": 7}), "guard")
        self.assert_refused(self.graft("compare", model, "opt.pt2", "--inputs", "x.st"), "guard")
        self.assert_refused(self.graft("opt", model, "-p", "lower", "--verify", "x.st"), "guard")

    def test_a_text_is_refused_if_no_op_computes_a_guard(self):
        done = self.graft("opt", self.model([f"math.sin({X}) > 0"]), "-p", "dce", "-o", "text.graft")
        self.assert_refused(done, "cannot become an assertion")
        self.assertFalse((self.folder / "text.graft").exists())

    def test_sizes_0_and_1_pass_a_minimum_of_2_but_not_one_of_3(self):
        self.assertEqual(self.result_of(self.model(), {"x": 0, "y": 1}), -1)
        model = self.model(text=DIFFERENCE.replace("min=2", "min=3"))
        self.assert_refused(self.run_on(model, {"x": 2, "y": 3}), "n is at least 3")

    def test_specialised_arguments(self):
        def long(number):
            return "I64", struct.pack("<q", number)

        for value, right, wrong in (
            ({"as_int": 3}, long(3), long(5)),
            ({"as_int": 2**63 + 1}, ("U64", struct.pack("<Q", 2**63 + 1)), ("U64", struct.pack("<Q", 2**63))),
            ({"as_bool": True}, long(1), long(0)),
            ({"as_float": 0.1}, ("F32", struct.pack("<f", 0.1)), ("F64", struct.pack("<d", 0.1 + 1e-12))),
            ({"as_float": "NaN"}, ("F32", struct.pack("<f", math.nan)), long(0)),
            ({"as_string": "sum"}, ("U8", b"sum"), ("U8", b"max")),
            ({"as_none": True}, None, long(0)),
        ):
            model = self.model(fixed=[("k", value)])
            for key in "k", "input.2":
                with self.subTest(value=value, key=key):
                    self.assertEqual(self.result_of(model, {"x": 4, "y": 3} | ({key: right} if right else {})), 1)
                    self.assert_refused(self.run_on(model, {"x": 4, "y": 3, key: wrong}), "is specialised to")

    def test_a_text_keeps_a_specialised_number(self):
        for value, code, dtype in ({"as_int": 3}, "<q", "I64"), ({"as_float": 3.0}, "<d", "F64"):
            self.output_of("opt", self.model(fixed=[("k", value)]), "-p", "dce", "-o", "text.graft")
            self.assertEqual(self.result_of("text.graft", {"x": 4, "y": 3, "k": (dtype, struct.pack(code, 3))}), 1)
            self.assertEqual(
                self.run_on("text.graft", {"x": 4, "y": 3, "k": (dtype, struct.pack(code, 4))}).returncode, 2
            )


class Keys(Archives):
    def test_names_numbers_and_both(self):
        model = self.model(names=["Left"], keywords=["right"])
        for keys in ("Left", "right"), ("input.0", "input.1"), ("input.0", "right"), ("x", "y"):
            self.assertEqual(self.result_of(model, {keys[1]: 2, keys[0]: 7, "labels": 1}), 5)
        self.assertIn("read input.0 (Left), input.1 (right)", self.run_on(model, {"input.0": 2, "input.1": 2}).stdout)
        self.assertEqual(self.result_of(model, {"Left": 7, "input.0": 7, "right": 2}), 5)
        self.assert_refused(self.run_on(model, {"Left": 7, "input.0": 2, "right": 2}), "both stand for the input Left")
        done = self.run_on(model, {"left": 7})
        for part in "input.0 (Left)", "input.1 (right)", "the file has left":
            self.assert_refused(done, part)

    def test_a_name_goes_before_the_name_of_another_value(self):
        self.assertEqual(self.result_of(self.model(names=["y", "x"]), {"x": 2, "y": 7}), 5)

    def test_nested_arguments(self):
        nesting = [container("dict", [LEAF, container("list", [LEAF])], ["ids", "past"])]
        model = self.model(["L['batch']['past'][0].size()[0] != 4"], names=["batch"], nesting=nesting)
        self.assertEqual(self.result_of(model, {"batch.past.0": 2, "batch.ids": 7}), 5)
        self.assertEqual(self.result_of(model, {"batch['past'][0]": 2, "batch['ids']": 7}), 5)
        self.assert_refused(self.run_on(model, {"batch.past.0": 4, "batch.ids": 7}), "batch.past.0 is f32[4]")

    def test_a_name_of_two_inputs(self):
        nesting = [container("dict", [LEAF, container("list", [LEAF])], ["a.0", "a"])]
        model = self.model(names=["batch"], nesting=nesting)
        self.assert_refused(self.run_on(model, {"batch.a.0": 2, "input.1": 2}), "is the name of two inputs")

    def test_compare_swaps_nothing(self):
        first = self.model().rename(self.folder / "first.pt2")
        done = self.graft("compare", first, self.model(names=["y", "x"]), "--inputs", self.inputs({"x": 3, "y": 3}))
        self.assert_refused(done, "different orders")

    def test_compare_keeps_what_the_second_model_is_specialised_to(self):
        first = self.model(fixed=[("k", {"as_int": 3})]).rename(self.folder / "first.pt2")
        inputs = self.inputs({"x": 3, "y": 3, "input.2": ("I64", struct.pack("<q", 3))})
        done = self.graft("compare", first, self.model(fixed=[("k", {"as_int": 4})]), "--inputs", inputs)
        self.assert_refused(done, "the second model: input.2 (k): the model is specialised to 4, found 3")


class Check(Archives):
    def violations(self, model):
        return len(json.loads(self.graft("check", model, "--json").stdout)["violations"])

    def test_a_quotient_is_exact_only_by_a_guard(self):
        text = "symbol n(min=2, hint=8)\ninput %x: f32[n]\n%y: f32[{}] = aten.relu.default(%x)\nreturn %y\n"
        exact = [f"{X} % 4 == 0"]
        for size, guards, count in (
            ("4*(n//4)", exact, 0),
            ("4*(n//4)", [], 1),
            ("4*(n//4)", [f"{X} % 2 == 0"], 1),
            ("4*(n//4)", ["unknown()"], 1),
            ("8", exact, 1),
            ("min(n, 100000)", exact, 1),
        ):
            with self.subTest(size, guards=guards):
                model = self.model(guards, names=["x"], text=text.format(size))
                self.assertEqual(self.violations(model), count)
                self.output_of("opt", model, "-p", "dce", "-o", "text.graft")
                if count == 0:
                    self.assertEqual(self.violations("text.graft"), 0)

    def test_a_device_without_an_index(self):
        for recorded, asked, count in ("cuda:1", "cuda", 0), ("cuda:1", "cuda:0", 1), ("cuda:0", "cpu", 1):
            text = f'%z: f32[2]@{recorded} = aten.zeros.default([2], device=device("{asked}"))\nreturn %z\n'
            self.assertEqual(self.violations(self.write("device.graft", text)), count)


if __name__ == "__main__":
    unittest.main()
