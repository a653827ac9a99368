# Sources are found by folder, so a new test needs no edit here. CMakeLists.txt beside this file does the same.
fs = import('fs')

test_settings = declare_dependency(
  include_directories: '.', dependencies: [graft_dep, dependency('doctest', include_type: 'system')])
test_data = '-DGRAFT_TEST_DATA="@0@"'.format(meson.current_source_dir() / 'data')
# Tests take far longer to compile than to run.
quick_compile = ['b_ndebug=false', 'optimization=0']

support = static_library('graft_test_support', sources['tests/support'],
  dependencies: test_settings, override_options: quick_compile)
support_sources = []
foreach source : sources['tests/support']
  support_sources += fs.name(source) == 'main.cpp' ? [] : [source]
endforeach

unit_tests = {'core': {}}
if with_driver
  unit_tests += {
    'io': {'dependencies': graft_cli_dep, 'cpp_args': test_data},
    'eval': {'dependencies': parts_dep, 'cpp_args': test_data},
    'properties': {'dependencies': parts_dep, 'cpp_args': test_data},
  }
  foreach source : sources['docs/examples']
    example = executable('example_' + fs.stem(source), source,
      dependencies: [test_settings, graft_cli_dep], override_options: quick_compile)
    test('example/' + fs.stem(source), example, workdir: meson.project_source_root(), timeout: 600)
  endforeach
  test('program', python, args: ['-B', '-m', 'unittest', 'discover', '-s', meson.current_source_dir() / 'program'],
    env: {'GRAFT_PROGRAM': graft_program.full_path()}, depends: graft_program, timeout: 600)
else
  warning('SKIPPED: the tests of all but the core, and the examples, need -Ddriver=enabled')
endif

foreach folder, extra : unit_tests
  if sources['tests' / folder] != []
    program = executable('graft_@0@_tests'.format(folder), sources['tests' / folder],
      cpp_args: extra.get('cpp_args', []), dependencies: [test_settings, extra.get('dependencies', [])],
      link_whole: support, override_options: quick_compile + ['unity=on', 'unity_size=100'])
    test(folder, program, timeout: 600)
  endif
endforeach

compile_command = compiler.cmd_array() + get_option('cpp_args') + [
  '-std=c++20', '-I' + meson.project_source_root() / 'include', '-I' + meson.current_source_dir(),
]
foreach source : sources['tests/compile_fail']
  test('compile_fail/' + fs.stem(source), python,
    args: [files('compile_fail/run.py'), source, compile_command], timeout: 600)
endforeach

test('layout', python, args: files('layout/test_includes.py'))
