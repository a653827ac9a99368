// A user of the compiled driver.
#include <graft/cli/driver.hpp>

int main(int argc, char** argv) { return graft::compiled_driver("consumer").run(argc, argv); }
