example = '../../docs/examples/mlir'

tosa_opt = executable('tosa-opt', example / 'tosa_opt.cpp', dependencies: graft_mlir_dep, override_options: quick_compile)
test('example/tosa_opt', python, args: [files('check_tosa_opt.py'), tosa_opt])

test('mlir', executable('graft_mlir_tests', 'adapter.cpp', include_directories: example,
  dependencies: [test_settings, graft_mlir_dep], link_whole: support, override_options: quick_compile))
