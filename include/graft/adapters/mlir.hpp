// Rules on MLIR, in place: `MlirBinding` ties ops to a dialect's, `MlirBlock` is the graph and `mlir_pass` the pass.
#pragma once

#include <graft/adapters/mlir/binding.hpp>
#include <graft/adapters/mlir/block.hpp>
#include <graft/adapters/mlir/pass.hpp>
