"""What lies just within a limit is read, and what lies past it is refused by the limit's name."""

import json
import os
import subprocess
import unittest
import zipfile

from program import DATA, PROGRAM_ENTRY, SANITIZED, ProgramTest, entries_of, safetensors

SYMBOL = "Symbol('n', positive=True, integer=True)"
OTHER = "Symbol('m', positive=True, integer=True)"


def nested(opening, core, closing, depth):
    return opening * depth + core + closing * depth


class Archives(ProgramTest):
    def with_program(self, edit):
        entries = entries_of(DATA / "dynamic.pt2")
        program = json.loads(entries[PROGRAM_ENTRY])
        edit(program)
        return self.graft("print", self.zip(entries | {PROGRAM_ENTRY: json.dumps(program).encode()}))

    def with_sizes(self, sizes):
        def edit(program):
            first = next(iter(program["graph_module"]["graph"]["tensor_values"].values()))
            first.update(sizes=sizes, strides=[{"as_int": 1}] * len(sizes))

        return self.with_program(edit)

    def with_expression(self, text):
        return self.with_sizes([{"as_expr": {"expr_str": text, "hint": None}}])

    def with_zeros(self, sizes):
        entries = entries_of(DATA / "cond.pt2")
        path = self.zip({name: content for name, content in entries.items() if name not in sizes})
        with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive:
            for name, mebibytes in sizes.items():
                with archive.open("m/" + name, "w") as entry:
                    for _ in range(mebibytes):
                        entry.write(bytes(1 << 20))
        return path

    def test_rank(self):
        self.assertEqual(self.with_sizes([{"as_int": 1}] * 64).returncode, 0)
        self.assert_refused(self.with_sizes([{"as_int": 1}] * 65), "rank is above the limit of 64")

    def test_nesting_of_json(self):
        deep = json.loads(nested("[", "", "]", 250))
        self.assertEqual(self.with_program(lambda program: program.update(new=deep)).returncode, 0)
        entries = entries_of(DATA / "cond.pt2") | {PROGRAM_ENTRY: nested(b"[", b"", b"]", 1_000_000)}
        self.assert_refused(self.graft("print", self.zip(entries)), "the limit of 256 levels")

    def test_nesting_of_an_expression(self):
        self.assertEqual(self.with_expression(nested("f(", SYMBOL, ")", 64)).returncode, 0)
        self.assert_refused(self.with_expression(nested("f(", SYMBOL, ")", 20_000)), "the limit of 64 levels")

    def test_terms_of_an_expression(self):
        for name, most in [("Max", 256), ("Add", 65536)]:
            self.assertEqual(self.with_expression(f"{name}({'1, ' * (most - 1)}{SYMBOL})").returncode, 0)
            self.assert_refused(self.with_expression(f"{name}({'1, ' * most}{SYMBOL})"), f"the limit of {most} terms")

    def test_an_expression_that_doubles_at_each_level(self):
        for opening, closing in [("Mod(", f", {OTHER})"), ("Pow(", ", Integer(32))")]:
            with self.subTest(opening):
                self.assertEqual(self.with_expression(nested(opening, SYMBOL, closing, 2)).returncode, 0)
                done = self.with_expression(nested(opening, SYMBOL, closing, 60))
                self.assert_refused(done, "more than the limit of 100000 factors")

    def test_a_deflate_bomb(self):
        self.output_of("print", self.with_zeros({"extra/zeros": 64}))
        bomb = self.with_zeros({f"extra/{number}": 64 for number in range(17)})
        self.assert_refused(self.graft("print", bomb), "unpacks past the limit of 1073741824 bytes")

    def test_a_deflate_bomb_of_json(self):
        bomb = self.with_zeros({PROGRAM_ENTRY: 129})
        self.assert_refused(self.graft("print", bomb), "longer than the limit of 134217728 bytes for JSON")

    @unittest.skipIf(SANITIZED, "SKIPPED: AddressSanitizer does not let an allocation fail")
    def test_json_that_does_not_fit_in_memory(self):
        entries = entries_of(DATA / "cond.pt2") | {PROGRAM_ENTRY: b"[" + b"0," * 30_000_000 + b"0]"}
        self.assert_refused(self.graft("print", self.zip(entries)), "there is not enough memory")


