// What a driver offers the author of a compiler: options, commands, checks after each pass, and a gate for a target.
#include <graft/eval/tensor_files.hpp>
#include <support/archives.hpp>
#include <support/captures.hpp>
#include <support/commands.hpp>
#include <support/running.hpp>

namespace graft::test::own_driver_tests {
namespace {

using namespace captures;

struct Knobs {
  std::int64_t times = 2;
  double ratio = 0.5;
  bool loud = false;
  std::string label = "none";
  std::string place = "sram";

  std::string text() const {
    return concat(times, ' ', detail::float_text(ratio), loud ? " loud " : " quiet ", label, ' ', place);
  }
};

Knobs knobs;

Status describe(Model& model, Invocation& invocation) {
  invocation.out() << "knobs:\t" << knobs.text() << '\n';
  invocation.set("nodes", model.graph().size());
  invocation.set("ratio", knobs.ratio);
  invocation.set("loud", knobs.loud);
  invocation.set("place", knobs.place);
  invocation.set_json("list", knobs.times == 5 ? "[1," : "[1,\n2]");
  if (knobs.label != "none") invocation.save(knobs.label, "bytes");
  if (knobs.times == 3) invocation.answer_no("three is too many");
  return knobs.times == 4 ? Status(Error{"four is wrong"}) : Status();
}

Driver make_driver() {
  const std::initializer_list<Option> options = {
      Option("times", "how often", knobs.times, 1, 9), Option("ratio", "how much", knobs.ratio),
      Option("loud", "whether to shout", knobs.loud), Option("label", "what to call it", knobs.label),
      Option("place", "where to keep it", knobs.place, {"sram", "dram"})};
  Driver made = compiled_driver("mycc");
  made.add_pass(Pass{"show", "notes its options",
                     [](Graph&) -> Result<Report> {
                       if (knobs.times == 4) return Error{"four is wrong"};
                       Report report;
                       report.notes.push_back(knobs.text());
                       return report;
                     }},
                options);
  made.add_pass(rule_pass("scale", "", rule<"scale">(aten::neg(X) >> aten::mul(X, option(knobs.times)))),
                {Option("by", "the factor", knobs.times)});
  made.add_pass(rule_pass("unscale", "", rule<"unscale">(aten::mul(X, 2) >> aten::neg(X))));
  made.add_pass(Pass{"retype", "",
                     [](Graph& graph) -> Result<Report> {
                       const NodeId node = knobs.loud ? graph.first() : graph.last();
                       graph.set_type(graph.result(node), &graph.type(graph.inputs().back()));
                       return Report{};
                     }},
                {Option("first", "in place of the last node", knobs.loud)});
  made.add_command("describe", "Say what is set", describe, options);
  made.add_command("place", "In place of the stock one", [](Invocation& invocation) {
    invocation.err() << "warming up\n";
    invocation.out() << (invocation.context().find("aten.neg.default") != nullptr ? "ready" : "bare");
    return Status();
  });
  return made;
}

Outcome run(const std::vector<std::string>& arguments) {
  static const Driver driver = make_driver();
  return outcome_of(driver, arguments);
}

std::string written(const Folder& folder,
                    std::string_view text = "input %x: f32[2] input %z: f32[3] %y = aten.neg(%x) return %y") {
  write_file(folder / "in.graft", text);
  return folder / "in.graft";
}

TEST_CASE("an option holds for its pass alone, and is not kept for the next run") {
  const Folder folder;
  const std::string in = written(folder);
  const Outcome set = run({"opt", in, "-p", R"(show{times=3 loud ratio=1e-1 label="a b"},scale{by=7},show)", "--set",
                           "show.place=dram", "--set", "show.label=x,y=z", "-o", folder / "out.graft", "--json"});
  CHECK(set["/passes/0/notes/0"] == R"("3 0.1 loud a b dram")");
  CHECK(set["/passes/2/notes/0"] == R"("2 0.5 quiet x,y=z dram")");
  check_contains(read_file(folder / "out.graft"), "aten.mul.Tensor(%x, 7)");
  CHECK(run({"opt", in, "-p", "show{times=4}", "--set", "show.times=5"}).err == "mycc: show: four is wrong\n");
  CHECK(knobs.text() == Knobs().text());
}

TEST_CASE("options of passes are listed, and wrong ones are refused before the model is opened") {
  check_contains(run({"opt", "--list"}).out, " times: how often (an integer from 1 up to 9; by default 2)\n");
  check_contains(
      run({"opt", "--list", "--json"}).out,
      R"({"name":"place","help":"where to keep it","type":"choice","default":"sram","choices":["sram","dram"],)");
  const std::pair<std::vector<std::string>, const char*> cases[] = {
      {{"show{tmies=3}"}, "show: there is no option `tmies`; did you mean `times`?"},
      {{"show{times=0}"}, "show: the option times must be an integer from 1 up to 9, not `0`"},
      {{"show{times=2.5}"}, "not `2.5`"},
      {{"show{times}"}, "needs a value"},
      {{"show{ratio=nan}"}, "must be a finite number"},
      {{"show{loud=very}"}, "must be true or false"},
      {{"show{place=disk}"}, "must be one of sram, dram"},
      {{"show{times=3,loud}"}, "without commas"},
      {{"dce{times=3}"}, "the pass dce has no options"},
      {{"dce", "--set", "show.times=3"}, "would have no effect, since show is not in -p"},
      {{"show", "--set", "shwo.times=3"}, "did you mean `show`?"},
      {{"show", "--set", "ratio=0.5"}, "--set takes PASS.OPTION=VALUE"}};
  for (auto [arguments, complaint] : cases) {
    arguments.insert(arguments.begin(), {"opt", "gone.pt2", "-p"});
    const Outcome outcome = run(arguments);
    CHECK(outcome.exit == Exit::bad_input);
    check_contains(outcome.err, complaint);
  }
}

TEST_CASE("the passes whose rules may see constants take the options of folding") {
  const Folder folder;
  for (const char* pass : {"scale", "attention", "conv_batch_norm", "sibling_linears"}) {
    CHECK(run({"opt", written(folder), "-p", pass, "--backend", "builtin", "--no-fold-weights", "--fold-limit", "1M",
               "--fold-dequantize"})
              .exit == Exit::done);
  }
}

TEST_CASE("an added command has options, a model, JSON and the help") {
  const Folder folder;
  const std::string in = written(folder);
  check_contains(run({"--help"}).out, "Say what is set");
  check_contains(run({"describe", "--help"}).out, "how much (a finite number; by default 0.5)");
  CHECK(run({"describe", "--loud", in, "--ratio", "-2.5", "--place=dram"}).out == "knobs:\t2 -2.5 loud none dram\n");
  CHECK(run({"describe", in, "--loud", "--no-loud", "--json"}).out ==
        R"({"ok":true,"text":"knobs:\u00092 0.5 quiet none sram\n",)"
        R"("list":[1,2],"loud":false,"nodes":1,"place":"sram","ratio":0.5})"
        "\n");
  const Outcome alone = run({"place"});
  CHECK(alone.out == "ready");
  CHECK(alone.err == "warming up\n");
}

TEST_CASE("an added command ends as the stock ones do") {
  const Folder folder;
  const std::string in = written(folder);
  const std::string out = folder / "out.bin";
  const std::pair<std::vector<std::string>, const char*> cases[] = {
      {{"describe"}, "IN is required"},
      {{"describe", folder / "gone.pt2"}, "it cannot be opened"},
      {{"describe", in, "--times", "ten"}, "--times must be an integer"},
      {{"describe", in, "--times", "4", "--label", out}, "four is wrong"},
      {{"describe", in, "--times", "5", "--label", out}, "`list` is not valid JSON"},
      {{"describe", in, "--label", in}, "would replace it"}};
  for (auto [arguments, complaint] : cases) {
    CHECK(run(arguments).out.empty());
    arguments.emplace_back("--json");
    const Outcome json = run(arguments);
    CHECK(json.exit == Exit::bad_input);
    check_contains(json["/error"], complaint);
  }
  CHECK(folder.file_count() == 1);

  const Outcome no = run({"describe", in, "--times", "3", "--label", out});
  CHECK(no.exit == Exit::no);
  CHECK(no.err == "mycc: three is too many\n");
  CHECK(read_file(out) == "bytes");

  Driver clashing = compiled_driver("mycc");
  clashing.add_command("describe", "", describe, {Option("json", "", knobs.loud)});
  check_contains(outcome_of(clashing, {"describe", in}).err, "the command describe cannot be declared");
}

TEST_CASE("the graph after each pass goes to standard error, also if a later pass fails") {
  const Folder folder;
  const Outcome outcome =
      run({"opt", written(folder), "-p", "dce,scale,show{times=4}", "--print-after-each", "--json"});
  CHECK(outcome.out == R"({"ok":false,"error":"show: four is wrong"})"
                       "\n");
  CHECK(outcome.err.starts_with("# after dce (1 of 3)\n"));
  check_contains(outcome.err, "aten.neg.default(%x)\nreturn %y\n# after scale (2 of 3)\n");
  check_contains(outcome.err, "aten.mul.Tensor(%x, 2)");
}

TEST_CASE("a pass that breaks a type is named, but not for what was wrong before") {
  const Folder folder;
  const auto checked = [&](const std::string& in, const char* passes) {
    return run({"opt", in, "-p", passes, "--verify-each", "-o", folder / "out.pt2"});
  };
  const Outcome broken = checked(written(folder), "dce,retype,cse");
  CHECK(broken.exit == Exit::bad_input);
  check_contains(broken.err,
                 "retype: it left an ill-typed graph: %y = aten.neg.default: result 0 is recorded as f32[3]");
  CHECK(folder.file_count() == 1);

  const std::string wrong = folder / "wrong.pt2";
  const std::string sound = written(
      folder, "input %x: f32[2] input %z: f32[3] %a = aten.abs(%x) %n = aten.neg(%x) %y = aten.relu(%n) return %a, %y");
  REQUIRE(run({"opt", sound, "-p", "retype", "-o", wrong}).exit == Exit::done);
  REQUIRE(run({"check", wrong}).exit == Exit::no);
  CHECK(checked(wrong, "scale,lower").exit == Exit::done);
  check_contains(checked(wrong, "scale,retype{first}").err, "retype: it left an ill-typed graph: %a = aten.abs");
  CHECK(run({"opt", sample("demo"), "-p", "lower,fuse,decompose", "--verify-each"}).err.empty());
}

TEST_CASE("results are compared after each pass on request, with the options of the pass") {
  const Folder folder;
  const std::string inputs = folder / "x.safetensors";
  *save_tensors(std::vector<NamedDatum>{{"x", floats({2}, {1, 2})}, {"z", floats({3}, {1, 2, 3})}}, inputs);
  const auto verified = [&](const char* passes, const char* flag) {
    return run({"opt", written(folder), "-p", passes, "--verify", inputs, flag, "--trace", "--json"});
  };
  CHECK(verified("scale,unscale", "--fast-math")["/verified"] == "true");
  CHECK(verified("scale{by=-1},dce", "--verify-each")["/verified"] == "true");
  const Outcome hidden = verified("dce,scale,unscale", "--verify-each");
  CHECK(hidden.exit == Exit::no);
  CHECK(hidden["/bad_rewrite/rule"] == R"("scale")");
  CHECK(hidden["/trace"] == run({"opt", written(folder), "-p", "scale", "--trace", "--json"})["/trace"]);
  CHECK(verified("scale{by=-1},show,scale{by=3}", "--verify-each").exit == Exit::done);
}

TEST_CASE("check lists the nodes outside a target") {
  const Folder folder;
  const std::string in =
      written(folder, "input %x: f32[2, 2] input %n: i32[2] %t = aten.t(%x) %g = aten.gelu(%t) "
                      "%u: f32[2] = unknown my.op.default(%g) %h: i32[2] = aten.gelu(%n) return %u, %h");
  const Outcome text = run({"check", in, "--target", "edge"});
  CHECK(text.exit == Exit::no);
  CHECK(text.err == "mycc: 3 nodes are outside the target edge\n");
  check_contains(text.out, "%t = aten.t.default: the target lacks the op\n");
  const Outcome json = run({"check", in, "--target", "edge", "--profile", "pytorch", "--json"});
  CHECK(json["/outside/1/op"] == R"("my.op.default")");
  check_contains(json["/outside/2/reason"], "self is i32");
  CHECK(json["/violations/0/node"] == R"("h")");

  write_file(folder / "ops.txt", "aten.t aten.gelu my.op.default");
  CHECK(run({"check", in, "--ops", folder / "ops.txt"}).exit == Exit::done);
  write_file(folder / "ops.txt", "cond");
  check_contains(run({"check", sample("cond"), "--ops", folder / "ops.txt"}).out, "cond/true_graph/%");
  check_contains(run({"check", in, "--target", "egde"}).err, "did you mean `edge`?");
}

TEST_CASE("check takes what legalize has left nothing of") {
  const Folder folder;
  for (const char* name : {"demo", "cond"}) {
    const Outcome legal = run({"opt", sample(name), "-p", "legalize", "--target", "edge", "-o", folder / "out.pt2"});
    REQUIRE(!contains(legal.out, "legalize: left "));
    CHECK(run({"check", folder / "out.pt2", "--target", "edge"}).out == "the target edge takes every node\n");
  }
}

} // namespace
} // namespace graft::test::own_driver_tests
