// Graphs as text, and golden tests.
#include <support/captures.hpp>
#include <support/fixture.hpp>

#include <graft/graph/conformance.hpp>
#include <graft/rewrite/golden.hpp>
#include <sstream>
#include <support/texts.hpp>

namespace graft::test::text_tests {

using namespace captures;

namespace {

/// What the text prints as once it is read, or the error.
std::string reprinted(std::string_view text) {
  const Result<Graph> graph = from_text(stock_context(), text);
  return graph ? to_text(*graph) : graph.error().message;
}

std::string complaint(std::string_view text) {
  const std::string message = reprinted(text);
  return message.substr(0, message.find_first_of(";\n"));
}

constexpr std::string_view everything = R"(graft 1
functional
symbol n(min=2, max=64, hint=8)
symbol "odd name"()
input %x: f32[n, 4]
input %"a \"b\"\x0a": bf16[2, (n + 1)//2]{1, 2}+6@cuda:0
input %p: bool[]
input %0: dtype(130)["odd name", min(5, n)]{?}
input %sparse: f32[3, 3]{sparse_csr}
input %token: opaque
%rows: int(n) = aten.sym_size.int(%x, 0)
%big: bool(GreaterThan(n, "1.5"())) = unknown _operator.odd(%rows, 1.5)
%a: f32[n, 2]{4, 1}, %b: f32[n, 2]{4, 1}+2 = aten.split.Tensor(%x, 2, dim=1)
%c: f32[n, 2] = aten.add.Tensor(%a, %b, alpha=1.0)
%d: f32[n, 2] = aten.clamp.default(%c, min=-inf, max=1e-05)
%e: f16[n, 2] = aten._to_copy.default(%d, dtype=f16, layout=strided, device=device("cpu"), memory_format=preserve)
%f: f32[n, 4] = torch.ops.higher_order.cond(%p, @0, @1, [%x])
  @0 {
    input %x: f32[n, 4]
    %y: f32[n, 4] = aten.gelu.default(%x, approximate="tanh")
    return %y
  }
  @1 {
    input %x: f32[n, 4]
    %y: f32[n, 4] = aten.neg.default(%x)
    return %y
  }
%g: undefined, %h: float = unknown "my op"([%x, None, [-9223372036854775808, nan]], phase=opaque("{}"))
aten._assert_scalar.default(%big, "it # is")
return %e, %f, 3, None
)";

} // namespace

TEST_CASE("all that a text can hold reads back as it was written") { CHECK(reprinted(everything) == everything); }

TEST_CASE("spacing, comments, line ends and a byte-order mark make no difference") {
  const auto with = [](std::string_view from, std::string_view to) {
    std::string text;
    for (const char c : everything) text += from.find(c) != std::string_view::npos ? to : std::string_view(&c, 1);
    return text;
  };
  for (const std::string_view line_end : {"\r\n", "\r", " ", "\n\n\t\n", " # return %x\n# \xe9\n", "\xc2\xa0"})
    CHECK(reprinted(with("\n", line_end)) == everything);
  CHECK(reprinted(with(",", "\n ,\t")) == everything);
  CHECK(reprinted(with("=", " = ")) == everything);
  CHECK(reprinted("\xef\xbb\xbf" + std::string(everything)) == everything);
}

TEST_CASE("the version, symbols, result types, strides and `.default` may be left out") {
  CHECK(reprinted("input%x:f32[n,3,]%t=aten::t(%x)%row:f32[n]=aten.select.int(%t,0,index=1,)"
                  "torch.ops.aten.relu_(%row) %y=aten.gelu(%t,approximate='tanh')return%y") ==
        "graft 1\n"
        "symbol n(min=1, hint=2)\n"
        "input %x: f32[n, 3]\n"
        "%t: f32[3, n]{1, 3} = aten.t.default(%x)\n"
        "%row: f32[n]{3}+1 = aten.select.int(%t, 0, 1)\n"
        "%relu_: f32[n]{3}+1 = aten.relu_.default(%row)\n"
        "%y: f32[3, n]{1, 3} = aten.gelu.default(%t, approximate=\"tanh\")\n"
        "return %y\n");
}

TEST_CASE("an error shows the line, the column and a caret") {
  CHECK(reprinted("input %x: f32[2]\r\n\t%y = aten.rleu(%x) # \xc3\xa9\r\nreturn %y") ==
        "2:7: there is no op `aten.rleu`; did you mean `aten.relu`?\n"
        "   %y = aten.rleu(%x) # \xc3\xa9\n"
        "        ^");
  CHECK(reprinted("input %x: f32[2] %y = aten.mull(%x, %x)").find("did you mean `aten.mul`?") != std::string::npos);
  CHECK(reprinted("\xef\xbb\xbfinput %\"\xc3\xa9\": f32[2;") == "1:18: expected `,` or `]`\n"
                                                                "  input %\"\xc3\xa9\": f32[2;\n"
                                                                "                   ^");
  CHECK(reprinted("input %x: f32[" + repeated("1, ", 40) + "?" + repeated(" ", 70)) ==
        "1:135: expected a size\n  ..." + repeated("1, ", 20) + "?" + repeated(" ", 59) + "...\n" + repeated(" ", 65) +
            "^");
}

TEST_CASE("each mistake in a text is named") {
  const std::pair<std::string, std::string_view> cases[] = {
      {"", "1:17: the text ends where it needs `return`"},
      {"return %x %x", "2:11: expected `,` or the end of the text, since the graph has returned"},
      {"return [%x]", "2:8: an output is a value or a constant"},
      {"input %y return", "2:10: expected `:` and the type of the input"},
      {"input %y: float32[2]", "2:11: there is no type `float32`"},
      {"input %y: f32[-1]", "2:15: this is negative"},
      {"input %y: f32[2]{1, 1}", "2:18: there are 2 strides for 1 sizes"},
      {"input %y: f32[n//0]", "2:16: this divides by 0"},
      {"input %y: f32[99999999999999999999]", "2:15: this number is out of range"},
      {"%x = aten.relu(%x)", "2:1: %x is defined twice"},
      {"%y = aten.relu(%y)", "2:16: nothing before it in this graph defines %y"},
      {"%y = aten.relu(x)", "2:16: there is no constant `x`"},
      {"%y = aten.relu(%x, 1)", "2:20: too many arguments"},
      {"%y = aten.relu()", "2:6: `self` is missing"},
      {"%y = aten.relu(%x, self=%x)", "2:20: `self` is given twice"},
      {"%y = aten.relu(other=%x)", "2:16: there is no argument `other`"},
      {"%y = aten.relu(\"x\")", "2:16: `self` is of the wrong kind"},
      {"%y = aten.mm(self=%x, %x)", "2:23: an argument without a name follows one with a name"},
      {"%y = aten.mm(%x, %x)", "2:6: aten.mm.default: `self` has the wrong rank"},
      {"%y: f32[3] = aten.relu(%x)", "2:5: the op gives f32[2], not f32[3]"},
      {"%y: f16[2] = aten.relu(%x)", "2:5: the op gives f32[2], not f16[2]"},
      {"%y: f32[2]{2} = aten.alias(%x)", "2:5: the op gives f32[2], not f32[2]{2}"},
      {"%y, %z = aten.relu(%x)", "2:10: aten.relu.default gives 1 result, not 2"},
      {"%y = unknown my.op(%x)", "2:1: the result of an unknown op needs a type"},
      {"%y = aten.gelu(%x, \"tanh)", "2:20: this string does not end on its line"},
      {"%y = aten.gelu(%x, \"\\xff\")",
       R"(2:21: an escape is one of \\ \" \' \n \r \t, \x00 to \x7f, or \u and four digits of a character)"},
      {"unknown my.op(@0) return", "2:19: expected `@0 {`"},
      {"unknown my.op(@0) @0 { return %x }", "2:31: nothing before it in this graph defines %x"},
      {"input %y: f32[" + repeated("1,", 65), "2:143: the rank is above the limit of 64"}};
  for (const auto& [text, wanted] : cases) CHECK(complaint("input %x: f32[2]\n" + text) == wanted);
  CHECK(complaint("graft 2") == "1:7: this is version 2 of the format, and only 1 can be read");
  CHECK(complaint("symbol n(min=3, max=2)") == "1:8: the bounds of this symbol allow no value");
  CHECK(complaint("symbol n(max=8, hint=9)") == "1:8: the hint of this symbol is out of its bounds");
  CHECK(reprinted("input %x: f32[4]+2 return") == "graft 1\ninput %x: f32[4]{1}+2\nreturn\n");
  CHECK(complaint("symbol n() symbol n()") == "1:19: this symbol is declared twice");
  CHECK(reprinted("aten.add()").find("choose from aten.add.Tensor, ") != std::string::npos);
}

TEST_CASE("a mistake from PyTorch's habits comes with what may have been meant") {
  const std::pair<std::string, std::string_view> cases[] = {
      {"relu(%x)", "did you mean `aten.relu`?"},
      {"aten.RELU(%x)", "did you mean `aten.relu`?"},
      {"aten.sum(%x, 1)", "there are also aten.sum.dim_IntList"},
      {"aten.sum(%x, dtype=torch.float16)", "a dtype reads like `f16`"}};
  for (const auto& [call, hint] : cases) {
    const std::string message = reprinted("input %x: f32[2] %y = " + call);
    CHECK_MESSAGE(message.find(hint) != std::string::npos, message);
  }
}

TEST_CASE("a text cannot nest or multiply without limit") {
  for (const std::string& text :
       {"unknown a(" + repeated("[", 100'000), "input %x: f32[" + repeated("(", 100'000),
        "input %x: f32[" + repeated("-", 100'000), "input %x: f32[" + repeated("f(", 100'000),
        "input %x: f32[a" + repeated("//b", 100'000), repeated("unknown a(@0) @0 {", 100'000)})
    CHECK(complaint(text).ends_with("deeper than the limit of 128 levels"));
  std::string sums = "input %x: f32[";
  for (int i = 0; i < 40; ++i) sums += detail::concat('a', i, " + b", i, ", ");
  CHECK(reprinted(sums + "] return").starts_with("graft 1\n"));
}

TEST_CASE("an illegal call is read if it states its types, and `verify` finds it") {
  const Graph graph = *from_text(stock_context(), "input %x: i64[2] %y: i64[2] = aten.gelu(%x) return %y");
  CHECK(verify(graph).at(0).message == "%y = aten.gelu.default(%x): `self` cannot be i64");
}

TEST_CASE("the stock graph conforms to its concept") {
  Graph graph = *from_text(stock_context(), "input %x: f32[2, 2] %a, %b = aten.unbind.int(%x) "
                                            "%c = aten.mul.Tensor(%a, %a) %d = aten.cat([%b, %c]) return %d, %c");
  const Graph before = graph;
  CHECK(check_conformance(graph).empty());
  CHECK(graph.made_by(graph.last()) == "conformance");
  CHECK(matches_text(graph, to_text(before)));
}

TEST_CASE("a golden test ignores names, and shows the lines that differ") {
  constexpr auto fuse = rule<"fuse">(aten::mm(X, aten::t(Y)) >> aten::linear(X, Y));
  constexpr std::string_view before = R"(
      input %x: f32[n, 4]  input %w: f32[3, 4]
      %t = aten.t(%w)  %product = aten.mm(%x, %t)  %y = aten.relu(%product)
      return %y)";
  const auto against = [&](std::string_view nodes) {
    return rewrites_to(stock_context(), fuse, before,
                       detail::concat("input %a: f32[n, 4] input %b: f32[3, 4]\n", nodes));
  };
  CHECK(against("%0 = aten.linear(%a, %b) %1: f32[n, 3] = aten.relu(%0) return %1"));
  CHECK(!against("%0 = aten.linear(%a, %b) %1 = aten.relu(%0) return %0"));
  CHECK(against("%0 = aten.linear(%a, %c)").difference.starts_with("the expected text, 2:22: nothing before it"));
  CHECK(doctest::toString(against("%0 = aten.linear(%a, %b) %1 = aten.gelu(%0) %2 = aten.relu(%1) return %2")) ==
        "\n- expected, + found\n"
        "  ...\n"
        "  input %a: f32[n, 4]\n"
        "  input %b: f32[3, 4]\n"
        "  %0 = aten.linear.default(%a, %b)\n"
        "- %1 = aten.gelu.default(%0)\n"
        "- %2 = aten.relu.default(%1)\n"
        "+ %2 = aten.relu.default(%0)\n"
        "  return %2\n");
  CHECK(rewrites_to(stock_context(), rule<"drop">(aten::clone(X) >> X),
                    "input %x: f32[2] %y = aten.clone(%x) return %y", "input %x: f32[2] return %x")
            .difference.ends_with("drop was refused: an output would share storage with other tensors\n"));
}

