#include "store/free_name.hpp"

#include <fmt/format.h>

#include "store/posix_file.hpp"

namespace rhoflow {

namespace fs = std::filesystem;

fs::path default_output(const std::string& stem, const std::string& ending, int copy) {
  return fs::path("output") / (copy == 1 ? stem + ending : fmt::format("{}-{}{}", stem, copy, ending));
}

FreeName::FreeName(const std::string& stem, const std::string& ending) {
  for (int copy = 1; path_.empty(); ++copy) {
    if (const fs::path path = default_output(stem, ending, copy); take(path)) path_ = path;
  }
}

// The name is claimed by a separate lock, since a run locks its output only after reading its data.
bool FreeName::take(const fs::path& path) {
  const auto is_in_use = [&] {
    std::error_code unreadable;
    return fs::exists(path, unreadable) || WriterLock::is_held(path);
  };
  if (is_in_use()) return false;
  try {
    claim_.emplace(sibling(path, ".name"));
  } catch (const InputError&) {
    return false;
  }
  // The last to hold the claim may have finished its whole run since we looked.
  return !is_in_use();
}

}  // namespace rhoflow
