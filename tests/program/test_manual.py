"""The manual's samples are those that the tests build, its commands run, and its links lead somewhere."""

import os
import re
import shlex
import shutil
import subprocess
import unittest
from pathlib import Path

from program import DATA, ProgramTest, safetensors

ROOT = Path(__file__).resolve().parents[2]
PAGES = {path: path.read_text(encoding="utf-8") for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
#: For each language, the files that the tests build.
BUILT = {
    "cpp": ["docs/examples/**/*.[ch]pp", "docs/tutorial/*.cpp"],
    "cmake": ["tests/consumers/*/CMakeLists.txt", "docs/tutorial/CMakeLists.txt"],
    "python": ["docs/examples/*.py"],
    "meson": ["tests/consumers/*/meson.build"],
}


def blocks(language):
    pattern = re.compile(rf"^```{language}\n(.*?)^```", re.MULTILINE | re.DOTALL)
    return [(page.name, block) for page, text in PAGES.items() for block in pattern.findall(text)]


def bare(code):
    return re.sub(r"//.*|# .*|\s", "", code)


def has_in_order(source, lines):
    place = 0
    for line in lines:
        if (place := source.find(line, place)) < 0:
            return False
        place += len(line)
    return True


class Pages(unittest.TestCase):
    def test_each_sample_is_from_a_file_that_is_built(self):
        # The test of the Python package builds the tutorial's last section from the page itself.
        module = bare(PAGES[ROOT / "docs/tutorial.md"].partition("## 5. ")[2].replace("```", "\n"))
        for language, patterns in BUILT.items():
            sources = [bare(path.read_text(encoding="utf-8")) for pattern in patterns for path in ROOT.glob(pattern)]
            sources.append(module)
            self.assertTrue(blocks(language))
            for page, block in blocks(language):
                with self.subTest(page):
                    lines = [bare(line) for line in block.splitlines()]
                    self.assertTrue(any(has_in_order(source, lines) for source in sources), block)

    def test_links(self):
        for page, text in PAGES.items():
            prose = re.sub(r"```.*?```|`[^`\n]*`", "", text, flags=re.DOTALL)
            for file, _, anchor in (link.partition("#") for link in re.findall(r"\]\(([^)]+)\)", prose)):
                with self.subTest(page=page.name, file=file, anchor=anchor):
                    target = (page.parent / file).resolve() if file else page
                    self.assertTrue(target.exists())
                    titles = re.findall(r"^#+ (.*)", PAGES.get(target, ""), re.MULTILINE)
                    self.assertIn(anchor, ["", *(re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles)])

    def test_the_index_lists_every_page(self):
        index = ROOT / "docs/README.md"
        listed = re.findall(r"^\| \[.*?\]\((.*?)\)", PAGES[index], re.MULTILINE)
        self.assertCountEqual([ROOT / "README.md", index, *(index.parent / name for name in listed)], PAGES)

    @unittest.skipUnless(shutil.which("g++-12"), "SKIPPED: the error is that of g++-12, which is not on PATH")
    def test_the_readme_shows_the_error_of_the_compiler(self):
        source = (ROOT / "docs/examples/first_rule.cpp").read_text(encoding="utf-8")
        source = source.replace("linear(x, w, b)", 'linear(x, w, capture<"bias">)')
        command = ["g++-12", "-std=c++20", f"-I{ROOT}/include", "-fsyntax-only", "-x", "c++", "-"]
        done = subprocess.run(command, input=source, capture_output=True, text=True, env=os.environ | {"LC_ALL": "C"})
        shown = re.search(r"^    (error: .*\n.*)", PAGES[ROOT / "README.md"], re.MULTILINE)[1]
        self.assertEqual(bare(re.search("error: .*", done.stderr)[0]), bare(shown))


class Commands(ProgramTest):
    def test_the_commands_run(self):
        """Every model that they name is the demo, so they may answer no."""
        pattern = re.compile(r"^    (?:\$ )?(?:build/)?graft ([a-z]+ +[a-z][^|\n]*)", re.MULTILINE)
        commands = [shlex.split(command) for text in PAGES.values() for command in pattern.findall(text)]
        self.assertGreater(len(commands), 15)
        header = {"input.0": {"dtype": "F32", "shape": [2, 3, 8, 8], "data_offsets": [0, 1536]}}
        contents = {
            ".pt2": (DATA / "demo.pt2").read_bytes(),
            ".safetensors": safetensors(header, bytes(1536)),
            ".txt": re.search(r"^    # Comments start.*?\n\n", PAGES[ROOT / "docs/formats.md"], re.M | re.S)[0],
        }
        for command in commands:
            with self.subTest(shlex.join(command)):
                for word in command:
                    if Path(word).suffix in contents:
                        self.write(word, contents[Path(word).suffix])
                done = self.graft(*command)
                self.assertIn(done.returncode, (0, 1), done.stderr)

    def test_the_changelog_has_the_version(self):
        version = self.output_of("--version").removeprefix("graft ").strip()
        self.assertIn(f"\n## {version}\n", (ROOT / "CHANGELOG.md").read_text(encoding="utf-8"))

    def test_the_sample_of_the_text_format_reads(self):
        text = re.search(r"^    graft 1\n.*?\n\n", PAGES[ROOT / "docs/text-format.md"], re.MULTILINE | re.DOTALL)[0]
        self.assertIn("%t: f32[4, 3]{1, 4}", self.output_of("print", self.write("in.graft", text)))