TEST_CASE("a golden test minds all that the expected text states") {
  const Graph graph = *from_text(stock_context(), "symbol n(min=2) input %x: f32[n, 3] %y = aten.relu(%x) return %y");
  const auto with = [&](std::string_view head, std::string_view type) {
    return matches_text(graph, detail::concat(head, " input %x: f32[n, 3] %y: ", type, " = aten.relu(%x) return %y"));
  };
  CHECK(with("symbol n(min=2)", "f32[n, 3]{3, 1}"));
  CHECK(!with("symbol n(min=3)", "f32[n, 3]"));
  for (const char* wrong : {"f32[77, 3]", "f32[m, 3]", "f32[n, 3]@cuda:0", "f32[n, 3]{1, n}"}) CHECK(!with("", wrong));
}

TEST_CASE("a size with the lowest integer in it is printed so that it reads again") {
  const Graph graph = *from_text(stock_context(), "input %i: int(n + -9223372036854775808) return %i");
  CHECK(to_text(*from_text(stock_context(), to_text(graph))) == to_text(graph));
}

TEST_CASE("a golden test looks into subgraphs") {
  const Graph graph = *from_text(stock_context(), "input %p: bool[] input %x: f32[2]"
                                                  "%y = torch.ops.higher_order.cond(%p, @0, @1, [%x])"
                                                  "@0 { input %x: f32[2] %y = aten.neg(%x) return %y }"
                                                  "@1 { input %x: f32[2] %y = aten.abs(%x) return %y } return %y");
  const auto with = [](std::string_view op) {
    return detail::concat("input %0: bool[] input %1: f32[2] %2 = higher_order.cond(%0, @7, @3, [%1])",
                          "@7 { input %a: f32[2] %b = aten.neg(%a) return %b }", "@3 { input %c: f32[2] %d = ", op,
                          "(%c) return %d } return %2");
  };
  CHECK(matches_text(graph, with("aten.abs")));
  CHECK(!matches_text(graph, with("aten.neg")));
}

} // namespace graft::test::text_tests
