// shapes                               lists each shape with its full size
// shapes save SHAPE SIZE FILE          saves the graph as a .pt2
// shapes time SHAPE SIZE LIMIT [STEP]  prints for each step its CPU seconds, "stopped" after LIMIT seconds, or "failed"
#include "../cpu_seconds.hpp"
#include "parts.hpp"

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <iostream>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>
#include <utility>

namespace bench {
namespace {

[[noreturn]] void time_and_exit(const graft::Pass& step, graft::Graph& graph, long limit) {
  const itimerval timer{.it_interval = {}, .it_value = {.tv_sec = limit, .tv_usec = 0}};
  setitimer(ITIMER_PROF, &timer, nullptr);
  const double start = cpu_seconds();
  const graft::Result<graft::Report> report = step.run(graph);
  const double seconds = cpu_seconds() - start;
  const bool finished = report && report->stop == graft::Stop::fixed_point;
  if (finished) std::cout << step.name << ' ' << seconds << '\n' << std::flush;
  else std::cerr << step.name << ": " << (report ? "its rules did not come to an end" : report.error().message) << '\n';
  std::_Exit(finished ? EXIT_SUCCESS : EXIT_FAILURE);
}

/// In a child process, so that each step gets the graph as it was built, and can be stopped.
void time_step(const graft::Pass& step, graft::Graph& graph, long limit) {
  const pid_t child = fork();
  if (child == 0) time_and_exit(step, graph, limit);
  int status = 0;
  if (child > 0 && waitpid(child, &status, 0) == child && status == 0) return;
  const bool stopped = WIFSIGNALED(status) && WTERMSIG(status) == SIGPROF;
  std::cout << step.name << (stopped ? " stopped\n" : " failed\n") << std::flush;
}

int run(const std::vector<std::string>& words) {
  const std::span<const BadShape> shapes = bad_shapes();
  if (words.empty()) {
    for (const BadShape& shape : shapes) std::cout << shape.name << ' ' << shape.full_size << '\n';
    return EXIT_SUCCESS;
  }
  const auto shape = words.size() < 4 ? shapes.end() : std::ranges::find(shapes, words[1], &BadShape::name);
  if (shape == shapes.end() || (words[0] != "save" && words[0] != "time")) {
    std::cerr << "usage: shapes [save SHAPE SIZE FILE | time SHAPE SIZE LIMIT [STEP]]\n";
    return EXIT_FAILURE;
  }
  graft::Graph graph(stock_context());
  shape->build(graph, std::stoul(words[2]));
  if (words[0] == "save") {
    *save(std::move(graph), words[3]);
    return EXIT_SUCCESS;
  }
  for (const graft::Pass& step : steps()) {
    if (words.size() == 4 || step.name == words[4]) time_step(step, graph, std::stol(words[3]));
  }
  return EXIT_SUCCESS;
}

} // namespace
} // namespace bench

int main(int argc, char** argv) { return bench::run({argv + 1, argv + argc}); }
