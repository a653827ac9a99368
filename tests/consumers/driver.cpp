// A user of the compiled driver, or of the same from headers alone.
#ifdef HEADERS_ALONE
#include <graft/cli/stock_driver.hpp>

int main(int argc, char** argv) { return graft::stock_driver("consumer").run(argc, argv); }
#else
#include <graft/cli/driver.hpp>

int main(int argc, char** argv) { return graft::compiled_driver("consumer").run(argc, argv); }
#endif
