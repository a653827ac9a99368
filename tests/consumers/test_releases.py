"""The examples and the tutorial of each release build against today's package, unchanged, and run."""

import os
import re
import unittest

from workspace import CHECKOUT, attempt, empty_folder, package, pkg_config_folder, run

#: The commit of each release. No commit can name itself, so a release is added when the changelog gets a later section.
RELEASES = {"0.1.0": "2fe8afd"}


class Changelog(unittest.TestCase):
    def test_each_earlier_release_has_its_commit(self):
        sections = re.findall(r"^## (\S+)", (CHECKOUT / "CHANGELOG.md").read_text(encoding="utf-8"), re.MULTILINE)
        self.assertIn("0.1.0", sections)
        self.assertEqual([release for release in sections[1:] if release not in RELEASES], [])


class Releases(unittest.TestCase):
    def setUp(self):
        for release, commit in RELEASES.items():
            if attempt("git", "cat-file", "-e", commit, cwd=CHECKOUT).returncode != 0:
                self.skipTest(f"SKIPPED: this checkout lacks the commit of release {release}")

    def test_their_programs_keep_working(self):
        for release, commit in RELEASES.items():
            folder = empty_folder()
            run("git", "archive", "-o", folder / "release.tar", commit, "docs", "tests/data", cwd=CHECKOUT)
            run("tar", "xf", "release.tar", cwd=folder)
            sources = sorted(folder.glob("docs/examples/*.cpp"))
            self.assertGreater(len(sources), 5)
            for source in sources:
                with self.subTest(release, source=source.name):
                    self.build_and_run(folder, source)
            with self.subTest(release, source="the tutorial"):
                gate = folder / "docs/tutorial/gate.graft"
                output = self.build_and_run(folder, gate.with_name("my_opt.cpp"), "opt", gate, "-p", "npu")
                self.assertRegex(output, r"fuse_swish +1 ")

    def test_the_headers_that_their_manuals_name_are_there(self):
        for commit in RELEASES.values():
            found = run(
                "git", "grep", "-hoE", "<graft/[a-z0-9_/]+.hpp>", commit, "--", "docs", "README.md", cwd=CHECKOUT
            )
            headers = set(re.findall("<(.*)>", found))
            self.assertEqual([name for name in sorted(headers) if not (package() / "include" / name).is_file()], [])

    def build_and_run(self, folder, source, *arguments):
        """A source without a `main` is only compiled."""
        options = ["--cflags", "--libs", "graft-driver"]
        flags = run("pkg-config", *options, PKG_CONFIG_PATH=pkg_config_folder(package())).split()
        command = [os.environ.get("CXX", "c++"), "-std=c++20", source]
        if not re.search(r"^int main\(|_WITH_MAIN", source.read_text(encoding="utf-8"), re.MULTILINE):
            return run(*command, "-fsyntax-only", *flags, cwd=folder)
        run(*command, "-o", source.with_suffix(""), *flags, cwd=folder)
        return run(source.with_suffix(""), *arguments, cwd=folder)
