"""Damaged and missing weights, several programs, stripping, and what a terminal would obey."""

import json
import struct
import zipfile

from program import DATA, PROGRAM_ENTRY, ProgramTest, entries_of, safetensors

DEMO = entries_of(DATA / "demo.pt2")
PAYLOADS = [name for name in DEMO if name.startswith(("data/weights/weight_", "data/constants/tensor_"))]


class Weights(ProgramTest):
    def setUp(self):
        super().setUp()
        header = {"input.0": {"dtype": "F32", "shape": [2, 3, 8, 8], "data_offsets": [0, 1536]}}
        self.write("x.st", safetensors(header, bytes(1536)))

    def damaged(self):
        path = self.zip(DEMO, method=zipfile.ZIP_STORED)
        data = bytearray(path.read_bytes())
        with zipfile.ZipFile(path) as archive:
            for start in (archive.getinfo("m/" + name).header_offset for name in PAYLOADS):
                data[start + 30 + sum(struct.unpack_from("<HH", data, start + 26))] ^= 1
        path.write_bytes(data)
        return path

    def test_damage_stops_what_would_use_or_hide_it(self):
        self.damaged()
        for line in [
            "run in.pt2 --inputs x.st -o out",
            "opt in.pt2 -p fold -o out",
            "opt in.pt2 -p lower --verify x.st -o out",
            "compare in.pt2 in.pt2 --inputs x.st --save-shadows out",
            "partition in.pt2 --target core_aten --regions out",
        ]:
            with self.subTest(line):
                self.assert_refused(self.graft(*line.split()), "is damaged: the checksum is wrong")
                self.assertFalse((self.folder / "out").exists())

    def test_a_copy_still_shows_the_damage(self):
        self.output_of("opt", self.damaged(), "-p", "lower", "--strip", "-o", "out.pt2")
        with zipfile.ZipFile(self.folder / "out.pt2") as archive:
            self.assertIn(archive.testzip().partition("/")[2], PAYLOADS)

    def test_empty_payloads_are_no_zeros(self):
        self.output_of("opt", self.zip(DEMO | dict.fromkeys(PAYLOADS, b"")), "-p", "fold,fuse", "-o", "out.pt2")
        saved = entries_of(self.folder / "out.pt2")
        self.assertEqual({data for name, data in saved.items() if "/weight_" in name or "/tensor_" in name}, {b""})
        self.assert_refused(self.graft("run", "out.pt2", "--inputs", "x.st"), "stem.0.weight")


def program_called(name, sample):
    return {key.replace("/model", "/" + name): data for key, data in entries_of(DATA / sample).items()}


class Programs(ProgramTest):
    def setUp(self):
        super().setUp()
        self.entries = program_called("branch", "cond.pt2") | program_called("main", "demo.pt2")
        self.entries = {
            name: data.replace(b"make_archives.py", b"/home/ada/secret.py") for name, data in self.entries.items()
        }
        self.zip(self.entries)

    def test_one_is_chosen_and_the_others_are_kept(self):
        self.assert_refused(self.graft("print", "in.pt2"), "choose with --program from branch, main")
        self.assert_refused(self.graft("print", "in.pt2", "--program", "mian"), "no program `mian`")
        self.assertIn("higher_order.cond", self.output_of("print", "in.pt2", "--program", "branch"))
        self.output_of("opt", "in.pt2", "--program", "main", "-p", "lower", "-o", "out.pt2")
        self.assertIn("aten.linear", self.output_of("print", "out.pt2", "--program", "main"))
        self.assertEqual(entries_of(self.folder / "out.pt2")["models/branch.json"], self.entries["models/branch.json"])

    def test_strip_reaches_new_nodes_subgraphs_and_other_programs(self):
        for line in [
            "opt in.pt2 --program main -p lower -o out.pt2",
            "partition in.pt2 --program branch --target core_aten -o out.pt2",
            "chunk in.pt2 --program main --pieces 2 -o out.pt2",
        ]:
            with self.subTest(line):
                self.output_of(*line.split())
                self.assertIn(b"/home/ada", (self.folder / "out.pt2").read_bytes())
                self.output_of(*line.split(), "--strip")
                self.assertNotIn(b"secret", (self.folder / "out.pt2").read_bytes())
                saved = entries_of(self.folder / "out.pt2")
                self.assertEqual([data for name, data in saved.items() if "sample_inputs" in name], [b"", b""])
                self.assertIn(b"nn_module_stack", saved["models/main.json"])

    def test_strip_reaches_regions(self):
        self.output_of("partition", "in.pt2", "--program", "main", "--target", "edge", "--regions", "r", "--strip")
        self.assertEqual({b"secret" in path.read_bytes() for path in (self.folder / "r").iterdir()}, {False})

    def test_compiled_code_cannot_be_stripped(self):
        self.zip(DEMO | {"data/aotinductor/model/a.cpp": b"// /home/ada"})
        self.assert_refused(self.graft("opt", "in.pt2", "--strip", "-o", "out.pt2"), "it cannot be stripped")


class Options(ProgramTest):
    def test_one_without_effect_is_refused(self):
        self.write("ops.txt", "add")
        for line, reason in [
            ("opt -p lower,fold --target edge", "--target would have no effect"),
            ("opt --ops ops.txt", "those that do: legalize"),
            ("opt -p lower --fold-dequantize", "--fold-dequantize would have no effect"),
            ("opt -p dce --backend builtin", "--backend would have no effect"),
            ("opt --strip", "--strip requires --output"),
            ("opt --list", "excludes"),
            ("partition --target edge --strip", "requires --output or --regions"),
            ("place --chip v5p --keep-custom-ops", "requires --output"),
        ]:
            self.assert_refused(self.graft(*line.split(), DATA / "cond.pt2"), reason)

    def test_sizes(self):
        def chunk(size):
            return self.graft("chunk", "in.graft", "--budget", size, "-o", "/dev/null", "--json")

        self.write("in.graft", "return")
        sizes = {"64Ki": 65536, "3g": 3 * 10**9, "2.5e3": 2500, "4.35 MB": 4350000, "1_000 bytes": 1000}
        self.assertEqual({size: json.loads(chunk(size).stdout)["budget"] for size in sizes}, sizes)
        for size in ("1,5GB", "1.000", "2i", "1e", "1e400", "GiB"):
            self.assertIn("is no size", chunk(size).stdout)


class Terminal(ProgramTest):
    CONTROLS = "\x1b\x7f\x85\x9b\u061c\u200f\u2028\u202e\u2066"

    def test_controls_are_escaped_and_read_back(self):
        name = f"a{self.CONTROLS}é→"
        self.write("in.graft", f'input %"{name}": f32[2] %y: f32[2] = unknown "{name}"(%"{name}", "{name}") return %y')
        for line in ["print", "print --dot", "check", "partition --target edge", "run"]:
            for form in ([], ["--json"]):
                done = self.graft(*line.split(), "in.graft", *form)
                self.assertIn("é→", done.stdout + done.stderr)
                self.assertFalse(set(self.CONTROLS) & set(done.stdout + done.stderr), line)
        self.output_of("opt", self.write("again.graft", self.output_of("print", "in.graft")), "-o", "out.pt2")
        (node,) = json.loads(entries_of(self.folder / "out.pt2")[PROGRAM_ENTRY])["graph_module"]["graph"]["nodes"]
        self.assertEqual(node["inputs"][1]["arg"], {"as_string": name})
