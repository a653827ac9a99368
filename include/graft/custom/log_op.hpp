// The op through which loggers see values.
#pragma once

#include <graft/graph/erased.hpp>

namespace graft {

/// Shows a tensor to the logger of that number. Without loggers it does nothing, and so is left out of a saved file.
inline constexpr struct LogValue : Op<LogValue> {
  static constexpr OpDef def =
      OpDef("graft::log_value(Tensor self, int logger) -> ()").must_stay().defined_as([](Value self, Value) {
        return self.builder().value(none);
      });
} log_value;

} // namespace graft
