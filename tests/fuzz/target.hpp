// A fuzz target: what reads an input, and what makes the next one.
#pragma once

#include <filesystem>
#include <graft/eval/rule_testing/dice.hpp>
#include <graft/graph/context.hpp>
#include <string>
#include <string_view>

namespace graft::fuzz {

using detail::concat;
using detail::Dice;

/// Defining one adds it to the program, in which the variable GRAFT_FUZZ chooses it.
struct Target {
  /// Gives whether the input was accepted.
  using Read = bool (*)(std::string_view input);
  using Mutate = std::string (*)(std::string input, Dice&);

  Target(std::string_view name, Read read, Mutate mutate);
};

/// Has the stock ops.
const Context& context();

/// libFuzzer's own mutation, which knows the strings and numbers that the reader compared its input with.
std::string mutated_bytes(std::string input);

/// A path in a folder that lasts as long as the process.
std::filesystem::path scratch_path(std::string_view name);
/// The same, after writing the bytes there.
std::filesystem::path scratch_file(std::string_view name, std::string_view bytes);
std::string read_file(const std::filesystem::path& path);

/// Ends the run as a crash does, unless the condition holds.
void require(bool holds, std::string_view what, std::string_view details = {});

} // namespace graft::fuzz
