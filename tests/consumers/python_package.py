"""The Python package installs in each way outside the checkout, and a back end builds a module of its own on it.

It runs under a Python that has PyTorch, nanobind and scikit-build-core.
"""

import re
import shutil
import sys
import unittest
from functools import cache

from workspace import CHECKOUT, ROOT, empty_folder, repository, run, wrap_graft

PAGE = (CHECKOUT / "docs/tutorial.md").read_text(encoding="utf-8").partition("## 5. ")[2]
#: The code blocks of the tutorial's last section, by their languages.
BLOCKS = dict(re.findall(r"^```(\w+)\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL))
TUTORIAL = CHECKOUT / "docs/tutorial"
DEMO = CHECKOUT / "tests/data/demo.pt2"
LOWER = f"""
import graft, torch
program = torch.export.load("{DEMO}")
lowered = graft.opt(program, "lower")
torch.testing.assert_close(*(one.module()(*program.example_inputs[0]) for one in (lowered, program)))
print(graft.__file__, "aten.linear" in lowered.graph_module.code)
"""
#: One build folder and no optimisation, so that ccache serves all ways but the first.
SETTINGS = ["--no-build-isolation", "--no-deps", "--no-index", f"-Cbuild-dir={ROOT / 'build'}"]
SETTINGS += ["-Ccmake.define.CMAKE_CXX_FLAGS_RELEASE=-O0"]


def environment():
    """The folder of the programs of a new environment, which sees the packages of this one."""
    shutil.rmtree(ROOT / "build", ignore_errors=True)
    run(sys.executable, "-m", "venv", "--system-site-packages", "--without-pip", folder := empty_folder())
    return folder / "bin"


def installed(source):
    programs = environment()
    run(programs / "python", "-m", "pip", "install", *SETTINGS, source, TMPDIR=str(ROOT))
    return programs


@cache
def from_the_folder():
    return installed(repository() / "tools/python")


def module_project():
    """A new folder with the source of the tutorial's module."""
    folder = empty_folder()
    (folder / "my_opt.cpp").write_text((TUTORIAL / "my_opt.cpp").read_text().partition("int main")[0] + BLOCKS["cpp"])
    return folder


class Package(unittest.TestCase):
    def assert_lowers(self, programs):
        file, is_lowered = run(programs / "python", "-W", "ignore", "-c", LOWER).split()
        self.assertEqual((file.startswith(str(programs.parent)), is_lowered), (True, "True"))
        self.assertIn("nodes: 55 -> 27", run(programs / "graft", "opt", DEMO, "-p", "lower"))

    def test_from_the_folder(self):
        self.assert_lowers(from_the_folder())

    def test_from_a_wheel(self):
        wheels = empty_folder()
        run(environment() / "python", "-m", "pip", "wheel", *SETTINGS, "-w", wheels, repository() / "tools/python")
        (wheel,) = wheels.iterdir()
        self.assert_lowers(installed(wheel))

    def test_from_git(self):
        self.assert_lowers(installed(f"git+{repository().as_uri()}#subdirectory=tools/python"))

    def test_its_types_are_known(self):
        (script := empty_folder() / "wrong.py").write_text("import graft\ngraft.passes()[0].name + 1\n")
        (config := script.with_name("mypy.ini")).write_text("[mypy]\n[mypy-torch.*,sympy.*]\nfollow_imports = skip\n")
        with self.assertRaisesRegex(AssertionError, r'Unsupported operand types for \+ \("str" and "int"\)'):
            run(from_the_folder() / "python", "-m", "mypy", "--config-file", config, script)

    def assert_is_the_tutorials(self, folder):
        """The folder has the module `my_npu`, which shares nothing with others."""
        (module,) = folder.glob("my_npu*.so")
        self.assertEqual(run("nm", "--dynamic", "--defined-only", "--just-symbols", module).split(), ["PyInit_my_npu"])
        apart = """
import graft
program = torch.export.export(torch.fx.symbolic_trace(lambda x: x.sigmoid() * x), (x,))
assert "aten.silu" in my_npu.opt(program, "npu").graph_module.code
assert "npu" not in [one.name for one in graft.passes()]
assert my_npu.Pass("lower").uuid() != graft.Pass("lower").uuid()
"""
        run(from_the_folder() / "python", "-c", BLOCKS["python"] + apart, PYTHONPATH=str(folder))

    def test_the_tutorial_ends_with_a_module(self):
        folder = module_project()
        lists = (TUTORIAL / "CMakeLists.txt").read_text().splitlines(keepends=True)
        (folder / "CMakeLists.txt").write_text("".join(lists[:-3]) + BLOCKS["cmake"])
        run("bash", "-ec", f"PATH={from_the_folder()}:$PATH\n{BLOCKS['shell']}", cwd=folder)
        self.assert_is_the_tutorials(folder / "module")

    def test_meson_builds_that_module(self):
        folder = module_project()
        wrap_graft(folder, "graft-python")
        (folder / "meson.build").write_text(
            "project('my_npu', 'cpp', default_options: ['cpp_std=c++20', 'buildtype=plain'])\n"
            "shared_module('my_npu', 'my_opt.cpp', name_prefix: '', dependencies: dependency('graft-python'))\n"
        )
        run("meson", "setup", "module", f"-Dgraft:python={sys.executable}", cwd=folder)
        run("meson", "compile", "-C", "module", cwd=folder)
        self.assert_is_the_tutorials(folder / "module")
