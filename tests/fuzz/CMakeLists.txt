# Only the preset `fuzz` can link these; the others give their compile commands.
add_library(graft_fuzz_support OBJECT EXCLUDE_FROM_ALL entry.cpp context.cpp file_mutators.cpp text_mutators.cpp)
target_link_libraries(graft_fuzz_support PUBLIC graft_test_settings graft::eval)
target_link_options(graft_fuzz_support INTERFACE -fsanitize=fuzzer)
target_compile_options(graft_fuzz_support PUBLIC -O1)

foreach(name IN ITEMS readers commands)
  add_executable(graft_fuzz_${name} EXCLUDE_FROM_ALL ${name}.cpp)
  target_link_libraries(graft_fuzz_${name} PRIVATE graft_fuzz_support)
endforeach()
target_link_libraries(graft_fuzz_commands PRIVATE graft::driver)
