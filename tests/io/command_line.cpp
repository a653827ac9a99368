// The commands, as a downstream compiler would run them: with passes of its own beside the stock ones.
#include <graft/cli/driver.hpp>
#include <graft/passes/passes.hpp>
#include <io/archives.hpp>
#include <sstream>

namespace graft::test {
namespace {

const Driver& driver() {
  static const Driver made = [] {
    const std::vector<Pass> stock = stock_passes();
    std::vector<ModelPass> passes(stock.begin(), stock.end());
    passes.emplace_back(Pass{"endless", "never ends", [](Graph&) -> Result<Report> {
                               return Report{{{"ping", 9}, {"pong", 9}}, Stop::limit, {"ping", "pong"}};
                             }});
    passes.emplace_back(Pass{"broken", "always fails", [](Graph&) -> Result<Report> { return Error{"no luck"}; }});
    return Driver(*Context::make(stock_ops), passes, {}, "mycc");
  }();
  return made;
}

struct Outcome {
  Exit exit;
  std::string out;
  std::string err;

  /// A member of the one JSON object that must be all of the output.
  std::string operator[](std::string_view pointer) const {
    CHECK(err.empty());
    simdjson::dom::parser parser;
    return simdjson::minify(parser.parse(out).at_pointer(pointer).value());
  }
};

Outcome run(const std::vector<std::string>& arguments, bool terminal = false) {
  std::ostringstream out;
  std::ostringstream err;
  const Exit exit = driver().run(arguments, {&out, &err, terminal});
  return {exit, out.str(), err.str()};
}

TEST_CASE("opt lowers a model and reports on each rule") {
  const Folder folder;
  const Outcome text = run({"opt", "-p", "lower,dce", sample("demo"), "-o", folder / "out.pt2"});
  CHECK(text.exit == Exit::done);
  CHECK(text.err.empty());
  check_contains(text.out, "\n  drop_clone ");
  const std::string lowered = run({"print", folder / "out.pt2"}).out;
  check_contains(lowered, "aten.linear.default(");
  check_contains(lowered, "in block.qkv at make_archives.py:");
  CHECK(!contains(lowered, "aten.addmm"));

  const Outcome json = run({"opt", sample("demo"), "--json", "-p", "lower", "-p", "dce"});
  CHECK(json["/ok"] == "true");
  CHECK(json["/output"] == "null");
  CHECK(json["/passes/1/name"] == R"("dce")");
  CHECK(json["/nodes_before"] == run({"print", sample("demo"), "--json"})["/nodes"]);
  CHECK(json["/nodes_after"] == run({"--json", "print", folder / "out.pt2"})["/nodes"]);
  check_contains(text.out, concat("nodes: ", json["/nodes_before"], " -> ", json["/nodes_after"], '\n'));
}

TEST_CASE("opt without passes loads and saves, also in place") {
  const Folder folder;
  std::filesystem::copy_file(sample("cond"), folder / "m.pt2");
  CHECK(run({"opt", folder / "m.pt2", "-o", folder / "m.pt2"}).exit == Exit::done);
  check_same(unzip(folder / "m.pt2"), unzip(sample("cond")));
  CHECK(folder.file_count() == 1);
}

TEST_CASE("opt keeps custom ops only on request") {
  const Folder folder;
  for (const bool keep : {false, true}) {
    std::vector<std::string> arguments{"opt", sample("demo"), "-p", "project", "-o", folder / "out.pt2"};
    if (keep) arguments.emplace_back("--keep-custom-ops");
    REQUIRE(run(arguments).exit == Exit::done);
    CHECK(contains(run({"print", folder / "out.pt2"}).out, "graft.getitem") == keep);
  }
}

TEST_CASE("a loop of rules is a no that names them, and nothing is written") {
  const Folder folder;
  const Outcome text = run({"opt", sample("cond"), "-p", "endless,broken", "-o", folder / "out.pt2"});
  CHECK(text.exit == Exit::no);
  CHECK(text.err == "mycc: the pass endless does not come to an end; these rules keep applying: ping, pong\n");
  const Outcome json = run({"opt", sample("cond"), "-p", "endless", "-o", folder / "out.pt2", "--json"});
  CHECK(json["/ok"] == "false");
  CHECK(json["/passes/0/looping"] == R"(["ping","pong"])");
  CHECK(folder.file_count() == 0);
}

TEST_CASE("bad usage and bad input give one error, as text or as JSON") {
  const Folder folder;
  const std::string out = folder / "out.pt2";
  const std::pair<std::vector<std::string>, const char*> cases[] = {
      {{}, "see mycc --help"},
      {{"prnit"}, "there is no command `prnit`; did you mean `print`?"},
      {{"opt"}, "IN is required"},
      {{"print"}, "IN is required"},
      {{"opt", sample("cond"), "--fast"}, "--fast"},
      {{"opt", sample("cond"), "-o", ""}, "the name is empty"},
      {{"opt", folder / "gone.pt2", "-p", "dce,lowr"}, "there is no pass `lowr`; did you mean `lower`?"},
      {{"opt", sample("cond"), "-p", "everything"}, "choose from lower, "},
      {{"opt", sample("cond"), "-p", "broken", "-o", out}, "broken: no luck"},
      {{"opt", sample("cond"), "-o", folder / "gone/out.pt2"}, "it cannot be written"},
      {{"opt", folder / "gone.pt2", "-o", out}, "it cannot be opened"},
      {{"print", folder / "\xff\x1b.pt2"}, "??.pt2: it cannot be opened"}};
  for (auto [arguments, complaint] : cases) {
    const Outcome text = run(arguments);
    CHECK(text.exit == Exit::bad_input);
    CHECK(text.out.empty());
    CHECK(contains(text.err, complaint));
    arguments.emplace_back("--json");
    const Outcome json = run(arguments);
    CHECK(json.exit == Exit::bad_input);
    CHECK(json["/ok"] == "false");
    CHECK(contains(json["/error"], complaint));
  }
  CHECK(folder.file_count() == 0);
}

TEST_CASE("passes and options can be listed") {
  check_contains(run({"opt", "--list"}).out, " never ends\n");
  CHECK(run({"opt", "--list", "--json"})["/passes/0/name"] == R"("lower")");
  CHECK(run({"--help"}).exit == Exit::done);
  check_contains(run({"opt", "--help", "--json"})["/help"], "--keep-custom-ops");
}

TEST_CASE("print gives DOT on request") {
  CHECK(run({"print", sample("cond"), "--dot"}).out.starts_with("digraph"));
  CHECK(run({"print", sample("cond"), "--dot", "--json"})["/dot"].starts_with("\"digraph"));
}

TEST_CASE("opt explains a rule, as text and as JSON") {
  const Folder folder;
  check_contains(run({"opt", sample("demo"), "-p", "clone", "--explain", "reshape_after_clone"}).out,
                 "the nearest misses:\n1. ");
  const Outcome json = run({"opt", sample("demo"), "-p", "layer_norm,chunk", "--explain", "split_to_chunk", "--json"});
  CHECK(json["/explanation/rule"] == R"("split_to_chunk")");
  CHECK(json["/explanation/count"] == "0");
  check_contains(json["/explanation/misses/0/line"], ".py:");

  const auto error = [&](const char* passes, const char* rule) {
    const Outcome outcome = run({"opt", sample("demo"), "-p", passes, "--explain", rule, "-o", folder / "out.pt2"});
    CHECK(outcome.exit == Exit::bad_input);
    return outcome.err;
  };
  CHECK(error("lower", "drop_clon") == "mycc: --explain: there is no rule `drop_clon`; did you mean `drop_clone`?\n");
  CHECK(error("lower", "cse") == "mycc: --explain: cse has no pattern to explain\n");
  check_contains(run({"opt", sample("demo"), "--explain", "drop_clone"}).err, "name them with -p");
  CHECK(folder.file_count() == 0);
}

TEST_CASE("opt traces each change") {
  const Outcome json = run({"opt", sample("demo"), "-p", "layer_norm", "--trace", "--json"});
  CHECK(json["/trace/0/rule"] == R"("layer_norm")");
  check_contains(json["/trace/0/nodes/0"], "aten.native_layer_norm.default");
  const std::string text = run({"opt", sample("demo"), "-p", "lower", "--trace"}).out;
  const std::string count = run({"opt", sample("demo"), "-p", "lower", "--json"})["/passes/0/count"];
  check_contains(text, "\n" + count + ". ");
  CHECK(!contains(text, "\n" + std::to_string(std::stoi(count) + 1) + ". "));
}

TEST_CASE("print marks what a rule made, also after another load and save") {
  const Folder folder;
  const Path saved = folder / "out.pt2";
  const std::string count = run({"opt", sample("demo"), "-p", "layer_norm", "-o", saved, "--json"})["/passes/0/count"];
  REQUIRE(run({"opt", saved, "-p", "linear", "-o", saved}).exit == Exit::done);
  std::istringstream lines(run({"print", saved, "--dot", "--mark", "layer_norm"}).out);
  int marked = 0;
  for (std::string line; std::getline(lines, line);) {
    CHECK(contains(line, "fillcolor") == contains(line, "aten.layer_norm."));
    marked += contains(line, "fillcolor") ? 1 : 0;
  }
  CHECK(marked == std::stoi(count));
  check_contains(run({"print", saved, "--dot", "--mark", "attention"}).err,
                 "no node was made by the rule `attention`; ");
}

TEST_CASE("progress shows on a terminal, and is wiped at the end") {
  const Outcome outcome = run({"opt", sample("cond"), "-p", "dce,cse"}, true);
  check_contains(outcome.err, "running cse (2 of 2)");
  CHECK(outcome.err.ends_with("\r\x1b[K"));
}

TEST_CASE("output that cannot be written is an error") {
  std::ostream closed(nullptr);
  std::ostringstream err;
  const std::vector<std::string> arguments{"print", sample("cond")};
  CHECK(driver().run(arguments, {&closed, &err, false}) == Exit::bad_input);
  check_contains(err.str(), "standard output cannot be written");
}

} // namespace
} // namespace graft::test
