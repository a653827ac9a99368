# Tests are found by folder, so a new one needs no edit here. CMakeLists.txt beside this file does the same.
python = find_program('python3')
test_settings = declare_dependency(
  include_directories: '.', dependencies: [graft_dep, dependency('doctest', include_type: 'system')])
test_data = '-DGRAFT_TEST_DATA="@0@"'.format(meson.current_source_dir() / 'data')
# Tests take far longer to compile than to run.
quick_compile = ['b_ndebug=false', 'optimization=0']

support = static_library('graft_test_support', 'support/main.cpp',
  dependencies: test_settings, override_options: quick_compile)

# Each folder but these holds the unit tests of a subject.
other_folders = [
  'architectures', 'compile_fail', 'consumers', 'data', 'fuzz', 'layout', 'mlir', 'program', 'properties', 'pytorch',
  'support',
]
# A unit test that includes none of these needs the core alone.
beyond_core = [
  'support/archives', 'support/commands', 'support/running', 'graft/io/', 'graft/eval/', 'graft/numerics/', 'graft/cli/',
]
core_sources = []
model_sources = []
foreach folder, found : sources
  foreach source : folder.startswith('tests/') and fs.name(folder) not in other_folders ? found : []
    text = fs.read(source)
    is_core = true
    foreach header : beyond_core
      is_core = is_core and not text.contains('#include <' + header)
    endforeach
    core_sources += is_core ? [source] : []
    model_sources += is_core ? [] : [source]
  endforeach
endforeach

# The tests of the core and the examples come from headers alone here, and from the compiled library in CMake.
unit_tests = {'core': {'sources': core_sources, 'dependencies': []}}
if with_driver
  unit_tests += {
    'models': {'sources': model_sources, 'dependencies': parts_dep},
    'properties': {'sources': sources['tests/properties'], 'dependencies': parts_dep},
  }
  foreach source : sources['docs/examples']
    example = executable('example_' + fs.stem(source), source,
      dependencies: [test_settings, graft_cli_dep], override_options: quick_compile)
    test('example/' + fs.stem(source), example, workdir: meson.project_source_root(), timeout: 600)
  endforeach
else
  warning('SKIPPED: the tests of all but the core, and the examples, need -Ddriver=enabled')
endif

foreach name, parts : unit_tests
  program = executable('graft_@0@_tests'.format(name), 'support/fixture.cpp', parts['sources'],
    cpp_args: test_data, dependencies: [test_settings, parts['dependencies']],
    link_whole: support, override_options: quick_compile + ['unity=on', 'unity_size=1000'])
  test(name, program, timeout: 600)
endforeach

# For ThreadSanitizer, set up with -Db_sanitize=thread.
test('threads', executable('graft_threads_test', 'consumers/threads.cpp',
  dependencies: [graft_dep, dependency('threads')], override_options: quick_compile))

discover = ['-B', '-m', 'unittest', 'discover', '-s']
test('layout', python, args: [discover, meson.current_source_dir() / 'layout'], timeout: 600)
if with_program
  test('program', python, args: [discover, meson.current_source_dir() / 'program'], depends: graft_program, timeout: 600,
    env: {
      'GRAFT_PROGRAM': graft_program.full_path(),
      'GRAFT_SANITIZED': get_option('b_sanitize').contains('address') ? '1' : '0',
    })
endif

# Meson does not tell the flags of a dependency such as Boost, so run.py reads them from the compile commands.
compile_command = compiler.cmd_array() + get_option('cpp_args') + [
  '-std=c++20', '--includes-of=' + meson.global_build_root() / 'compile_commands.json',
]
foreach source : sources['tests/compile_fail']
  test('compile_fail/' + fs.stem(source), python,
    args: [files('compile_fail/run.py'), source, compile_command], timeout: 600)
endforeach

if with_mlir
  subdir('mlir')
endif
