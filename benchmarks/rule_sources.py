"""Source files full of rules such as a back end has, for timing the compiler."""

import itertools
import random

UNARY = [
    *("abs", "acos", "asin", "atan", "ceil", "cos", "cosh", "erf", "exp", "expm1", "floor", "gelu", "hardswish"),
    *("log", "log1p", "neg", "reciprocal", "relu", "rsqrt", "sigmoid", "silu", "sin", "sinh", "sqrt", "tan", "tanh"),
]
BINARY = ["add", "sub", "mul", "div", "maximum", "minimum", "atan2", "fmod"]
#: Ops that only move elements, with their further arguments.
MOVES = {
    "t": "",
    "permute": ", s",
    "reshape": ", s",
    "expand": ", s",
    "repeat": ", s",
    "flip": ", s",
    "unsqueeze": ", d",
    "transpose": ", d, e",
    "select": ", d, i",
    "narrow": ", d, i, n",
}

OPENING = """#include <graft/rules.hpp>
using namespace graft;
namespace mine {
constexpr auto x = capture<"x">;
constexpr auto y = capture<"y">;
constexpr auto w = capture<"w">;
constexpr auto b = capture<"b">;
constexpr auto s = capture<"s">;
constexpr auto d = capture<"d">;
constexpr auto e = capture<"e">;
constexpr auto i = capture<"i">;
constexpr auto n = capture<"n">;
"""


def call(op: str, *arguments: str) -> str:
    return f"aten::{op}({', '.join(arguments)}{MOVES.get(op, '')})"


def all_rules() -> list[str]:
    """Each as what follows `rule<"name">`. No two have the same left side."""
    rules = []
    for f, move in itertools.product(UNARY, MOVES):
        rules.append(f"({call(f, call(move, 'x'))} >> {call(move, call(f, 'x'))})")
    for g, move in itertools.product(BINARY, MOVES):
        left, right = call(g, call(move, "x"), call(move, "y")), call(move, call(g, "x", "y"))
        rules.append(f"({left} >> {right}).when(shape(x) == shape(y))")
    for f, g in itertools.product(UNARY, BINARY):
        left, right = call(g, call(f, call("t", "x")), call("t", "y")), call("t", call(g, call(f, "x"), "y"))
        rules.append(f"({left} >> {right}).when(rank(x) == 2 && rank(y) == 2)")
        left, right = call("addmm", "b", "x", call("t", "w")), call("linear", "x", "w", "b")
        rules.append(f"({call(g, call(f, left), 'y')} >> {call(g, call(f, right), 'y')})")
    for f, move in itertools.product(UNARY, MOVES):
        left, right = call(move, call(f, call("clone", "x"))), call(move, call(f, "x"))
        rules.append(f"({left} >> {right}).when(is_contiguous(x))")
    random.Random(1).shuffle(rules)
    return rules


def rule_source(count: int) -> str:
    """Returns its rules as a `RuleList`."""
    rules = all_rules()
    lines = [f'constexpr auto r{i} = rule<"rule_{i}">{rules[i]};\n' for i in range(count)]
    joined = f"constexpr auto all = rules({', '.join(f'r{i}' for i in range(count))});\n"
    closing = "}\nRuleList my_rules() { return mine::all; }\n"
    return "".join([OPENING, *lines, joined, closing])
