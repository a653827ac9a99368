// What libFuzzer calls. `tools/dev fuzz` runs it.
#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <fuzz/target.hpp>
#include <map>
#include <sstream>
#include <unistd.h>

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t most);

namespace graft::fuzz {
namespace {

using Steps = std::pair<Target::Read, Target::Mutate>;

std::map<std::string_view, Steps>& all_targets() {
  static std::map<std::string_view, Steps> targets;
  return targets;
}

Steps chosen_target() {
  static const Steps steps = [] {
    const char* const name = std::getenv("GRAFT_FUZZ");
    const auto found = all_targets().find(name != nullptr ? name : "");
    require(found != all_targets().end(), "GRAFT_FUZZ must be one of",
            detail::join(all_targets(), ", ", [](const auto& target) { return target.first; }));
    return found->second;
  }();
  return steps;
}

struct ScratchFolder {
  std::filesystem::path path = std::filesystem::temp_directory_path() / concat("graft-fuzz-", ::getpid());

  ScratchFolder() { std::filesystem::create_directory(path); }
  ~ScratchFolder() { std::filesystem::remove_all(path); }
};

/// A target whose inputs are all refused at once would pass without testing anything.
struct Tally {
  std::size_t inputs = 0;
  std::size_t accepted = 0;

  ~Tally() {
    std::fprintf(stderr, "accepted %zu of %zu inputs\n", accepted, inputs);
    if (inputs >= 1000 && (accepted < inputs / 100 || accepted == inputs)) std::_Exit(1);
  }
};

} // namespace

Target::Target(std::string_view name, Read read, Mutate mutate) { all_targets()[name] = {read, mutate}; }

std::string mutated_bytes(std::string input) {
  const std::size_t size = input.size();
  input.resize(size + 64);
  input.resize(LLVMFuzzerMutate(reinterpret_cast<std::uint8_t*>(input.data()), size, input.size()));
  return input;
}

std::filesystem::path scratch_path(std::string_view name) {
  static const ScratchFolder folder;
  return folder.path / name;
}

std::filesystem::path scratch_file(std::string_view name, std::string_view bytes) {
  std::filesystem::path path = scratch_path(name);
  std::filesystem::remove(path);
  std::ofstream(path, std::ios::binary) << bytes;
  return path;
}

std::string read_file(const std::filesystem::path& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return std::move(bytes).str();
}

void require(bool holds, std::string_view what, std::string_view details) {
  if (holds) return;
  std::fputs(concat("FAILED: ", what, '\n', details.substr(0, 4000), '\n').c_str(), stderr);
  std::abort();
}

} // namespace graft::fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static graft::fuzz::Tally tally;
  ++tally.inputs;
  if (graft::fuzz::chosen_target().first({reinterpret_cast<const char*>(data), size})) ++tally.accepted;
  return 0;
}

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t most, unsigned seed) {
  graft::fuzz::Dice dice(seed);
  const std::string next = graft::fuzz::chosen_target().second(std::string(data, data + size), dice);
  if (next.size() > most) return LLVMFuzzerMutate(data, size, most);
  std::ranges::copy(next, data);
  return next.size();
}
