#include "run/same_run.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "config/model_kind.hpp"
#include "config/option.hpp"
#include "rhoflow/errors.hpp"
#include "run/same_keys.hpp"
#include "support/parameter.hpp"

namespace rhoflow {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> input_files(Config config) {
  std::vector<fs::path> files;
  for (const Option& option : options()) {
    const fs::path* path = path_of(option, config);
    if (path != nullptr && !path->empty() && !config.data.arrays.contains(*path) && option.applies(config))
      files.push_back(*path);
  }
  return files;
}

template <class Array>
bool equal(const Array& a, const Array& b) {
  return a.rows() == b.rows() && a.cols() == b.cols() && a == b;
}

bool equal(const Particles& a, const Particles& b) {
  return equal(a.weights(), b.weights()) && equal(a.mass(), b.mass());
}

bool equal(const Sample& a, const Sample& b) {
  return equal(a.inputs, b.inputs) && equal(a.targets, b.targets);
}

template <class T>
bool equal(const std::optional<T>& a, const std::optional<T>& b) {
  return a && b ? equal(*a, *b) : !a && !b;
}

// Whether a key that is unset now may have been given a derived value in the stored run. Such keys can be
// skipped, because what they determine is compared directly: the data and the starting weights. A limit
// stores no starting weights, so its keys for them must match.
bool may_be_derived(std::string_view key, const Config& config) {
  if (key.starts_with("data.") || key == "output.frames") return true;
  return !config.limit.is_sought && (key.starts_with("particles.") || key.starts_with("network."));
}

}  // namespace

const fs::path* path_of(const Option& option, Config& config) {
  const Slot slot = option.slot(config);
  return std::holds_alternative<fs::path*>(slot) ? std::get<fs::path*>(slot) : nullptr;
}

InputError different_run(const OutputFile& file, const std::string& difference) {
  return InputError{
      fmt::format("{}: it holds a different run ({}); choose another output, or replace it with {}",
                  file.path().string(), difference, parameter("replace"))};
}

void require_same_keys(const OutputFile& file, const Config& config, bool compares_paths) {
  Config stored = file.config();
  if (const ModelKind& kind = kind_of(stored); kind.has.own_code && &kind != &kind_of(config))
    throw different_run(file, fmt::format("its model is {}", kind.noun));
  for (const Option& option : options()) {
    const bool may_change = option.key.ends_with("_seconds") || option.key == "limit.max_grid" ||
                            option.key == "solver.device" || option.key == "network.flatten";
    const bool is_path = path_of(option, stored) != nullptr;
    const auto now = option.value(config), then = option.value(stored);
    const bool is_derived = !now && !is_path && may_be_derived(option.key, config);
    if (may_change || is_derived || (is_path && !compares_paths) || !option.applies(config) || now == then)
      continue;
    throw different_run(
        file, fmt::format("{} is {} there, and {} here", option.key, then ? format_value(*then) : "not set",
                          now ? format_value(*now) : "not set"));
  }
}

void require_same_run(const RunFile& file, const Config& config, const Model* model) {
  require_same_keys(file, config, model == nullptr);
  if (model == nullptr) return;
  const Data earlier = file.data();
  const Data& data = model->data();
  if (!equal(earlier.train, data.train) || !equal(earlier.test, data.test) ||
      !equal(earlier.teacher, data.teacher) || earlier.hermite_degrees != data.hermite_degrees ||
      !equal(earlier.points, data.points)) {
    throw different_run(file, "its data differs");
  }
  if (!model->starts_as(file)) throw different_run(file, "its starting particles differ");
}

bool has_inputs(const Config& config) {
  return std::ranges::all_of(input_files(config), [](const fs::path& file) { return fs::exists(file); });
}

void refuse_to_overwrite_inputs(const Config& config, const fs::path& output) {
  for (const fs::path& file : input_files(config)) {
    if (std::error_code absent; fs::equivalent(file, output, absent)) {
      throw InputError(fmt::format("{}: it is an input of this run; choose another output", output.string()));
    }
  }
}

}  // namespace rhoflow
