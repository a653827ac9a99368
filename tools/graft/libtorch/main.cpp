// The graft program with libtorch linked.
#include <parts.hpp>

int main(int argc, char** argv) { return graft::program::run(argc, argv, graft::program::libtorch_backend); }
