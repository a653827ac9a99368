project('graft', 'cpp',
  version: run_command('sed', '-n', 's/.* release = "\\(.*\\)";/\\1/p', 'include/graft/support/version.hpp',
    check: true).stdout().strip(),
  meson_version: '>=0.61',
  # Level 3 is -Wall -Wextra -Wpedantic.
  default_options: ['cpp_std=c++20', 'buildtype=release', 'b_ndebug=if-release', 'warning_level=3', 'werror=true'],
)

# A parent project gets the core alone unless it asks for more; what it asks for brings the components below it.
asked = not meson.is_subproject()
features = {}
foreach name : ['program', 'driver', 'cli', 'eval', 'io']
  asked = asked or get_option(name).enabled() or (name == 'driver' and get_option('python') != '')
  features += {name: get_option(name).disable_auto_if(not asked)}
endforeach
with_io = features['io'].allowed()
with_eval = features['eval'].require(with_io and get_option('holds').allowed()).allowed()
with_holds = with_eval or get_option('holds').enabled()
with_libtorch = with_eval and get_option('libtorch_root') != ''
with_cli = features['cli'].require(with_eval).allowed()
with_driver = features['driver'].require(with_cli).allowed()
with_install = get_option('install').disable_auto_if(meson.is_subproject()).allowed()
with_program = get_option('program').disable_auto_if(meson.is_subproject() and not with_install).require(
  with_driver).allowed()
with_tests = get_option('tests').disable_auto_if(meson.is_subproject()).allowed()

boost_dep = dependency('boost', version: '>=1.74', include_type: 'system')
graft_dep = declare_dependency(include_directories: 'include', dependencies: boost_dep)
meson.override_dependency('graft', graft_dep)

if with_io
  graft_io_dep = declare_dependency(dependencies: [
    graft_dep,
    dependency('simdjson', include_type: 'system'),
    dependency('zlib', include_type: 'system'),
    dependency('threads'),
  ])
  meson.override_dependency('graft-io', graft_io_dep)
endif

compiler = meson.get_compiler('cpp')
fs = import('fs')

if with_holds
  graft_holds_dep = declare_dependency(dependencies: [
    graft_dep,
    dependency('eigen3', version: ['>=3.4', '<3.5'], include_type: 'system'),
    dependency('threads'),
  ])
  meson.override_dependency('graft-holds', graft_holds_dep)
endif

if with_eval
  graft_eval_dep = declare_dependency(dependencies: [graft_io_dep, graft_holds_dep])
  meson.override_dependency('graft-eval', graft_eval_dep)
endif

if with_libtorch
  root = get_option('libtorch_root')
  graft_libtorch_dep = declare_dependency(
    # Searched after the system's, since a conda environment has other versions of graft's own dependencies there.
    compile_args: ['-idirafter' + root / 'include'],
    # It may need a newer libstdc++ than the compiler's, and then finds that beside it at run time.
    link_args: ['-Wl,--allow-shlib-undefined', '-Wl,-rpath,' + root / 'lib'],
    dependencies: [
      graft_eval_dep,
      compiler.find_library('torch_cpu', dirs: root / 'lib'),
      compiler.find_library('c10', dirs: root / 'lib'),
    ])
  meson.override_dependency('graft-libtorch', graft_libtorch_dep)
endif

if with_cli
  graft_cli_dep = declare_dependency(dependencies: [graft_eval_dep, dependency('CLI11', include_type: 'system')])
  meson.override_dependency('graft-cli', graft_cli_dep)
endif

mlir_root = get_option('mlir_root')
mlir_libraries = []
with_mlir = true
foreach name : ['MLIR', 'LLVM']
  mlir_libraries += compiler.find_library(name, dirs: mlir_root / 'lib', required: get_option('mlir'))
  with_mlir = with_mlir and mlir_libraries[-1].found()
endforeach
with_mlir = get_option('mlir').require(with_mlir and fs.is_dir(mlir_root / 'include/mlir'),
  error_message: 'MLIR 19 is not in mlir_root, which is ' + mlir_root).allowed()
if with_mlir
  graft_mlir_dep = declare_dependency(
    compile_args: ['-isystem' + mlir_root / 'include'], dependencies: [graft_dep, mlir_libraries])
  meson.override_dependency('graft-mlir', graft_mlir_dep)
endif

if with_install
  subdir('tools/cmake')
endif

