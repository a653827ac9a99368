// Removes a command's temporary files when a signal ends it.
#pragma once

#include <atomic>
#include <csignal>
#include <graft/io/file/output_files.hpp>
#include <vector>

namespace graft::detail {

/// While it lives it handles those signals that would end the process and that the program does not handle itself. Of
/// several commands that run at once, it serves the first.
class SignalCleanup {
public:
  explicit SignalCleanup(OutputFiles& files) : files_(&files) {
    if (OutputFiles* nobody = nullptr; !served.compare_exchange_strong(nobody, files_)) return;
    for (const int number : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGPIPE, SIGXCPU, SIGXFSZ}) {
      struct sigaction before{};
      if (::sigaction(number, nullptr, &before) != 0 || before.sa_handler != SIG_DFL) continue;
      std::signal(number, handle);
      handled_.push_back(number);
    }
  }
  SignalCleanup(const SignalCleanup&) = delete;
  SignalCleanup& operator=(const SignalCleanup&) = delete;
  ~SignalCleanup() {
    for (const int number : handled_) std::signal(number, SIG_DFL);
    served.compare_exchange_strong(files_, nullptr);
  }

private:
  static void handle(int number) {
    OutputFiles* const files = served.load();
    // The write to the closed pipe then fails, and the command can say that it has saved nothing.
    if (number == SIGPIPE && files != nullptr && files->has_leftovers()) return;
    if (files != nullptr) files->remove_leftovers();
    std::signal(number, SIG_DFL);
    std::raise(number);
  }

  static inline std::atomic<OutputFiles*> served = nullptr;

  OutputFiles* files_;
  std::vector<int> handled_;
};

} // namespace graft::detail
