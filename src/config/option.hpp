#pragma once

#include <filesystem>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "config/model_kind.hpp"
#include "rhoflow/config.hpp"

namespace rhoflow {

/// A value as the user typed it, before we know what its key wants.
using Scalar = std::variant<bool, Index, double, std::string>;
using List = std::vector<Scalar>;
using Value = std::variant<Scalar, List, std::vector<List>>;

/// The member of Config that holds a key. `data.target` is two members of Config::Data, and
/// `flow.temperature` two of Config::Dynamics.
using Slot =
    std::variant<bool*, std::optional<bool>*, Index*, std::optional<Index>*, double*, std::optional<double>*,
                 std::string*, std::filesystem::path*, std::vector<std::string>*, std::vector<double>*,
                 std::vector<Labels>*, std::vector<std::vector<double>>*, Config::Data*, Config::Dynamics*>;

/// What a number, or each number of a list, must be.
struct Range {
  double least = 0;
  double most = std::numeric_limits<double>::max();
  bool above_least = false;
  bool whole = false;
  /// If not empty, infinity is allowed, and this is how it is spelt.
  std::string_view infinity{};
};

/// One key of the run file. Its parsing, default, check and reference entry all come from here.
struct Option {
  std::string_view key;
  Slot (*slot)(Config&);
  /// The default; or, where there is no fixed one, `otherwise` says what happens.
  std::optional<Scalar> preset{};
  std::string_view otherwise = "none";
  Range range{};
  std::vector<std::string_view> choices{};
  /// What it accepts, in words, where its type would mislead.
  std::string_view takes{};
  /// Keys that may not be given with this one.
  std::vector<std::string_view> excludes{};
  /// Why the key has no effect in a run, or nullptr if it has one.
  const char* (*idle)(const Config&) = nullptr;
  std::string_view help;
  /// It has no effect on a model without this.
  bool Capabilities::*needs = nullptr;

  /// The parts of the key before and after its first dot. A key at the top level has no section.
  std::string_view section() const { return key.substr(0, key == name() ? 0 : key.find('.')); }
  std::string_view name() const { return key.substr(key.find('.') + 1); }
  /// Throws InputError unless `value` has the right type and is in range. Paths start from `folder`.
  void assign(Config& config, const Value& value, const std::filesystem::path& folder) const;
  /// `idle`, unless the key is another model's.
  const char* idleness(const Config& config) const;
  bool applies(const Config& config) const { return idleness(config) == nullptr; }
  /// Nothing if the key is not set.
  std::optional<Value> value(const Config& config) const;
  /// What `assign` accepts, in words.
  std::string rule() const;
  /// Whether `text`, from `--set`, is a name or a path whose letters stay as they are, rather than TOML.
  bool takes_verbatim(std::string_view text) const;
};

const std::vector<Option>& options();

/// The option of a key. An unknown key is an InputError that offers the nearest.
const Option& find_option(std::string_view key);

/// Whether the user gave a key. Code that sets one to its default cannot be told from code that leaves it.
bool is_given(const Config& config, std::string_view key);

/// Below this tolerance, rounding in single precision would decide the steps.
inline constexpr double least_single_tolerance = 1e-6;

/// Fills in the keys that follow from others, or from the caller's own code: `solver.until` from
/// `solver.steps`, `network.kind` and `particles.init`.
void settle_keys(Config& config);

/// Whether the particles start from a law that is code: the caller's own, or that of the caller's model.
bool has_own_start(const Config& config);

/// As TOML.
std::string format_value(const Value& value);

/// Throws InputError, with the place where the user gave `key` before the message.
[[noreturn]] void refuse(const Config& config, std::string_view key, const std::string& message);

}  // namespace rhoflow
