"""What a release wrote opens, whole, in every later one.

data/stored has a folder for each release that added to a format, with models as that release wrote them. They are never
made again. Beside each lie inputs, and what PyTorch returned for them and wrote to them. Those in out_ops need
a driver that declares their ops, so tests/pytorch/test_out_ops.py opens them.
"""

import json
import re
import struct

from program import DATA, ProgramTest, contents_of, safetensors

MODELS = sorted(path for path in DATA.glob("stored/*/*") if path.suffix in (".pt2", ".graft"))
TEXTS = [path for path in MODELS if path.suffix == ".graft"]
ARCHIVES = [path for path in MODELS if path.suffix == ".pt2"]
OWN_OPS = DATA.parents[1] / "include/graft/custom"


def outputs_in(path):
    """The dtype, the shape and the elements of each."""
    content = path.read_bytes()
    start = 8 + int.from_bytes(content[:8], "little")
    found = {}
    for name, tensor in json.loads(content[8:start]).items():
        if not name.startswith("input."):
            first, last = tensor["data_offsets"]
            code = {"F32": "<f", "I8": "<b", "I64": "<q"}[tensor["dtype"]]
            elements = [element for (element,) in struct.iter_unpack(code, content[start + first : start + last])]
            found[name] = tensor["dtype"], tensor["shape"], elements
    return found


def without_comments(text):
    return re.sub(r" +#.*", "", text)


class Stored(ProgramTest):
    def test_each_of_grafts_own_ops_is_stored_in_both_formats(self):
        sources = "".join(path.read_text(encoding="utf-8") for path in OWN_OPS.rglob("*.hpp"))
        declared = set(re.findall(r'"graft::(\w+)\(', sources))
        self.assertIn("multi_slice", declared)
        for models in (TEXTS, ARCHIVES):
            printed = "".join(self.output_of("print", model) for model in models)
            self.assertEqual(set(re.findall(r"\bgraft\.(\w+)\.default\(", printed)), declared)

    def test_every_node_is_understood(self):
        for model in MODELS:
            with self.subTest(model):
                self.assertEqual(json.loads(self.output_of("check", model, "--json"))["unchecked"], [])

    def test_the_outputs_are_pytorchs(self):
        for model in MODELS:
            with self.subTest(model):
                tensors = model.with_suffix(".safetensors")
                self.output_of("run", model, "--inputs", tensors, "-o", "y.safetensors")
                found, expected = outputs_in(self.folder / "y.safetensors"), outputs_in(tensors)
                self.assertEqual(found.keys(), expected.keys())
                for name, (dtype, shape, elements) in expected.items():
                    self.assertEqual(found[name][:2], (dtype, shape), name)
                    for x, y in zip(found[name][2], elements, strict=True):
                        self.assertAlmostEqual(x, y, delta=1e-5 * (1 + abs(y)), msg=name)

    def test_saving_an_archive_again_loses_nothing(self):
        for archive in ARCHIVES:
            with self.subTest(archive):
                self.output_of("opt", archive, "--keep-custom-ops", "-o", "again.pt2")
                self.assertEqual(contents_of(self.folder / "again.pt2"), contents_of(archive))

    def test_printing_a_text_again_loses_only_its_comments(self):
        for text in TEXTS:
            with self.subTest(text):
                printed = self.output_of("print", text)
                self.assertEqual(without_comments(printed), without_comments(text.read_text(encoding="utf-8")))

    def test_a_node_still_names_its_rule(self):
        printed = self.output_of("print", DATA / "stored/0.1.0/regions.pt2")
        self.assertRegex(printed, r"%linear: .* by mm_to_linear at make_archives.py:66")

    def test_annotations_are_still_read(self):
        written = (DATA / "stored/0.2.0/annotations.graft").read_text(encoding="utf-8")
        self.assertEqual(without_comments(self.output_of("print", DATA / "stored/0.2.0/annotations.pt2")), written)
        self.assertRegex(self.output_of("print", DATA / "stored/0.2.0/custom.pt2"), r'_softmax.*"npu.engine"="vector"')

    def test_guards_still_refuse(self):
        header = {"input.0": {"dtype": "F32", "shape": [5, 8], "data_offsets": [0, 160]}}
        five_rows = self.write("x.safetensors", safetensors(header, bytes(160)))
        for name in ("guards.pt2", "guards.graft", "guards_region.pt2"):
            with self.subTest(name):
                done = self.graft("run", DATA / "stored/0.2.0" / name, "--inputs", five_rows, "-o", "y.safetensors")
                self.assert_refused(done, "size()[0] != 5")
