// Runs a driver's commands in this process, and keeps what they print.
#pragma once

#include <doctest/doctest.h>
#include <graft/cli/driver.hpp>
#include <simdjson.h>
#include <sstream>
#include <string>
#include <string_view>
#include <vector>

namespace graft::test {

struct Outcome {
  Exit exit;
  std::string out;
  std::string err;

  /// A member of the one JSON object that must be all of the output.
  std::string operator[](std::string_view pointer) const {
    CHECK(err.empty());
    simdjson::dom::parser parser;
    return simdjson::minify(parser.parse(out).at_pointer(pointer).value());
  }
};

inline Outcome outcome_of(const Driver& driver, const std::vector<std::string>& arguments, bool terminal = false) {
  std::ostringstream out;
  std::ostringstream err;
  const Exit exit = driver.run(arguments, {&out, &err, terminal});
  return {exit, out.str(), err.str()};
}

} // namespace graft::test
