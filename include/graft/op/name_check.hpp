// Catches the misspelt names of arguments in the functions that users write.
#pragma once

#include <graft/op/call.hpp>
#include <graft/op/op_def.hpp>
#include <graft/support/suggestion.hpp>

namespace graft::detail {

/// Keeps the first name that a function asks for and that none of the ops which it serves has.
class NameCheck final : public NameListener {
public:
  explicit NameCheck(Span<const OpDef* const> served = {}) : served_(served) {}

  /// The same call, which reports to this check and must not outlive it.
  Call watched(Call call) {
    call.listener = this;
    return call;
  }

  const Status& status() const { return status_; }

  /// The nearest name stands in, so that the function can go on safely, as it was meant to.
  [[gnu::cold]] std::size_t missing(std::string_view name, Span<const Parameter> parameters) override {
    const auto has_it = [&](const OpDef* op) { return find_parameter(op->schema().parameters, name).has_value(); };
    if (lean::any_of(served_, has_it)) return parameters.size();
    Vector<std::string> names;
    for (const Parameter& parameter : parameters) names.push_back(std::string(parameter.name));
    if (status_) status_ = unknown_name("argument", name, names);
    const std::string* nearest = nearest_name(name, names);
    return nearest != nullptr ? static_cast<std::size_t>(nearest - names.data()) : 0;
  }

private:
  Span<const OpDef* const> served_;
  Status status_;
};

} // namespace graft::detail
