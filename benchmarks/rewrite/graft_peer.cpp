// The workload's six rules in graft, with every guarantee and provenance on.
#include "graft_parts.hpp"
#include "peer.hpp"

#include <graft/aten/aten.hpp>
#include <graft/graph/graph_builder.hpp>
#include <graft/rewrite/rewrite.hpp>
#include <variant>

namespace bench {
namespace {

namespace aten = graft::aten;
using graft::_, graft::Arg, graft::ArgTag, graft::capture, graft::result, graft::rule;

constexpr auto x = capture<"x">;
constexpr auto w = capture<"w">;
constexpr auto b = capture<"b">;
constexpr auto s = capture<"s">;
constexpr auto eps = capture<"eps">;

constexpr auto six_rules = graft::rules(
    rule<"addmm">(aten::addmm(b, x, aten::t(w)) >> aten::linear(x, w, b)),
    rule<"mm">(aten::mm(x, aten::t(w)) >> aten::linear(x, w)), rule<"clone">(aten::clone(x) >> x),
    rule<"unsafe_view">(aten::unsafe_view(x, s) >> aten::reshape(x, s)),
    rule<"view_of_view">(aten::view(aten::view(x, _), s) >> aten::view(x, s)),
    rule<"layer_norm">(result<0>(aten::native_layer_norm(x, s, w, b, eps)) >> aten::layer_norm(x, s, w, b, eps)));

struct ToGraft {
  graft::GraphBuilder& builder;

  Arg operator()(None) const { return {}; }
  // The builder numbers values as the workload does.
  Arg operator()(Value value) const { return builder.value(graft::ValueId::at(value.number)); }
  Arg operator()(const Ints& numbers) const { return builder.value(numbers); }
  Arg operator()(auto constant) const { return constant; }
};

Ints plain_shape(const graft::Type& type) {
  Ints shape;
  for (const graft::Size size : type.shape) shape.push_back(*size.constant());
  return shape;
}

Argument plain_constant(const Arg& arg) {
  const graft::Ints ints = arg.as_ints();
  switch (arg.tag()) {
  case ArgTag::boolean: return arg.as_bool();
  case ArgTag::integer: return arg.as_int();
  case ArgTag::real: return arg.as_double();
  case ArgTag::string: return arg.as_string();
  case ArgTag::list: return Ints(ints.begin(), ints.end());
  default: return None{};
  }
}

class GraftPeer final : public Peer {
public:
  explicit GraftPeer(const graft::RuleList& rules) : rewriter_(*graft::Rewriter::make(context_, rules)) {}

  void build(const Graph& plain) override {
    graft::GraphBuilder builder(graph_);
    for (const Ints& shape : plain.input_shapes) {
      graft::Shape sizes;
      for (const std::int64_t size : shape) sizes.push_back(size);
      builder.input("", graft::Dtype::f32, sizes);
    }
    std::vector<Arg> args;
    for (const Node& node : plain.nodes) {
      args.clear();
      for (const Argument& argument : node.arguments) args.push_back(std::visit(ToGraft{builder}, argument));
      builder.call(*context_.find(node.op), args);
      *builder.status();
    }
    for (const Value output : plain.outputs) graph_.add_output(graft::ValueId::at(output.number));
  }

  void rewrite() override { *rewriter_(graph_); }

  Graph result() const override {
    Graph plain;
    std::vector<Value> numbers(graph_.value_limit());
    std::size_t count = 0;
    const auto define = [&](graft::ValueId value) {
      numbers[value.index] = {count++};
      return plain_shape(graph_.type(value));
    };
    for (const graft::ValueId input : graph_.inputs()) plain.input_shapes.push_back(define(input));
    for (const graft::NodeId node : graph_.nodes()) {
      const graft::Form& form = graph_.form(node);
      Node copy{form.op->name, {}, {}};
      std::size_t operand = 0;
      for (const Arg& arg : form.args()) {
        copy.arguments.push_back(arg.is_operand() ? numbers[graph_.operand(node, operand++).index]
                                                  : plain_constant(arg));
      }
      for (std::size_t i = 0; i < form.result_count; ++i) copy.result_shapes.push_back(define(graph_.result(node, i)));
      plain.nodes.push_back(std::move(copy));
    }
    plain.outputs.reserve(graph_.output_count());
    for (std::size_t i = 0; i < graph_.output_count(); ++i)
      plain.outputs.push_back(numbers[graft::detail::id_of(graph_.output(i))]);
    return plain;
  }

private:
  graft::Context context_ = aten_context();
  graft::Rewriter rewriter_;
  graft::Graph graph_{context_};
};

} // namespace

std::unique_ptr<Peer> make_graft_peer(Rules rules) {
  graft::RuleList list = six_rules;
  if (rules == Rules::thousand) list += extra_graft_rules();
  return std::make_unique<GraftPeer>(list);
}

} // namespace bench
