"""Builds and runs a project outside the checkout in each way of getting graft."""

import json
import shlex
import unittest
from pathlib import Path

from workspace import (
    BUILD,
    CHECKOUT,
    attempt,
    empty_folder,
    package,
    pkg_config_folder,
    project,
    repository,
    run,
    wrap_graft,
)

CORE_OUTPUT = "rewrites: 1, nodes: 1\n"
DEMO = CHECKOUT / "tests/data/demo.pt2"
OWN_FLAGS = "-Werror|-Wconversion|-march|-ffp-contract|tools/graft"


def without(*packages: str) -> list[str]:
    return [f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON" for name in packages]


BOOST_ALONE = without("simdjson", "ZLIB", "Eigen3", "CLI11", "doctest", "Python3", "MLIR")
CMAKE = ["cmake", "-S", ".", "-B", "build", "-G", "Ninja", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON"]


def compile_commands(folder: Path) -> dict[str, str]:
    """By the source's path in the project."""
    entries = json.loads((folder / "build/compile_commands.json").read_text(encoding="utf-8"))
    return {str(Path(e["directory"], e["file"]).resolve().relative_to(folder)): e["command"] for e in entries}


def wrapped_project() -> Path:
    folder = project("meson")
    wrap_graft(folder, "graft, graft-driver")
    return folder


def cloned_project() -> Path:
    folder = project("subdirectory")
    run("git", "clone", repository(), "graft", cwd=folder)
    return folder


class Consumer(unittest.TestCase):
    def check_core(self, folder: Path) -> None:
        """The configured project compiles its one source, with none of our flags or outer dependencies, and runs."""
        commands = compile_commands(folder)
        self.assertEqual(list(commands), ["core.cpp"])
        self.assertNotRegex(commands["core.cpp"], OWN_FLAGS)
        run("ninja", "-C", "build", cwd=folder)
        self.assertEqual(run(folder / "build/consumer"), CORE_OUTPUT)
        headers = run("ninja", "-C", "build", "-t", "deps", cwd=folder)
        self.assertIn("boost/hana", headers)
        self.assertNotRegex(headers, "simdjson|zlib.h|Eigen/|CLI/|doctest")

    def check_lowers(self, program: Path) -> None:
        folder = empty_folder()
        run(program, "opt", DEMO, "-p", "lower", "-o", "lowered.pt2", cwd=folder)
        before, after = (run(program, "print", model) for model in (DEMO, folder / "lowered.pt2"))
        self.assertLess(after.count(" = aten."), before.count(" = aten."))
        self.assertIn(" = aten.linear.", after)


class FromThePackage(Consumer):
    def probe(self, arguments: str, *options: str, then: str = "") -> tuple[bool, str]:
        """Whether a project with `find_package(graft <arguments>)` configures, and CMake's output on one line."""
        folder = project()
        (folder / "CMakeLists.txt").write_text(
            f"cmake_minimum_required(VERSION 3.22)\nproject(probe CXX)\nfind_package(graft {arguments})\n{then}\n",
            encoding="utf-8",
        )
        result = attempt(*CMAKE, f"-DCMAKE_PREFIX_PATH={package()}", *options, cwd=folder)
        return result.returncode == 0, " ".join(result.stdout.split())

    def test_the_program_lowers_a_model(self) -> None:
        self.check_lowers(package() / "bin/graft")

    def test_the_program_finds_the_libtorch_back_end(self) -> None:
        self.assertTrue((package() / "bin/graft").is_file())
        beside = package() / "bin/graft-libtorch"
        self.assertEqual(beside.exists(), (package() / "lib/cmake/graft/graft-libtorch-targets.cmake").exists())
        if not beside.exists():
            beside.write_text('#!/bin/sh\necho "handed over: $1"\n', encoding="utf-8")
            beside.chmod(0o755)
            self.addCleanup(beside.unlink)
            arguments = ["run", DEMO, "--inputs", "x.safetensors", "-o", "y.safetensors", "--backend", "libtorch"]
            self.assertEqual(run(package() / "bin/graft", *arguments), "handed over: run\n")

    def test_no_file_names_the_checkout_or_our_flags(self) -> None:
        files = [*package().rglob("*.cmake"), *package().rglob("*.pc")]
        self.assertGreater(len(files), 10)
        for file in files:
            text = file.read_text(encoding="utf-8")
            self.assertNotIn(f"{CHECKOUT}/", text, file)
            self.assertNotIn(f"{BUILD}/", text, file)
            self.assertNotRegex(text, OWN_FLAGS, file)

    def test_find_package(self) -> None:
        folder = project("find_package")
        run(*CMAKE, f"-DCMAKE_PREFIX_PATH={package()}", *BOOST_ALONE, cwd=folder)
        self.check_core(folder)

    def test_each_component_needs_only_its_own_dependencies(self) -> None:
        for component, unneeded in {
            "io": ["Eigen3", "CLI11", "MLIR"],
            "holds": ["simdjson", "ZLIB", "CLI11", "MLIR"],
            "eval": ["CLI11", "MLIR"],
            "cli": ["MLIR"],
            "mlir": ["simdjson", "Eigen3", "CLI11"],
        }.items():
            with self.subTest(component):
                if component == "mlir" and not any(package().rglob("graft-mlir-targets.cmake")):
                    self.skipTest("SKIPPED: the package was built without GRAFT_WITH_MLIR")
                use = f"add_executable(user core.cpp)\ntarget_link_libraries(user graft::{component})"
                found, output = self.probe(f"REQUIRED COMPONENTS {component}", *without("doctest", *unneeded), then=use)
                self.assertTrue(found, output)

    def test_holds_needs_no_json_or_zip_library(self) -> None:
        folder = project()
        flags = run("pkg-config", "--cflags", "--libs", "graft-holds", PKG_CONFIG_PATH=pkg_config_folder(package()))
        self.assertNotRegex(flags, r"simdjson|-lz\b")
        run("c++", "-std=c++20", "-MD", "-MF", "headers", "holds.cpp", *shlex.split(flags), "-o", "user", cwd=folder)
        self.assertNotRegex((folder / "headers").read_text(encoding="utf-8"), "simdjson|zlib.h|CLI/")
        self.assertEqual(run(folder / "user"), "right: holds, wrong: fails\n")

    def test_an_optional_component_may_be_missing(self) -> None:
        show = 'message("found ${graft_FOUND}, io ${graft_io_FOUND}, cli ${graft_cli_FOUND}")'
        found, output = self.probe("REQUIRED OPTIONAL_COMPONENTS cli io", *without("Eigen3"), then=show)
        self.assertTrue(found, output)
        self.assertIn("found 1, io TRUE, cli FALSE", output)

    def test_wrong_requests_are_refused(self) -> None:
        for arguments, options, message in [
            ("99 REQUIRED", [], 'compatible with requested version "99"'),
            ("REQUIRED COMPONENTS gui", [], "component `gui` is unknown; there are core, io,"),
            ("REQUIRED COMPONENTS driver", without("Eigen3"), "component `driver` needs what was not found: Eigen3."),
        ]:
            with self.subTest(arguments):
                found, output = self.probe(arguments, *options)
                self.assertFalse(found)
                self.assertIn(message, output)

    def test_pkg_config(self) -> None:
        folder = project()
        (folder / "build").mkdir()
        alone = {"PKG_CONFIG_LIBDIR": pkg_config_folder(package())}
        flags = shlex.split(run("pkg-config", "--cflags", "--libs", "graft >= 0.1", **alone))
        run("ccache", "c++", "-std=gnu++20", *flags, "-c", "../core.cpp", cwd=folder / "build")
        run("c++", "core.o", "-o", "consumer", cwd=folder / "build")
        self.assertEqual(run(folder / "build/consumer"), CORE_OUTPUT)
        self.assertNotEqual(attempt("pkg-config", "--exists", "graft >= 99", **alone).returncode, 0)

    def test_meson(self) -> None:
        folder = project("meson")
        run("meson", "setup", "build", cwd=folder, PKG_CONFIG_LIBDIR=pkg_config_folder(package()))
        self.check_core(folder)

    def test_the_driver_through_meson_and_pkg_config(self) -> None:
        folder = project("meson")
        run("meson", "setup", "build", "-Ddriver=true", cwd=folder, PKG_CONFIG_PATH=pkg_config_folder(package()))
        run("ninja", "-C", "build", cwd=folder)
        self.check_lowers(folder / "build/consumer")

    def test_the_driver_from_headers_alone(self) -> None:
        folder = project()
        flags = shlex.split(
            run("pkg-config", "--cflags", "--libs", "graft-cli", PKG_CONFIG_PATH=pkg_config_folder(package()))
        )
        self.assertNotIn("-lgraft_driver", flags)
        run("c++", "-std=c++20", "-DHEADERS_ALONE", "driver.cpp", *flags, "-o", "consumer", cwd=folder)
        self.check_lowers(folder / "consumer")

    def test_the_driver_fits_into_a_shared_library(self) -> None:
        (library,) = package().rglob("libgraft_driver.a")
        shared = empty_folder() / "libplugin.so"
        run("c++", "-shared", "-o", shared, "-Wl,--whole-archive", library, "-Wl,--no-whole-archive")
        self.assertIn("compiled_driver", run("nm", "--dynamic", "--defined-only", shared))


class FromTheSources(Consumer):
    def check_driver(self, folder: Path) -> None:
        """Only its commands: the library takes minutes to compile, and the package has the same one."""
        commands = compile_commands(folder)
        self.assertNotRegex(commands["driver.cpp"], OWN_FLAGS)
        (library,) = (command for name, command in commands.items() if name.endswith("parts/commands.cpp"))
        self.assertIn("-fPIC", library)
        self.assertNotRegex(library, "-Werror|-march")
        self.assertEqual([name for name in commands if "/tests/" in name], [])
        self.assertIn("libgraft_driver.a", run("ninja", "-C", "build", "-t", "query", "consumer", cwd=folder))

    def test_fetch_content(self) -> None:
        folder = project("fetch_content")
        run(*CMAKE, f"-DGRAFT_URL={repository().as_uri()}", *BOOST_ALONE, cwd=folder)
        self.check_core(folder)

    def test_add_subdirectory(self) -> None:
        folder = cloned_project()
        run(*CMAKE, *BOOST_ALONE, cwd=folder)
        self.check_core(folder)
        run("cmake", "--install", "build", "--prefix", "installed", cwd=folder)
        self.assertFalse((folder / "installed").exists())

    def test_add_subdirectory_installs_if_asked(self) -> None:
        folder = cloned_project()
        run(*CMAKE, "-DGRAFT_INSTALL=ON", *BOOST_ALONE, cwd=folder)
        run("cmake", "--install", "build", "--prefix", "installed", cwd=folder)
        user = project()
        (user / "CMakeLists.txt").write_text((CHECKOUT / "docs/tutorial/CMakeLists.txt").read_text(encoding="utf-8"))
        refusal = attempt(*CMAKE, f"-DCMAKE_PREFIX_PATH={folder / 'installed'}", cwd=user)
        self.assertNotEqual(refusal.returncode, 0)
        self.assertIn("`driver` is not in this package, which has: core.", " ".join(refusal.stdout.split()))

    def test_add_subdirectory_with_the_driver(self) -> None:
        folder = cloned_project()
        run(*CMAKE, "-DGRAFT_WITH_DRIVER=ON", *without("doctest"), cwd=folder)
        self.check_driver(folder)

    def test_add_subdirectory_with_holds(self) -> None:
        folder = cloned_project()
        with (folder / "CMakeLists.txt").open("a", encoding="utf-8") as file:
            file.write("target_link_libraries(consumer PRIVATE graft::holds)\n")
        run(*CMAKE, "-DGRAFT_WITH_HOLDS=ON", *without("simdjson", "ZLIB", "CLI11", "doctest"), cwd=folder)
        self.assertIn("eigen3", compile_commands(folder)["core.cpp"])

    def test_meson_with_holds(self) -> None:
        folder = empty_folder()
        run("meson", "setup", "-Dio=disabled", "-Dholds=enabled", "-Dtests=disabled", folder, repository())
        found = json.loads(run("meson", "introspect", folder, "--dependencies"))
        self.assertEqual({dependency["name"] for dependency in found}, {"boost", "eigen3", "threads"})

    def test_cmake_finds_what_meson_installs(self) -> None:
        folder = project("find_package")
        options = ["-Dio=disabled", "-Dtests=disabled", f"--prefix={folder / 'installed'}"]
        run("meson", "setup", *options, folder / "graft", repository())
        run("meson", "install", "-C", folder / "graft")
        moved = (folder / "installed").rename(folder / "moved")
        run(*CMAKE, f"-DCMAKE_PREFIX_PATH={moved}", *BOOST_ALONE, cwd=folder)
        self.check_core(folder)

    def test_meson_wrap(self) -> None:
        folder = wrapped_project()
        run("meson", "setup", "build", cwd=folder, PKG_CONFIG_LIBDIR=str(empty_folder()))
        self.check_core(folder)
        found = json.loads(run("meson", "introspect", "build", "--dependencies", cwd=folder))
        self.assertEqual({dependency["name"] for dependency in found} - {"graft"}, {"boost"})
        self.assertEqual(json.loads(run("meson", "introspect", "build", "--installed", cwd=folder)), {})

    def test_meson_wrap_with_the_driver(self) -> None:
        folder = wrapped_project()
        run("meson", "setup", "build", "-Ddriver=true", "--force-fallback-for=graft", cwd=folder)
        self.check_driver(folder)

    def test_meson_installs_what_cmake_does(self) -> None:
        folder = empty_folder()
        options = ["-Ddriver=disabled", "-Dtests=disabled", f"--prefix={folder / 'installed'}"]
        run("meson", "setup", *options, folder / "build", repository())
        run("meson", "install", "-C", folder / "build")
        prefixes = [(folder / "installed").rename(folder / "moved"), package()]
        flags = []
        for prefix in prefixes:
            path = {"PKG_CONFIG_PATH": pkg_config_folder(prefix)}
            include = run("pkg-config", "--variable=includedir", "graft", **path).strip()
            self.assertEqual(Path(include).resolve(), prefix / "include")
            self.assertTrue(Path(include, "graft/graft.hpp").is_file())
            flags.append(run("pkg-config", "--cflags", "--libs", "graft-cli", **path).replace(include, "INCLUDE"))
        self.assertEqual(*flags)
