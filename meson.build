project('graft', 'cpp',
  version: '0.1.0',
  meson_version: '>=0.61',
  # Level 3 is -Wall -Wextra -Wpedantic.
  default_options: ['cpp_std=c++20', 'buildtype=release', 'b_ndebug=if-release', 'warning_level=3', 'werror=true'],
)

# A parent project gets the core alone unless it asks for more.
with_io = get_option('io').disable_auto_if(meson.is_subproject()).allowed()
with_cli = get_option('cli').disable_auto_if(meson.is_subproject()).require(with_io).allowed()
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

if with_cli
  graft_cli_dep = declare_dependency(dependencies: [graft_io_dep, dependency('CLI11', include_type: 'system')])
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
  'tools/graft', 'docs/examples', 'tests/support', 'tests/core', 'tests/io', 'tests/pytorch', 'tests/compile_fail',
]
  listing = run_command(python, '-c',
    'import pathlib, sys; print(*sorted(pathlib.Path(sys.argv[1]).glob("*.cpp")), sep=";")',
    meson.current_source_dir() / folder, check: true).stdout().strip()
  if listing == ''
    warning('SKIPPED:', folder, 'has no sources')
  endif
  sources += {folder: listing == '' ? [] : listing.split(';')}
endforeach

if with_cli and sources['tools/graft'] != []
  executable('graft', sources['tools/graft'], dependencies: graft_cli_dep)
endif

if not with_tests
  subdir_done()
endif
subdir('tests')

# Programs that tests/pytorch/test_*.py run. Declared here so that they land beside the graft program.
foreach source : with_cli ? sources['tests/pytorch'] : []
  executable(fs.stem(source), source, support_sources,
    cpp_args: test_data, dependencies: [test_settings, graft_cli_dep], override_options: with_asserts,
    build_by_default: false)
endforeach
