project('graft', 'cpp',
  version: '0.1.0',
  meson_version: '>=0.61',
  # Level 3 is -Wall -Wextra -Wpedantic.
  default_options: ['cpp_std=c++20', 'buildtype=release', 'b_ndebug=if-release', 'warning_level=3', 'werror=true'],
)

# A parent project gets the core alone unless it asks for more.
with_io = get_option('io').disable_auto_if(meson.is_subproject()).allowed()
with_eval = get_option('eval').disable_auto_if(meson.is_subproject()).require(with_io).allowed()
with_libtorch = with_eval and get_option('libtorch_root') != ''
with_cli = get_option('cli').disable_auto_if(meson.is_subproject()).require(with_eval).allowed()
with_tests = get_option('tests').disable_auto_if(meson.is_subproject()).allowed()

boost_dep = dependency('boost', version: '>=1.74', include_type: 'system')
graft_dep = declare_dependency(include_directories: 'include', dependencies: boost_dep)
meson.override_dependency('graft', graft_dep)

if with_io
  graft_io_dep = declare_dependency(dependencies: [
    graft_dep,
    dependency('simdjson', include_type: 'system'),
    dependency('minizip', include_type: 'system'),
    dependency('zlib', include_type: 'system'),
  ])
  meson.override_dependency('graft-io', graft_io_dep)
endif

compiler = meson.get_compiler('cpp')

if with_eval
  graft_eval_dep = declare_dependency(
    dependencies: [graft_io_dep, dependency('eigen3', include_type: 'system'), dependency('threads')])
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

# The rest concerns graft's own programs; none of it reaches a consumer.
if not with_cli and not with_tests
  subdir_done()
endif
add_project_arguments('-Wconversion', language: 'cpp')
python = find_program('python3')

# The C++ sources of each folder. Meson does not notice a new file: run `meson setup --reconfigure`.
sources = {}
foreach folder : [
  'tools/graft/parts', 'docs/examples', 'tests/support', 'tests/core', 'tests/io', 'tests/eval', 'tests/pytorch',
  'tests/compile_fail',
]
  listing = run_command(python, '-c',
    'import pathlib, sys; print(*sorted(pathlib.Path(sys.argv[1]).glob("*.cpp")), sep=";")',
    meson.current_source_dir() / folder, check: true).stdout().strip()
  if listing == ''
    warning('SKIPPED:', folder, 'has no sources')
  endif
  sources += {folder: listing == '' ? [] : listing.split(';')}
endforeach

if with_cli
  # Without contraction, results do not depend on what the optimiser fuses.
  flags = ['-ffp-contract=off']
  if get_option('native') and not meson.is_cross_build()
    flags += compiler.get_supported_arguments('-march=native')
  endif
  part_settings = declare_dependency(compile_args: flags, include_directories: 'tools/graft', dependencies: graft_cli_dep)
  parts_dep = declare_dependency(dependencies: part_settings,
    link_with: static_library('graft_parts', sources['tools/graft/parts'], dependencies: part_settings))
  executable('graft', 'tools/graft/main.cpp', dependencies: parts_dep)
  if with_libtorch
    libtorch_part_dep = declare_dependency(dependencies: [parts_dep, graft_libtorch_dep],
      link_with: static_library('graft_libtorch_part', 'tools/graft/libtorch/backend.cpp',
        dependencies: [parts_dep, graft_libtorch_dep]))
    executable('graft-libtorch', 'tools/graft/libtorch/main.cpp', dependencies: libtorch_part_dep)
  endif
endif

if not with_tests
  subdir_done()
endif
subdir('tests')

# Programs that tests/pytorch/test_*.py run. Declared here so that they land beside the graft program.
foreach source : with_cli and with_libtorch ? sources['tests/pytorch'] : []
  executable(fs.stem(source), source, support_sources,
    cpp_args: test_data, dependencies: [test_settings, libtorch_part_dep], override_options: quick_compile,
    build_by_default: false)
endforeach
