// What `graft opt` says that it did, for people and as JSON.
#pragma once

#include <algorithm>
#include <cstddef>
#include <graft/cli/console.hpp>
#include <graft/eval/bisect.hpp>
#include <graft/io/json_writer.hpp>
#include <graft/rewrite/pipeline.hpp>
#include <iomanip>
#include <sstream>
#include <string>
#include <string_view>
#include <vector>

namespace graft::detail {

struct OptReport {
  /// Not counting those in subgraphs.
  std::size_t nodes_before = 0;
  std::size_t nodes_after = 0;
  double load_seconds = 0;
  double save_seconds = 0;
  std::vector<PassReport> passes{};
  /// Whether `--verify` has found the results unchanged.
  bool verified = false;
  std::optional<BadRewrite> bad_rewrite{};
  /// Empty if nothing was written.
  std::string output{};

  /// Leaves out the rules that never applied.
  std::string text() const {
    std::ostringstream out;
    std::size_t width = 24;
    for (const PassReport& pass : passes) {
      width = std::max(width, pass.name.size());
      for (const RuleReport& rule : pass.report.rules)
        width = std::max(width, rule.count > 0 ? rule.name.size() + 2 : 0);
    }
    const auto row = [&](std::string_view name, const auto& count, const auto& milliseconds) {
      out << std::left << std::setw(static_cast<int>(width)) << name << std::right << std::setw(9) << count
          << std::setw(11) << std::fixed << std::setprecision(2) << milliseconds << '\n';
    };
    row("", "count", "ms");
    row("load", "", 1000 * load_seconds);
    for (const PassReport& pass : passes) {
      row(pass.name, pass.report.total(), 1000 * pass.seconds);
      for (const RuleReport& rule : pass.report.rules) {
        if (rule.count > 0) row(concat("  ", rule.name), rule.count, 1000 * rule.seconds);
      }
    }
    if (!output.empty()) row("save", "", 1000 * save_seconds);
    for (const PassReport& pass : passes) {
      for (const std::string& note : pass.report.notes) out << pass.name << ": " << printable(note) << '\n';
    }
    if (verified) out << "verified: the results are the same\n";
    out << "nodes: " << nodes_before << " -> " << nodes_after << '\n';
    out << (output.empty() ? "nothing written" : "wrote " + printable(output)) << '\n';
    return out.str();
  }

  void write_members(JsonWriter& json) const {
    json.key("nodes_before").integer(nodes_before);
    json.key("nodes_after").integer(nodes_after);
    json.key("load_seconds").real(load_seconds);
    json.key("save_seconds").real(save_seconds);
    if (output.empty()) json.key("output").null();
    else json.key("output").string(printable(output));
    json.key("verified").boolean(verified);
    if (bad_rewrite) json.key("bad_rewrite").object([&] { write_bad_rewrite(json, *bad_rewrite); });
    json.key("passes").array([&] {
      for (const PassReport& pass : passes) json.object([&] { write_pass(json, pass); });
    });
  }

private:
  static void write_bad_rewrite(JsonWriter& json, const BadRewrite& bad) {
    json.key("pass").string(bad.pass);
    json.key("rule").string(printable(bad.rule));
    json.key("node").string(printable(bad.node));
    json.key("number").integer(bad.number);
    json.key("difference").string(printable(bad.difference));
  }

  static void write_pass(JsonWriter& json, const PassReport& pass) {
    json.key("name").string(pass.name);
    json.key("count").integer(pass.report.total());
    json.key("seconds").real(pass.seconds);
    json.key("nodes_before").integer(pass.nodes_before);
    json.key("nodes_after").integer(pass.nodes_after);
    json.key("rules").array([&] {
      for (const RuleReport& rule : pass.report.rules) {
        json.object([&] {
          json.key("name").string(rule.name);
          json.key("count").integer(rule.count);
          json.key("seconds").real(rule.seconds);
        });
      }
    });
    json.key("notes").array([&] {
      for (const std::string& note : pass.report.notes) json.string(printable(note));
    });
    json.key("looping").array([&] {
      for (const std::string_view rule : pass.report.looping) json.string(rule);
    });
  }
};

} // namespace graft::detail
