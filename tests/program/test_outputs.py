"""A command changes all of its files or none, and writes what is no file in place."""

import fcntl
import json
import os
import signal
import stat
import subprocess
import time
import zipfile
from pathlib import Path

from program import DATA, ProgramTest, safetensors

TEXT = "input %x: f32[64, 8] %a = aten.exp(%x) %b = aten.sin(%a) %c = aten.cos(%b) return %c"


def into(path, flags=os.O_WRONLY):
    return lambda: os.dup2(os.open(path, flags), 1)


def into_a_closed_pipe():
    reading, writing = os.pipe()
    os.close(reading)
    os.dup2(writing, 1)


class OutputTest(ProgramTest):
    def setUp(self):
        super().setUp()
        self.write("in.graft", TEXT)
        self.write("two.txt", "exp cos")
        self.write("one.txt", "sin")
        header = {"input.0": {"dtype": "F32", "shape": [64, 8], "data_offsets": [0, 2048]}}
        self.write("x.st", safetensors(header, bytes(2048)))

    def files(self):
        return {path: path.is_file() and path.read_bytes() for path in self.folder.rglob("*")}

    def assert_changes_nothing(self, line, reason, **options):
        before = self.files()
        self.assert_refused(self.graft(*line.split(), **options), reason)
        self.assertEqual(self.files(), before, line)


class Together(OutputTest):
    def test_a_report_that_cannot_be_printed_saves_nothing(self):
        self.write("old", "old")
        self.output_of("partition", "in.graft", "--ops", "two.txt", "--regions", "parts")
        for line in [
            "opt in.graft -o in.graft",
            "run in.graft --inputs x.st -o old",
            "place in.graft --chip v5p -o old",
            "chunk in.graft --budget 1 --svg old -o new",
            "partition in.graft --ops one.txt --regions parts -o old",
            "partition in.graft --ops one.txt --regions new/parts --json",
            "compare in.graft in.graft --inputs x.st --html old --save-tensors new --save-shadows newer",
        ]:
            for prepare in (into("/dev/full"), into_a_closed_pipe):
                self.assert_changes_nothing(line, "so nothing is saved", prepare=prepare)

    def test_a_last_file_that_fails_takes_the_others_with_it(self):
        self.write("old", "old")
        for line in [
            "chunk in.graft --pieces 2 --svg old -o gone/out.pt2",
            "partition in.graft --ops two.txt --regions parts -o gone/out.pt2",
            "compare in.graft in.graft --inputs x.st --html old --save-shadows /dev/full",
        ]:
            self.assert_changes_nothing(line, "it cannot be written")

    def stalled(self, line, temporaries):
        """Starts the command with a full pipe for its report, and waits until it has staged its files."""
        reading, writing = os.pipe()
        self.addCleanup(os.close, reading)
        os.write(writing, bytes(fcntl.fcntl(writing, fcntl.F_GETPIPE_SZ)))
        command = [Path(os.environ["GRAFT_PROGRAM"]).resolve(), *line.split()]
        process = subprocess.Popen(command, cwd=self.folder, stdout=writing, stderr=subprocess.DEVNULL)
        self.addCleanup(process.kill)
        os.close(writing)
        while process.poll() is None and sum(p.stat().st_size > 0 for p in self.folder.glob(".graft-*")) < temporaries:
            time.sleep(0.01)
        return process, reading

    def test_a_signal_leaves_nothing_behind(self):
        before = self.files()
        process, _ = self.stalled("chunk in.graft --pieces 2 --svg new.svg -o in.graft", 2)
        process.terminate()
        self.assertEqual(process.wait(), -signal.SIGTERM)
        self.assertEqual(self.files(), before)

    def test_a_rename_that_fails_undoes_those_before_it(self):
        self.write("old.svg", "old")
        before = self.files()
        process, pipe = self.stalled("chunk in.graft --pieces 2 --svg old.svg -o out.pt2", 2)
        (self.folder / "out.pt2").mkdir()
        while os.read(pipe, 1 << 16):
            pass
        self.assertEqual(process.wait(), 2)
        (self.folder / "out.pt2").rmdir()
        self.assertEqual(self.files(), before)


