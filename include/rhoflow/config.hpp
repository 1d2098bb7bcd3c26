#pragma once

#include <filesystem>
#include <limits>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "rhoflow/arrays.hpp"
#include "rhoflow/own.hpp"

namespace rhoflow {

/// The labels that count as one class: one, or a group.
struct Labels : std::vector<std::string> {
  using vector::vector;
  Labels(const char* label) : vector{label} {}
};
/// Opaque: only the library makes one.
struct HeldArray;

/// `data.dim = inf`, which only a limit on the population takes.
inline constexpr Index infinite_dimension = std::numeric_limits<Index>::max();

/// The keys of a run file, by the same names: docs/reference/keys.md gives their meanings and defaults. An
/// empty path, string or optional is a key that is not set.
struct Config {
  /// Every key at its default.
  Config();

  Index seed{};

  struct Data {
    Index seed{};
    std::filesystem::path file, target_file, test_file, test_target_file;
    std::string target;
    std::vector<std::string> further_targets;  ///< If `data.target` is a list, all but its first item.
    std::vector<std::string> ignore;
    std::vector<Labels> classes;
    std::optional<Index> rows;
    std::optional<double> input_scale, test_fraction;
    bool standardize{};
    std::optional<bool> bias, header;
    std::string delimiter, decimal, missing;
    std::optional<Index> skip_lines;
    std::string inputs, labels;
    std::optional<Index> dim;
    double samples{}, noise{};
    Index test_samples{};
    std::string formula;
    std::vector<double> variances;
    /// An item for each component. A list of one number stands for that number in every coordinate.
    struct Mixture {
      std::vector<double> weights, labels;
      std::vector<std::vector<double>> means, variances;
    } mixture;
    /// Not a key: arrays in memory, each under the name that a key has in place of a file's.
    std::map<std::filesystem::path, std::shared_ptr<const HeldArray>> arrays;
  } data;

  struct Teacher {
    Index count{};
    std::filesystem::path file;
    std::vector<double> hermite;
    std::string outer;
    std::string kind, activation;
    double bias{};
  } teacher;

  struct Network {
    std::string kind, parameterisation;
    std::vector<double> hidden;
    double bias{}, richness{};
    std::optional<double> gain;
    Index blocks{};
    std::optional<Index> state_dim;
    std::filesystem::path file;
    std::vector<double> unbiased;
    std::optional<bool> flatten;
  } network;

  struct Start {
    Index count{};
    std::string init, scaling, outer;
    double scale{}, output_scale{};
    std::optional<double> outer_scale;
    bool paired{};
    std::filesystem::path file;
  } particles;

  struct Dynamics {
    double weight_decay{}, inner_rate{}, outer_rate{};
    bool spherical{};
    std::string train, loss, activation;
    double blob_width{}, leak{}, temperature{}, path_penalty{};
    /// If `flow.temperature` is a formula in t, this is it. It multiplies `temperature`, which is then 1.
    std::string temperature_schedule;
  } flow;

  struct Stepping {
    std::string method, device, precision;
    std::optional<double> step;
    double tolerance{};
    bool check{};
    double until{};  ///< Infinite for "stationary". With `steps`, it is filled in as their end.
    std::optional<Index> steps;
    std::string schedule;
    double stationary_tolerance{}, max_seconds{};
    std::optional<Index> batch;
    std::string sampling;
    double momentum{}, beta1{}, beta2{}, epsilon{};
  } solver;

  struct Output {
    std::optional<Index> frames;
    std::vector<double> times;
    Index kernel_points{}, kernel_frames{};
    std::filesystem::path points_file;
    double max_gigabytes{}, checkpoint_seconds{};
    bool linearised{}, sharpness{};
  } output;

  struct Limit {
    double max_seconds{};
    Index first_width{}, replicates{}, max_grid{};
    bool symmetry{};
    bool is_sought = false;  ///< Not a key: limit() sets it, and it decides which keys apply.
  } limit;

  /// Not keys: the caller's own model, starting law and observables.
  Own own;

  /// Where each key that the user gave came from, such as "run.toml:12" or "overrides".
  std::map<std::string, std::string> origins;

  /// Whether the data is the Gaussian population itself: `data.samples = inf`.
  bool is_population() const;
  /// Whether the run goes on until rest: `solver.until = "stationary"`.
  bool until_stationary() const;
  /// Whether the method, or the one that "auto" must choose, steps by `solver.step`.
  bool has_fixed_step() const;
};

/// Reads a run file, applies `key=value` overrides, and checks the result. It opens none of the files that
/// the keys name. `own` is the caller's code, on which the checks depend. Throws InputError, with the line of
/// the key at fault.
Config load_config(const std::filesystem::path& file, const std::vector<std::string>& overrides = {},
                   const Own& own = {});

/// load_config() for text. `source` names it in messages, and its paths are relative to `folder`.
Config parse_config(std::string_view text, const std::vector<std::string>& overrides = {},
                    const std::string& source = "config", const std::filesystem::path& folder = ".",
                    const Own& own = {});

/// Throws InputError for a value out of range, or keys that do not go together.
void check(const Config& config);

/// A line for each key that the user gave and that has no effect in this run.
std::vector<std::string> idle_keys(const Config& config);

/// The keys that apply, as a run file that runs again as it is.
std::string to_toml(const Config& config);

/// Every key with its default and meaning, as Markdown tables.
std::string key_reference();

}  // namespace rhoflow
