// Reads one call in a graph's text, and gives each argument its parameter.
#pragma once

#include <graft/graph/infer/checked_call.hpp>
#include <graft/graph/text/item_reader.hpp>
#include <graft/support/name_table.hpp>
#include <vector>

namespace graft::detail::text {

inline std::string value_name(Scanner& in) {
  if (!in.accept("%")) in.expected("a value, such as `%x`");
  return in.name("a name after `%`", ".");
}

class CallReader {
public:
  CallReader(Scanner& scanner, ItemReader& items, Store& store, const NameTable<Arg>& values)
      : in_(&scanner), items_(&items), store_(&store), values_(&values) {}

  /// Null after a failure.
  const OpInfo* call() {
    const bool is_unknown = in_->accept("unknown");
    const std::size_t place = in_->place();
    const std::string name = in_->name("`input`, a value, an op or `return`", ".:");
    const OpInfo* op = is_unknown ? nullptr : declared(name, place);
    in_->expect("(");
    std::vector<Given> given;
    in_->items(")", [&] { given.push_back(given_argument()); });
    if (in_->error()) return nullptr;
    if (op != nullptr) bind(*op, given, place);
    else op = &unknown(name, given);
    return in_->error() ? nullptr : op;
  }

  /// The id of a subgraph is its place among the labels.
  Arg argument() {
    const std::size_t place = in_->place();
    if (in_->rest().starts_with('%')) {
      const std::string name = value_name(*in_);
      if (const Arg* value = values_->find(name)) return *value;
      in_->fail_at(place, "nothing before it in this graph defines ", value_text(name));
    }
    if (in_->accept("@")) {
      labels_.push_back(in_->number<std::uint32_t>());
      return Arg::graph(labels_.size() - 1);
    }
    if (!in_->accept("[")) return items_->constant();
    std::vector<Arg> list;
    in_->items("]", [&] { list.push_back(argument()); });
    return Arg::list(arena_.copy<Arg>(list));
  }

  /// One for each parameter.
  Span<const Arg> args() const { return args_; }
  Span<const std::uint32_t> labels() const { return labels_; }

private:
  struct Given {
    std::size_t place;
    std::string name{};
    Arg arg{};
  };

  Given given_argument() {
    Given given{in_->place()};
    if (in_->at_string() || !in_->next_word().empty()) {
      given.name = in_->name("an argument", ".");
      if (!in_->accept("=")) {
        given.name.clear();
        in_->go_back(given.place);
      }
    }
    given.arg = argument();
    return given;
  }

  /// `aten.relu.default` may also be `aten.relu`, `aten::relu` or `torch.ops.aten.relu`.
  const OpInfo* declared(std::string_view name, std::size_t place) {
    const Context& context = store_->context();
    if (const OpInfo* op = context.find(name)) return op;
    consume(name, "torch.ops.");
    for (const std::string& spelling : {dotted_name(name), concat(name, ".default"), concat("torch.ops.", name)}) {
      if (const OpInfo* op = context.find(spelling)) return op;
    }
    if (!in_->error()) in_->fail_at(place, no_such_op(name));
    return nullptr;
  }

  /// Those of `aten.sum`, say, but for its default one.
  std::string named_overloads(std::string_view name) const {
    const std::string prefix = concat(name, '.');
    std::vector<std::string_view> found;
    for (const OpInfo& op : store_->context().ops()) {
      if (op.name.starts_with(prefix) && !op.name.ends_with(".default")) found.push_back(op.name);
    }
    return join(found, ", ", [](std::string_view one) { return one; });
  }

  std::string no_such_op(std::string_view name) const {
    std::vector<std::string> known;
    for (const OpInfo& op : store_->context().ops()) {
      known.emplace_back(op.name.substr(0, op.name.rfind(".default")));
      if (lean::count(known.back(), '.') == 2) known.emplace_back(op.name.substr(0, op.name.rfind('.')));
    }
    const std::string complaint = concat("there is no op `", escaped(name), '`');
    if (name.find('.') != std::string_view::npos) {
      if (const std::string overloads = named_overloads(name); !overloads.empty())
        return concat(complaint, "; choose from ", overloads);
    }
    const auto qualified =
        lean::find_if(known, [&](const std::string& one) { return one.substr(one.find('.') + 1) == name; });
    if (const std::string* meant = qualified != known.end() ? &*qualified : nearest_name(name, known))
      return concat(complaint, "; did you mean `", *meant, "`?");
    return complaint + "; write `unknown` in front of one that is not declared";
  }

  const OpInfo& unknown(std::string_view name, Span<const Given> given) {
    std::vector<std::string_view> names;
    for (const Given& one : given) {
      names.emplace_back(one.name);
      args_.push_back(one.arg);
    }
    return store_->unknown_op(name, names);
  }

  void bind(const OpInfo& op, Span<const Given> given, std::size_t place) {
    args_.assign(op.defaults.begin(), op.defaults.end());
    std::uint64_t bound = 0;
    bool by_name = false;
    const auto refuse = [&](std::size_t at, const auto&... complaint) {
      const std::string others = named_overloads(op.name.substr(0, op.name.rfind(".default")));
      in_->fail_at(at, complaint..., "; the op is ", (op.def->inherits_schema() ? op.def->twin : op.def)->schema_text,
                   others.empty() ? "" : "; there are also ", others);
    };
    for (std::size_t i = 0; i < given.size(); ++i) {
      const auto& [at, name, arg] = given[i];
      if (by_name && name.empty()) return refuse(at, "an argument without a name follows one with a name");
      by_name = !name.empty();
      const std::size_t position = by_name ? find_parameter(op.parameters, name).value_or(args_.size()) : i;
      if (position >= args_.size())
        return by_name ? refuse(at, "there is no argument `", escaped(name), '`') : refuse(at, "too many arguments");
      const Parameter& parameter = op.parameters[position];
      if ((bound & Effects::bit(position)) != 0) return refuse(at, '`', parameter.name, "` is given twice");
      if (!fits(arg, parameter, op.def->numbers_are_tensors))
        return refuse(at, '`', parameter.name, "` is of the wrong kind");
      bound |= Effects::bit(position);
      args_[position] = arg;
    }
    for (std::size_t i = 0; i < args_.size(); ++i) {
      if ((bound & Effects::bit(i)) == 0 && op.parameters[i].default_text.empty())
        return refuse(place, '`', op.parameters[i].name, "` is missing");
    }
    if (op.def->domain_rule != nullptr && !op.def->domain_rule({op.parameters, args_}))
      in_->fail_at(place, op.name, " is not declared for these attributes; write `unknown` in front of it");
  }

  Scanner* in_;
  ItemReader* items_;
  Store* store_;
  const NameTable<Arg>* values_;
  Arena arena_;
  std::vector<Arg> args_;
  std::vector<std::uint32_t> labels_;
};

} // namespace graft::detail::text
