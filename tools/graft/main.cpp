// The graft program. Loading libtorch takes longer than most commands do, so for that back end it hands over to
// graft-libtorch, which lies beside it.
#include <filesystem>
#include <graft/cli/driver.hpp>
#include <unistd.h>

int main(int argc, char** argv) {
  const auto hand_over = [argv]() -> graft::Result<graft::Backend> {
    std::error_code unresolved;
    std::filesystem::path self = std::filesystem::canonical("/proc/self/exe", unresolved);
    if (unresolved) self = std::filesystem::canonical(argv[0], unresolved);
    const std::filesystem::path other = self.replace_filename("graft-libtorch");
    if (!unresolved) ::execv(other.c_str(), argv);
    return graft::Error{"the libtorch back end needs " + other.string() + ", which `tools/dev build --libtorch` makes"};
  };
  return graft::compiled_driver("graft").add_backend("libtorch", hand_over).run(argc, argv);
}
