"""Writes the extra rules as a C++ source for one peer. Usage: spell_extra_rules.py graft|mlir|pdl FILE"""

import json
import sys
from pathlib import Path

from extra_rules import RESHAPE, VIEW, Call, Constant, Rule, extra_rules


def attributes(call: Call) -> list[tuple[str, Constant]]:
    return [(attribute.name, value) for attribute, value in zip(call.op.attributes, call.values, strict=True)]


def leaves(rule: Rule, place: int) -> list[str]:
    """The names of a producer's operands."""
    return [f"{'xyz'[place]}{i}" for i in range(rule.producers[place].op.operands)]


def graft_call(call: Call, operands: list[str]) -> str:
    named = [f'"{name}"_a = {json.dumps(value)}' for name, value in attributes(call)]
    sizes = ["_"] if call.op in (RESHAPE, VIEW) else []
    return f"aten::{call.op.graft}({', '.join(operands + sizes + named)})"


def graft_source(rules: list[Rule]) -> list[str]:
    def spell(number: int, rule: Rule) -> str:
        producers = [graft_call(call, leaves(rule, place)) for place, call in enumerate(rule.producers)]
        return (
            f'constexpr auto r{number} = rule<"extra_{number}">({graft_call(rule.root, producers)} >> aten::neg(x0));'
        )

    names = sorted({name for rule in rules for place in range(len(rule.producers)) for name in leaves(rule, place)})
    return [
        '#include "graft_parts.hpp"',
        "#include <graft/aten/aten.hpp>",
        "using namespace graft;",
        "namespace extra {",
        *(f'constexpr auto {name} = capture<"{name}">;' for name in names),
        *(spell(number, rule) for number, rule in enumerate(rules)),
        f"constexpr auto all = rules({', '.join(f'r{number}' for number in range(len(rules)))});",
        "}",
        "RuleList bench::extra_graft_rules() { return extra::all; }",
    ]


def mlir_tests(variable: str, call: Call) -> list[str]:
    lines = []
    for name, value in attributes(call):
        found = f"{variable}.get{name.title().replace('_', '')}Attr()"
        getter = {int: "getInt", float: "getValueAsDouble"}.get(type(value), "getValue")
        lines.append(f"    if ({found}.{getter}() != {json.dumps(value)}) return mlir::failure();")
    return lines


def mlir_pattern(number: int, rule: Rule) -> list[str]:
    lines = [
        f"struct P{number} final : mlir::RewritePattern {{",
        f'  explicit P{number}(mlir::MLIRContext* c) : RewritePattern("aten.{rule.root.op.torch}", 1, c) {{}}',
        "  mlir::LogicalResult matchAndRewrite(mlir::Operation* op, mlir::PatternRewriter& rewriter) const override {",
        f"    [[maybe_unused]] auto root = mlir::cast<aten::{rule.root.op.mlir}>(op);",
    ]
    # Ops are cheaper to test than attributes, so they go first.
    for place, call in enumerate(rule.producers):
        lines.append(f"    auto p{place} = op->getOperand({place}).getDefiningOp<aten::{call.op.mlir}>();")
        lines.append(f"    if (!p{place} || p{place}->getNumOperands() != {call.op.operands}) return mlir::failure();")
    lines += mlir_tests("root", rule.root)
    for place, call in enumerate(rule.producers):
        lines += mlir_tests(f"p{place}", call)
    return [*lines, "    return negate(op, p0->getOperand(0), rewriter);", "  }", "};"]


def mlir_source(rules: list[Rule]) -> list[str]:
    return [
        '#include "mlir_peer.hpp"',
        "namespace bench {",
        "namespace {",
        "mlir::LogicalResult negate(mlir::Operation* root, mlir::Value x, mlir::PatternRewriter& rewriter) {",
        "  rewriter.replaceOpWithNewOp<aten::NegOp>(root, root->getResult(0).getType(), x);",
        "  return mlir::success();",
        "}",
        *(line for number, rule in enumerate(rules) for line in mlir_pattern(number, rule)),
        "template <class P>",
        "mlir::RewritePattern* make(mlir::MLIRContext* context) { return new P(context); }",
        "}",
        "void add_extra_patterns(mlir::RewritePatternSet& patterns) {",
        f"  for (const auto maker : {{{', '.join(f'&make<P{number}>' for number in range(len(rules)))}}})",
        "    patterns.add(std::unique_ptr<mlir::RewritePattern>(maker(patterns.getContext())));",
        "}",
        "}",
    ]


def pdl_operation(variable: str, call: Call, operands: list[str]) -> list[str]:
    values = f"{', '.join(f'%{name}' for name in operands)} : {', '.join(['!pdl.value'] * len(operands))}"
    named = ", ".join(f'"{name}" = %{variable}_{name}' for name, _ in attributes(call))
    braces = f"{{{named}}}" if named else ""
    return [
        *(f"%{variable}_{name} = attribute = {json.dumps(value)}" for name, value in attributes(call)),
        f"%{variable}_type = type",
        f'%{variable} = operation "aten.{call.op.torch}"({values}) {braces} -> (%{variable}_type : !pdl.type)',
    ]


def pdl_pattern(number: int, rule: Rule) -> str:
    lines = [f"pdl.pattern @extra_{number} : benefit(1) {{"]
    for place, call in enumerate(rule.producers):
        lines += [f"%{name} = operand" for name in leaves(rule, place)]
        lines += [*pdl_operation(f"p{place}", call, leaves(rule, place)), f"%v{place} = result 0 of %p{place}"]
    lines += pdl_operation("root", rule.root, [f"v{place}" for place in range(len(rule.producers))])
    new = '%new = operation "aten.neg.default"(%x0 : !pdl.value) -> (%root_type : !pdl.type)'
    return "\n".join([*lines, "rewrite %root {", new, "replace %root with %new", "}", "}", ""])


def pdl_source(rules: list[Rule]) -> list[str]:
    return [
        "#include <string>",
        "namespace bench {",
        "std::string extra_pdl_patterns() {",
        "  std::string text;",
        *(f"  text += {json.dumps(pdl_pattern(number, rule))};" for number, rule in enumerate(rules)),
        "  return text;",
        "}",
        "}",
    ]


if __name__ == "__main__":
    source = {"graft": graft_source, "mlir": mlir_source, "pdl": pdl_source}[sys.argv[1]]
    Path(sys.argv[2]).write_text("\n".join([*source(extra_rules()), ""]), encoding="utf-8")