class Texts(ProgramTest):
    def printed(self, text):
        return self.graft("print", self.write("in.graft", text + "\nreturn"))

    def test_length(self):
        path = self.write("in.graft", "#" * 2000)
        os.truncate(path, (1 << 30) + 1)
        self.assert_refused(self.graft("print", path), "the limit of 1 GiB")

    def endless(self, megabytes):
        with subprocess.Popen(["yes"], stdout=subprocess.PIPE) as source:
            return self.graft("print", "-", stdin=source.stdout, megabytes=megabytes)

    def test_input_that_never_ends(self):
        self.assert_refused(self.endless(4096), "the limit of 1 GiB")

    @unittest.skipIf(SANITIZED, "SKIPPED: AddressSanitizer does not let an allocation fail")
    def test_input_that_does_not_fit_in_memory(self):
        self.assert_refused(self.endless(128), "there is not enough memory")

    def test_nesting(self):
        for start, parts, end in [
            ("unknown a.b(", ("[", "", "]"), ")"),
            ("input %x: f32[", ("(", "n", ")"), "]"),
            ("input %x: f32[", ("f(", "n", ")"), "]"),
            ("input %x: f32[", ("--", "n", ""), "]"),
            ("", ("unknown a.b(@0) @0 { ", "", " return }"), ""),
        ]:
            with self.subTest(parts):
                self.assertEqual(self.printed(start + nested(*parts, 60) + end).returncode, 0)
                self.assert_refused(self.printed(start + nested(*parts, 100_000) + end), "the limit of 128 levels")

    def test_rank(self):
        ones = ", ".join(["1"] * 64)
        self.assertEqual(self.printed(f"input %x: f32[{ones}]").returncode, 0)
        for text in [f"input %x: f32[{ones}, 1]", f"input %x: f32[{ones}] %y = aten.unsqueeze(%x, 0)"]:
            self.assert_refused(self.printed(text), "above the limit of 64")

    def test_results(self):
        self.assertEqual(self.printed("input %x: f32[4096] aten.unbind.int(%x)").returncode, 0)
        self.assert_refused(self.printed("input %x: f32[1000000000000] %y = aten.unbind.int(%x)"), "the limit of 65536")

    def test_a_long_sum(self):
        names = [f"%{number}" for number in range(1000)]
        inputs = " ".join(f"input {name}: f32[n{name[1:]}]" for name in names)
        text = self.write("in.graft", f"{inputs} %all = aten.cat([{', '.join(names)}]) return %all")
        self.output_of("opt", text, "-o", "a.pt2")
        self.output_of("opt", "a.pt2", "-o", "b.graft")
        self.assertEqual(self.output_of("print", "b.graft").count(" + "), 999)
        self.assert_refused(self.printed(f"input %x: f32[{'n + ' * 65536}1]"), "the limit of 65536 terms")

    def test_sizes_that_grow_from_node_to_node(self):
        def chain(op, count):
            lines = [f"%{i + 1} = _operator.{op}(%{i}, %m)" for i in range(count)]
            return self.printed("\n".join(["input %0: int(n) input %m: int(m)", *lines]))

        self.assertEqual(chain("mod", 8).returncode, 0)
        self.assert_refused(chain("mod", 100), "more than the limit of 100000 factors")
        self.assertEqual(chain("floordiv", 100).returncode, 0)
        self.assert_refused(chain("floordiv", 100_000), "the limit of 128 levels")


class Safetensors(ProgramTest):
    def run_on(self, path):
        return self.graft("run", self.write("in.graft", "input %x: f32[1] return %x"), "--inputs", path)

    def test_length_of_the_header(self):
        path = self.write("x.safetensors", (100_000_001).to_bytes(8, "little") + b"{")
        os.truncate(path, 100_000_009)
        self.assert_refused(self.run_on(path), "the limit of 100000000 bytes")

    def test_nesting(self):
        header = nested(b'{"a":', b"0", b"}", 100_000)
        self.assert_refused(self.run_on(self.write("x.safetensors", safetensors(header))), "the limit of 256 levels")

    def test_sizes_that_overflow(self):
        header = {"input.0": {"dtype": "F32", "shape": [1 << 32, 1 << 32], "data_offsets": [0, 0]}}
        self.assert_refused(self.run_on(self.write("x.safetensors", safetensors(header))), "sizes that overflow")


class OpLists(ProgramTest):
    def partition(self, path):
        return self.graft("partition", DATA / "cond.pt2", "--ops", path)

    def test_length(self):
        self.assert_refused(self.partition(self.write("ops.txt", " " * ((1 << 20) + 1))), "1 MiB, the limit")

    def test_the_longest_lists(self):
        for piece, status in [("aten::add ", 0), ("x::y ", 0), ("\u00a0", 0), ("nothing ", 2), ("a" * 200 + " ", 2)]:
            with self.subTest(piece):
                text = piece * ((1 << 20) // len(piece.encode()))
                self.assertEqual(self.partition(self.write("ops.txt", text)).returncode, status)
