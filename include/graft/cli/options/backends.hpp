// The back ends that `--backend` chooses from.
#pragma once

#include <CLI/CLI.hpp>
#include <graft/cli/driver.hpp>
#include <vector>

namespace graft::detail {

class BackendOption {
public:
  void declare(CLI::App& command, Span<const NamedBackend> offered, const std::string& purpose) {
    offered_ = offered;
    const std::string names = join(offered, " or ", [](const NamedBackend& backend) { return backend.name; });
    command.add_option("--backend", name_, concat(purpose, offered.empty() ? "" : ": ", names))->type_name("NAME");
  }

  /// By default the first; an empty one if there is none.
  Result<Backend> make() const {
    std::vector<std::string> known;
    for (const NamedBackend& backend : offered_) {
      if (name_.empty() || backend.name == name_) return backend.make();
      known.push_back(backend.name);
    }
    if (name_.empty()) return Backend();
    return unknown_name("back end", name_, known);
  }

private:
  Span<const NamedBackend> offered_;
  std::string name_;
};

} // namespace graft::detail
