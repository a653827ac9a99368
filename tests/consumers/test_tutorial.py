"""Follows docs/tutorial.md in an empty folder, with the package at ~/graft."""

import re
import unittest

from workspace import CHECKOUT, empty_folder, package, run

PAGE = (CHECKOUT / "docs/tutorial.md").read_text(encoding="utf-8")
#: A file is a code block after a paragraph that begins with its name.
FILES = dict(re.findall(r"^`([\w.]+)`[^\n]*:\n\n```\w*\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL))
CONSOLE = "".join(re.findall(r"^```console\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL))
#: Each command with the output shown after it.
STEPS = re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", CONSOLE, re.MULTILINE)


class Tutorial(unittest.TestCase):
    def test_the_page_shows_the_files(self) -> None:
        files = {path.name: path.read_text(encoding="utf-8") for path in (CHECKOUT / "docs/tutorial").iterdir()}
        self.assertEqual(FILES, files)

    def test_the_files_are_short(self) -> None:
        self.assertEqual(len(FILES), 3)
        self.assertLess(sum(text.count("\n") for text in FILES.values()), 60)

    def test_the_commands_give_what_is_shown(self) -> None:
        package()
        folder = empty_folder()
        for name, text in FILES.items():
            (folder / name).write_text(text, encoding="utf-8")
        self.assertTrue(any(shown for _, shown in STEPS))
        for command, shown in STEPS:
            with self.subTest(command):
                output = run("bash", "-c", command, cwd=folder)
                if shown:
                    self.assertEqual(output, shown)
        self.assertIn("fuse for the NPU", run(folder / "build/my-opt", "opt", "--list"))