# The rest concerns what graft itself compiles; none of these settings reaches a consumer.
if not with_driver and not with_tests
  subdir_done()
endif
add_project_arguments('-Wconversion', language: 'cpp')

# The C++ sources of each folder. Meson does not notice a new file: run `meson setup --reconfigure`.
folders = ['tools/graft/parts']
if with_tests
  folders += 'docs/examples'
  foreach name : run_command('ls', 'tests', env: {'LC_ALL': 'C'}, check: true).stdout().strip().split('\n')
    folders += fs.is_dir('tests' / name) ? ['tests' / name] : []
  endforeach
endif
sources = {}
foreach folder : folders
  found = []
  foreach name : run_command('ls', folder, env: {'LC_ALL': 'C'}, check: true).stdout().strip().split('\n')
    found += name.endswith('.cpp') ? [meson.current_source_dir() / folder / name] : []
  endforeach
  sources += {folder: found}
endforeach

if with_driver
  # Without contraction, results do not depend on what the optimiser fuses.
  flags = ['-ffp-contract=off']
  if get_option('native') and not meson.is_cross_build()
    flags += compiler.get_supported_arguments('-march=native')
  endif
  part_settings = declare_dependency(compile_args: flags + ['-DGRAFT_COMPILED'], include_directories: 'tools/graft', dependencies: graft_cli_dep)
  # A warning of a newer compiler must not stop a parent project.
  own = {'install': with_install, 'override_options': meson.is_subproject() ? ['werror=false'] : []}
  driver = static_library('graft_driver', sources['tools/graft/parts'],
    dependencies: part_settings, pic: true, kwargs: own)
  graft_driver_dep = declare_dependency(compile_args: '-DGRAFT_COMPILED', dependencies: graft_cli_dep, link_with: driver)
  meson.override_dependency('graft-driver', graft_driver_dep)

  parts_dep = declare_dependency(dependencies: [part_settings, graft_driver_dep])
  if with_libtorch
    libtorch_part_dep = declare_dependency(dependencies: [parts_dep, graft_libtorch_dep],
      link_with: static_library('graft_libtorch_part', 'tools/graft/libtorch/backend.cpp',
        dependencies: [parts_dep, graft_libtorch_dep], build_by_default: false))
  endif
endif

if with_driver and get_option('python') != ''
  python = import('python').find_installation(get_option('python'), modules: ['nanobind'])
  nanobind = run_command(python, '-c', 'import nanobind; print(nanobind.source_dir())', check: true).stdout().strip()
  # Searched after the system's, since a conda environment has other versions of graft's own dependencies beside them.
  python_flags = ['-idirafter' + python.get_path('include'),
    '-isystem' + nanobind / '../include', '-isystem' + nanobind / '../ext/robin_map/include']
  nanobind_part = static_library('graft_nanobind', nanobind / 'nb_combined.cpp',
    cpp_args: python_flags + ['-w', '-fno-strict-aliasing'], pic: true)
  # A module exports nothing but its entry, so that the modules of several back ends do not mix their ops.
  exports = meson.current_source_dir() / 'tools/python/module.exports'
  graft_python_dep = declare_dependency(dependencies: graft_driver_dep,
    link_args: compiler.get_supported_link_arguments('-Wl,--exclude-libs,ALL', '-Wl,--version-script=' + exports),
    link_with: static_library('graft_python', 'tools/python/bindings.cpp', cpp_args: python_flags,
      dependencies: graft_driver_dep, link_whole: nanobind_part, pic: true, gnu_symbol_visibility: 'hidden',
      override_options: own['override_options']))
  meson.override_dependency('graft-python', graft_python_dep)
endif

if with_program
  graft_program = executable('graft', 'tools/graft/main.cpp', dependencies: parts_dep, kwargs: own)
  if with_libtorch
    executable('graft-libtorch', 'tools/graft/libtorch/main.cpp',
      dependencies: libtorch_part_dep, install_rpath: root / 'lib', kwargs: own)
  endif
endif

if not with_tests
  subdir_done()
endif
subdir('tests')

# Programs that tests/pytorch/test_*.py run. Declared here so that they land beside the graft program.
foreach source : with_driver and with_libtorch ? sources['tests/pytorch'] : []
  executable(fs.stem(source), source,
    cpp_args: test_data, dependencies: [test_settings, libtorch_part_dep], override_options: quick_compile,
    build_by_default: false)
endforeach
