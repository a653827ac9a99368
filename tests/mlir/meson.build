example = '../../docs/examples/mlir'
# LLVM 19 includes <ciso646>, which a current libstdc++ warns of.
llvm_flags = meson.get_compiler('cpp').get_supported_arguments('-Wno-cpp')

tosa_opt = executable('tosa-opt', example / 'tosa_opt.cpp', cpp_args: llvm_flags, dependencies: graft_mlir_dep,
  override_options: quick_compile)
test('example/tosa_opt', python, args: [files('check_tosa_opt.py'), tosa_opt])

test('mlir', executable('graft_mlir_tests', 'adapter.cpp', cpp_args: llvm_flags, include_directories: example,
  dependencies: [test_settings, graft_mlir_dep], link_whole: support, override_options: quick_compile))
