// Building nodes by calling ops on values.
#pragma once

#include <boost/hana/unpack.hpp>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <graft/graph/infer/declared_types.hpp>
#include <graft/graph/store.hpp>
#include <graft/op/op.hpp>
#include <graft/support/arena.hpp>
#include <graft/support/result.hpp>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

namespace graft {

/// An argument that belongs to a builder: calling an op on it adds a node there. Several results come as a list.
class Value : public Arg {
public:
  Value(Builder& builder, const Arg& arg) : Arg(arg), builder_(&builder) {}

  /// Where calls on it add their nodes.
  Builder& builder() const { return *builder_; }
  /// An item of a list, or one of several results. One that does not exist makes the builder fail.
  Value operator[](std::size_t index) const;

private:
  Builder* builder_;
};

/// Where nodes go: a graph, or the draft of a rewrite. After its first error it adds nothing more and gives `None`,
/// so a run of calls needs one look at `status()`.
class Builder {
public:
  explicit Builder(Store& store) : store_(&store) {}
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;
  virtual ~Builder() = default;

  /// The owner of the types that it infers, and its first error.
  Store& store() const { return *store_; }
  const Status& status() const { return status_; }

  /// Internal: whether its operands are values of a graph, and not stand-ins for any of their types.
  virtual bool is_of_graph() const { return false; }

  /// Calls an op; needed where no argument is a `Value`: `builder(aten::zeros, list(2, 3))`.
  template <Operator O, class... Args>
    requires(!detail::MistakenCall<O, Args...>)
  Value operator()(O, const Args&... args) {
    const std::array<Arg, sizeof...(Args)> given{arg(detail::Unnamed<std::decay_t<const Args>>::value(args))...};
    // By its schema and not its address, or each op that is called would compile all its functions.
    constexpr std::string_view name = O::def.name();
    constexpr std::string_view schema = O::def.schema_text;
    constexpr std::uint64_t hash = detail::fnv_hash(name);
    return call(store_->context().find(hash, schema), name,
                detail::ArgumentPositions<O, std::decay_t<const Args>...>::positions, given);
  }

  template <Operator O, class... Args>
    requires detail::MistakenCall<O, Args...>
  auto operator()(O, const Args&...) -> decltype(detail::undefined(detail::call_verdict<O, Args...>()));

  /// Calls an op with one argument per parameter.
  Value call(const OpInfo& op, std::span<const Arg> args) {
    if (!status_) return value(none);
    const Arg whole = detail::map_leaves(Arg::list(args), arena_, [&](const Arg& leaf) {
      return leaf.tag() == ArgTag::symbolic ? size_value(leaf.as_size()) : leaf;
    });
    const Result<ResultTypes> types = infer(op, whole.items());
    if (!types) fail(detail::concat(op.name, ": ", types.error().message));
    if (!status_) return value(none);
    SmallVector<std::size_t, 8> operands;
    whole.for_each_operand([&](const Arg& operand) { operands.push_back(detail::id_of(operand)); });
    const std::size_t first = emit(store_->form(op, whole.items(), types->size()), operands, *types);
    const std::span<Arg> results = arena_.array<Arg>(types->size());
    for (std::size_t i = 0; i < results.size(); ++i) results[i] = Arg::operand((*types)[i], first + i);
    const bool single = results.size() == 1 && op.results.size() == 1 && !op.results[0].is_list;
    return value(single ? results[0] : Arg::list(results));
  }

  /// Calls an op with the arguments at those positions, and defaults for the rest.
  Value call(const OpDef& def, std::span<const std::size_t> positions, std::span<const Arg> given) {
    return call(store_->context().find(def), def.name(), positions, given);
  }

  /// A constant, a list or a range of such things as a value of this builder.
  template <class T>
  Value value(const T& item) {
    return {*this, arg(item)};
  }

  /// Records the error, unless there is one already.
  Value fail(std::string message) {
    if (status_) status_ = Error{std::move(message)};
    return {*this, none};
  }

protected:
  /// Adds a node, and returns the id of its first result; the others follow it.
  virtual std::size_t emit(const Form& form, std::span<const std::size_t> operands, const ResultTypes& types) = 0;
  virtual Result<ResultTypes> infer(const OpInfo& op, std::span<const Arg> args) = 0;
  /// A value that equals a symbolic size.
  virtual std::optional<Arg> find_size(Size) { return std::nullopt; }
  void recover() { status_ = {}; }

  detail::Arena& arena() { return arena_; }

private:
  /// `op` is null if the context lacks the op of that name.
  Value call(const OpInfo* op, std::string_view name, std::span<const std::size_t> positions,
             std::span<const Arg> given) {
    if (op == nullptr) return fail(detail::concat(name, " is not in the context"));
    SmallVector<Arg, 12> args(op->defaults);
    for (std::size_t i = 0; i < given.size(); ++i) args[positions[i]] = given[i];
    return call(*op, args);
  }

  Arg size_value(Size size) {
    if (const std::optional<Arg> found = find_size(size)) return *found;
    return fail(detail::concat("no value at hand is the size ", to_string(size), "; read it with sym_size"));
  }

  Arg arg(const Value& item) {
    if (&item.builder() != this && item.operand_count() > 0) return fail("a value of another builder is used");
    return item;
  }
  Arg arg(const std::string& text) { return arena_.copy(text); }
  template <class T>
  Arg arg(const std::optional<T>& item) {
    return item ? arg(*item) : Arg();
  }
  template <class... Items>
  Arg arg(const List<Items...>& items) {
    return boost::hana::unpack(items.items, [this](const auto&... item) {
      return this->arg(std::array<Arg, sizeof...(Items)>{this->arg(item)...});
    });
  }
  template <class T>
  Arg arg(const T& item) {
    if constexpr (std::convertible_to<const T&, Arg>) {
      return item;
    } else {
      const std::span<Arg> items = arena_.array<Arg>(std::size(item));
      std::size_t count = 0;
      for (const auto& element : item) items[count++] = arg(element);
      return Arg::list(items);
    }
  }

  Store* store_;
  Status status_;
  detail::Arena arena_;
};

inline Value Value::operator[](std::size_t index) const {
  if (index < items().size()) return {*builder_, items()[index]};
  return builder_->fail(detail::concat("there is no item ", index, " among ", items().size()));
}

namespace detail {

/// The builder of the first `Value` in an argument, or null.
template <class T>
Builder* builder_in(const T& item) {
  Builder* found = nullptr;
  [[maybe_unused]] const auto look = [&](const auto&... part) {
    ((found = found != nullptr ? found : builder_in(part)), ...);
  };
  if constexpr (!is_value<T>) {
    return nullptr;
  } else if constexpr (std::same_as<T, Value>) {
    return &item.builder();
  } else if constexpr (requires { item.items; }) {
    boost::hana::unpack(item.items, look);
  } else if constexpr (requires { item.has_value(); }) {
    if (item) look(*item);
  } else if constexpr (requires { item.begin(); }) {
    if (item.begin() != item.end()) look(*item.begin());
  } else {
    look(item.value);
  }
  return found;
}

template <>
struct Apply<true> {
  template <class O, class... Args>
  static Value call(const Args&... args) {
    Builder* builder = nullptr;
    ((builder = builder != nullptr ? builder : builder_in(args)), ...);
    const Result<Builder*> found = builder != nullptr
                                       ? Result<Builder*>(builder)
                                       : failure(O::def.name(), " is called on no value; call it through a builder");
    return (**found)(O{}, args...);
  }
};

} // namespace detail
} // namespace graft
