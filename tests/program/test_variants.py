"""An archive that went through other people's tools is the same model."""

import json
import re
import subprocess
import zipfile

from program import DATA, PROGRAM_ENTRY, ProgramTest, contents_of, entries_of

ORIGINAL = DATA / "weights.pt2"


class Variants(ProgramTest):
    def setUp(self):
        super().setUp()
        self.entries = entries_of(ORIGINAL)

    def assert_same_model(self, path, output="out.pt2"):
        self.assertEqual(self.output_of("print", path), self.output_of("print", ORIGINAL))
        self.output_of("opt", path, "-o", output)
        self.assertEqual(contents_of(self.folder / output), contents_of(ORIGINAL))

    def test_zipped_again(self):
        for method in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            for top in ("", "m/", "./m/", "Downloads/modèle 2/"):
                with self.subTest(method=method, top=top):
                    self.assert_same_model(self.zip(dict(reversed(self.entries.items())), top, method))

    def test_zipped_into_a_pipe_with_a_comment(self):
        with (
            (self.folder / "in.pt2").open("wb") as file,
            subprocess.Popen(["cat"], stdin=subprocess.PIPE, stdout=file) as pipe,
            zipfile.ZipFile(pipe.stdin, "w", zipfile.ZIP_DEFLATED) as archive,
        ):
            archive.comment = b"the final model"
            for name, content in self.entries.items():
                with archive.open("m/" + name, "w", force_zip64=True) as entry:
                    entry.write(content)
        self.assert_same_model("in.pt2")

    def test_folders_and_litter(self):
        litter = {"m/": b"", "m/models/": b"", "__MACOSX/": b"", "m/.DS_Store": b"\0\0\0\1Bud1"}
        litter |= {"__MACOSX/m/._archive_format": b"\0\5\26\7", "__MACOSX/m/models/._model.json": b"\0\5\26\7"}
        self.assert_same_model(self.zip(litter | {"m/" + name: data for name, data in self.entries.items()}, ""))

    def test_litter_beside_each_file(self):
        litter = {re.sub(r"([^/]+)$", r"._\1", name): b"\0\5\26\7" for name in self.entries}
        self.assert_same_model(self.zip(self.entries | litter))
        self.output_of("opt", "in.pt2", "-p", "fold", "-o", "out.pt2")

    def test_two_models_in_one_archive(self):
        both = {top + name: data for top in ("a/", "b/") for name, data in self.entries.items()}
        self.assert_refused(self.graft("print", self.zip(both, "")), "it holds two models, in a/ and b/")

    def test_what_a_download_leaves_instead(self):
        for content, reason in [(b"<!DOCTYPE html>", "an HTML or XML page"), (b"\x08\x07\x12\x07pytorch", "no zip")]:
            self.assert_refused(self.graft("print", self.write("in.pt2", content)), reason)

    def test_an_archive_on_standard_input(self):
        with ORIGINAL.open("rb") as file:
            self.assert_refused(self.graft("print", "-", stdin=file), "name its file")

    def test_other_names(self):
        for name in ("model.zip", "model", "MODEL.PT2", "model.graft", "größe 2/mon modèle (1).pt2", "模型.pt2"):
            with self.subTest(name):
                self.assert_same_model(self.write(name, ORIGINAL.read_bytes()), f"{name} copy.pt2")

    def test_json_that_was_edited(self):
        for spell in [
            lambda data: json.dumps(data, indent=2).encode() + b"\n",
            lambda data: json.dumps(data).encode("utf-8-sig"),
            lambda data: json.dumps(data, indent="\t", sort_keys=True).replace("\n", "\r\n").encode(),
        ]:
            edited = {name: spell(json.loads(text)) for name, text in self.entries.items() if name.endswith(".json")}
            self.assert_same_model(self.zip(self.entries | edited))

    def test_what_a_newer_pytorch_adds_survives_the_passes(self):
        program = json.loads(self.entries[PROGRAM_ENTRY])
        program["schema_version"]["minor"] += 50
        program["new_field"] = {"a": [1, None]}
        nodes = program["graph_module"]["graph"]["nodes"]
        nodes[-1]["new_field"] = "text"
        nodes[-1]["inputs"].append({"name": "new_argument", "arg": {"as_new_kind": {"x": 1.5}}, "kind": 2})
        added = {PROGRAM_ENTRY: json.dumps(program).encode(), "data/new_part/0": b"\1\2"}
        self.output_of("opt", self.zip(self.entries | added), "-p", "lower,fold,fuse", "-o", "out.pt2")
        saved = contents_of(self.folder / "out.pt2")
        self.assertEqual(saved["data/new_part/0"], b"\1\2")
        self.assertEqual(saved[PROGRAM_ENTRY]["new_field"], program["new_field"])
        last = saved[PROGRAM_ENTRY]["graph_module"]["graph"]["nodes"][-1]
        self.assertEqual((last["new_field"], last["inputs"][-1]), ("text", nodes[-1]["inputs"][-1]))
