// `--target NAME` and `--ops FILE`.
#pragma once

#include <CLI/CLI.hpp>
#include <graft/cli/console.hpp>
#include <graft/graph/node_note.hpp>
#include <graft/io/op_list.hpp>
#include <vector>

namespace graft::detail {

inline std::vector<std::string> names_of(Span<const AnyTarget> targets) {
  std::vector<std::string> names;
  for (const AnyTarget& target : targets) names.emplace_back(target.name());
  return names;
}

inline std::string listed(Span<const std::string> names) {
  return join(names, ", ", [](const std::string& name) { return name; });
}

/// The members of the note, into an object that has been opened.
inline void write_members(JsonWriter& json, const NodeNote& note) {
  for (const auto& [key, text] : {std::pair("node", &note.node),
                                  {"op", &note.op},
                                  {"within", &note.within},
                                  {"module", &note.module},
                                  {"line", &note.line},
                                  {"reason", &note.reason}})
    json.key(key).string(*text);
}

class TargetOption {
public:
  void declare(CLI::App& command, Span<const AnyTarget> targets) {
    targets_ = targets;
    CLI::Option* named = command.add_option("--target", name_, "One of " + listed(names_of(targets)))
                             ->type_name("NAME")
                             ->check(is_named);
    CLI::Option* listed_ops =
        command.add_option("--ops", file_, "A text file with the names of the ops that the target takes")
            ->type_name("FILE")
            ->check(is_named)
            ->excludes(named);
    command.add_flag("--skip-unknown-ops", skip_unknown_, "Pass over the names in FILE that graft does not know")
        ->needs(listed_ops);
  }

  bool is_given() const { return !name_.empty() || !file_.empty(); }
  const std::string& file() const { return file_; }

  /// What can be told before a model is loaded.
  Status check() const {
    if (!is_given()) return failure("--target or --ops is required");
    const std::vector<std::string> names = names_of(targets_);
    return name_.empty() || lean::contains(names, name_) ? Status() : unknown_name("target", name_, names);
  }

  /// For after `check`.
  Result<AnyTarget> make(const Graph& graph) const {
    if (name_.empty()) return load_op_list(file_, graph, skip_unknown_ ? UnknownNames::skip : UnknownNames::refuse);
    return *lean::find(targets_, name_, &AnyTarget::name);
  }

private:
  Span<const AnyTarget> targets_;
  std::string name_;
  std::string file_;
  bool skip_unknown_ = false;
};

} // namespace graft::detail
