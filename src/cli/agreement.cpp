#include "cli/agreement.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "cli/output.hpp"
#include "cli/ranks.hpp"
#include "config/option.hpp"
#include "rhoflow/errors.hpp"
#include "rhoflow/run_file.hpp"
#include "run/same_run.hpp"
#include "support/checksum.hpp"

namespace rhoflow::cli {
namespace {

namespace fs = std::filesystem;

// The contents count and not the name, since each machine may have its own copy.
std::string contents(const fs::path& file) {
  std::error_code unreadable;
  if (file.empty()) return "not set";
  if (!fs::exists(file, unreadable)) return "missing";
  if (!fs::is_regular_file(file)) {
    throw InputError(fmt::format("{}: every rank reads it, so it must be a plain file", file.string()));
  }
  return fmt::format("a file of {} bytes with CRC {:08x}", fs::file_size(file), file_checksum(file));
}

void require_same_keys(Config config) {
  for (const Option& option : options()) {
    if (path_of(option, config) != nullptr) continue;
    const std::optional<Value> value = option.value(config);
    require_same(option.key, value ? format_value(*value) : "not set");
  }
}

void require_same_output(const fs::path& output) {
  std::error_code unreadable;
  const fs::path resolved = fs::weakly_canonical(fs::absolute(output), unreadable);
  require_same("the output", unreadable ? output : resolved);
}

}  // namespace

void require_same(std::string_view what, const std::string& own) {
  const std::vector<std::string> all = ranks().gather(own);
  const auto odd = std::ranges::find_if(all, [&](const std::string& value) { return value != all.front(); });
  if (odd == all.end()) return;
  throw InputError(
      fmt::format("the launcher's tasks would share one run, but {} is {} on rank 0, and {} on rank {}; give "
                  "them the same, or add --alone to run each by itself",
                  what, all.front(), *odd, odd - all.begin()));
}

void require_same_work(const RunArguments& arguments, const Config& config, const std::string& ending) {
  if (ranks().size() == 1) return;
  require_same_keys(config);
  require_same_inputs({config});
  require_same_output(named_output(arguments, ending));
  require_same("--force", arguments.force ? "given" : "not given");
  require_same("--continue", arguments.go_on ? "given" : "not given");
}

void require_same_work(const ResumeArguments& arguments) {
  if (ranks().size() == 1) return;
  require_same_output(arguments.file);
  require_same("--until", arguments.until.value_or("not given"));
  require_same("--device", arguments.device.value_or("not given"));
  require_same("--max-seconds", arguments.max_seconds ? fmt::to_string(*arguments.max_seconds) : "not given");
  // One path can name another file on each machine.
  const RunFile file(arguments.file, &ranks());
  require_same_keys(file.config());
  require_same("the number of frames", std::to_string(file.frames()));
  require_same("the last loss", fmt::to_string(file.slab("/diagnostics/loss", file.frames() - 1)[0]));
}

void require_same_inputs(const std::vector<Config>& configs) {
  if (ranks().size() == 1) return;
  std::map<fs::path, std::string> known;
  for (Config config : configs) {
    for (const Option& option : options()) {
      const fs::path* file = path_of(option, config);
      if (file == nullptr) continue;
      if (!known.contains(*file)) known[*file] = contents(*file);
      require_same(option.key, known[*file]);
    }
  }
}

}  // namespace rhoflow::cli
