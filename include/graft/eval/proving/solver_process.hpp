// Z3 as a program that reads SMT-LIB.
#pragma once

#include <csignal>
#include <graft/support/concat.hpp>
#include <optional>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

namespace graft::detail::proof {

class SolverProcess {
public:
  /// A name without a slash is looked for on the `PATH`. It talks over a socket, which raises no signal if it dies.
  explicit SolverProcess(std::string program) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) return;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
      posix_spawn_file_actions_adddup2(&actions, ends[1], stream);
    char from_input[] = "-in";
    char* const arguments[] = {program.data(), from_input, nullptr};
    if (posix_spawnp(&child_, program.c_str(), &actions, nullptr, arguments, environ) != 0) child_ = 0;
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    socket_ = ends[0];
  }
  SolverProcess(const SolverProcess&) = delete;
  SolverProcess& operator=(const SolverProcess&) = delete;
  ~SolverProcess() {
    if (socket_ >= 0) close(socket_);
    if (child_ == 0) return;
    kill(child_, SIGKILL);
    waitpid(child_, nullptr, 0);
  }

  /// What it prints for the commands. Nothing if it is not running, or stays silent for a minute.
  std::optional<std::string> reply_to(std::string_view commands) const {
    constexpr std::string_view end_mark = "over\n";
    constexpr int most_milliseconds = 60'000;
    if (child_ == 0) return std::nullopt;
    const std::string request = concat(commands, "(echo \"over\")\n");
    for (std::string_view left = request; !left.empty();) {
      const ssize_t sent = send(socket_, left.data(), left.size(), MSG_NOSIGNAL);
      if (sent < 0 && errno != EINTR) return std::nullopt;
      if (sent > 0) left.remove_prefix(static_cast<std::size_t>(sent));
    }
    std::string reply;
    for (char bytes[4096]; !reply.ends_with(end_mark);) {
      pollfd waited{socket_, POLLIN, 0};
      const int ready = poll(&waited, 1, most_milliseconds);
      if (ready < 0 && errno == EINTR) continue;
      const ssize_t count = ready > 0 ? read(socket_, bytes, sizeof bytes) : 0;
      if (count <= 0) return std::nullopt;
      reply.append(bytes, static_cast<std::size_t>(count));
    }
    reply.resize(reply.size() - end_mark.size());
    return reply;
  }

private:
  pid_t child_ = 0;
  int socket_ = -1;
};

} // namespace graft::detail::proof
