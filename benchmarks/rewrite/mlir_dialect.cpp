#include "mlir_dialect.hpp"

#include <dialect-defs.inc>
#define GET_OP_CLASSES
#include <op-defs.inc>

void bench::aten::AtenDialect::initialize() {
#define GET_OP_LIST
  addOperations<
#include <op-defs.inc> // NOLINT(readability-duplicate-include): the macro selects another part
      >();
}