class Targets(OutputTest):
    def test_standard_output_is_appended_to_and_gets_no_report(self):
        log = self.write("log", "first\n")
        line = "chunk in.graft --pieces 2 -o /dev/null --svg /dev/stdout"
        done = self.graft(*line.split(), prepare=into(log, os.O_WRONLY | os.O_APPEND))
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertRegex(log.read_text(), r"(?s)^first\n<.*</svg>\s*$")
        self.assertIn("wrote /dev/null", done.stderr)

    def test_a_pipe_gets_the_bytes_of_a_file(self):
        os.mkfifo(self.folder / "pipe")
        pipe = os.open(self.folder / "pipe", os.O_RDONLY | os.O_NONBLOCK)
        self.addCleanup(os.close, pipe)
        for name in ("pipe", "out.pt2"):
            self.output_of("opt", "in.graft", "-o", name)
        self.assertEqual(os.read(pipe, 1 << 16), (self.folder / "out.pt2").read_bytes())
        self.assertTrue((self.folder / "pipe").is_fifo())

    def test_a_file_keeps_its_form_and_its_permissions_in_place(self):
        for command in (["opt"], ["chunk", "--pieces", "2"], ["partition", "--ops", "one.txt"]):
            text = self.write("model.ir", TEXT)
            text.chmod(0o640)
            self.output_of(*command, "model.ir", "-o", "./model.ir")
            self.assertTrue(text.read_bytes().startswith(b"graft 1\n"))
            self.assertEqual(stat.S_IMODE(text.stat().st_mode), 0o640)
        archive = self.write("model.txt", (DATA / "cond.pt2").read_bytes())
        self.output_of("opt", archive, "-o", archive)
        self.assertTrue(zipfile.is_zipfile(archive))

    def test_what_lies_beside_the_model_in_its_archive_is_not_lost_in_place(self):
        with zipfile.ZipFile(self.write("m.pt2", (DATA / "cond.pt2").read_bytes()), "a") as archive:
            archive.writestr("notes.txt", "mine")
        self.assert_changes_nothing("opt m.pt2 -o m.pt2", "would lose its entry notes.txt")


class Regions(OutputTest):
    def setUp(self):
        super().setUp()
        self.output_of("partition", "in.graft", "--ops", "two.txt", "--regions", "parts")

    def test_those_of_an_earlier_run_go_and_other_files_stay(self):
        others = ["notes.txt", "region_01.pt2", "region_1.pt2.old"]
        for name in others:
            self.write(f"parts/{name}", "mine")
        found = json.loads(self.output_of("partition", "in.graft", "--ops", "one.txt", "--regions", "parts", "--json"))
        self.assertEqual(len(found["regions"]), 1)
        self.assertCountEqual(os.listdir(self.folder / "parts"), ["region_0.pt2", *others])
        self.assertIn("aten.sin", self.output_of("print", "parts/region_0.pt2"))

    def test_another_file_with_the_name_of_one_is_not_removed(self):
        line = "partition in.graft --ops one.txt --regions parts"
        self.assert_changes_nothing(line + " -o parts/region_7.pt2", "would pass for a region")
        self.assert_changes_nothing("partition parts/region_1.pt2 --ops one.txt --regions parts", "it is IN")
        self.write("parts/region_7.pt2", (DATA / "cond.pt2").read_bytes())
        self.assert_changes_nothing(line, "region_7.pt2: it is no region")


class Readable(OutputTest):
    def test_json_is_written_exactly_as_deep_as_it_is_read(self):
        def text(depth):
            value = '{"as_new":' + "[" * depth + "0" + "]" * depth + "}"
            return f"input %x: f32[2] %y: f32[2] = unknown a.b.c(%x, opaque('{value}')) return %y"

        self.output_of("opt", self.write("in.graft", text(247)), "-o", "out.pt2")
        self.output_of("print", "out.pt2")
        self.write("in.graft", text(248))
        self.assert_changes_nothing("opt in.graft -o out.pt2", "the limit of 256 levels")

    def test_what_no_archive_can_hold(self):
        for text, reason in [
            (f"input %x: f32[n] %y: f32[{'f(' * 70}n{')' * 70}] = unknown a.b.c(%x) return %y", "limit of 64 levels"),
            ("unknown a.b.c(opaque('}')) return", "must be a JSON object"),
        ]:
            self.write("in.graft", text)
            self.assert_changes_nothing("opt in.graft -o out.pt2", reason)

    def test_a_text_that_would_be_too_deep(self):
        text = "input %x: f32[2] %y = aten.exp(%x) return %y"
        for _ in range(127):
            text = f"input %x: f32[2] %y: f32[2] = higher_order.wrap(@0, [%x]) @0 {{ {text} }} return %y"
        self.output_of("opt", self.write("in.graft", text), "-o", "in.graft")
        self.assert_changes_nothing("partition in.graft --ops two.txt -o in.graft", "the limit of 128 levels")
