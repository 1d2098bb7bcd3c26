#include "commands/sweep/grid.hpp"

#include <fmt/format.h>
#include <zlib.h>

#include <algorithm>
#include <set>
#include <span>
#include <utility>

#include "config/array_keys.hpp"
#include "config/option.hpp"
#include "config/override.hpp"
#include "rhoflow/errors.hpp"
#include "support/parameter.hpp"
#include "support/text.hpp"

namespace rhoflow {
namespace {

constexpr double most_members = 100'000;
// Leaves room, in the usual 255 bytes, for the suffixes of checkpoints and locks.
constexpr std::size_t longest_name = 160;

bool is_infinite_width(const SweepAxis& axis, const std::string& value) {
  return value == "inf" && (axis.key == "particles.count" || axis.key == "network.hidden");
}

// A limit keeps the depth and the ratios of the widths, so the finite networks must agree in those.
void set_common_shape(Config& config, const SweepAxis& axis) {
  std::optional<std::vector<double>> shape;
  // Backwards, so that the keys end with the first finite value.
  for (auto value = axis.values.rbegin(); value != axis.values.rend(); ++value) {
    if (*value == "inf") continue;
    apply_override(config, axis.key + "=" + *value, parameter("axes"));
    std::vector<double> ratios = config.network.hidden;
    for (double& ratio : ratios) ratio /= config.network.hidden.front();
    if (std::exchange(shape, ratios).value_or(ratios) == ratios) continue;
    throw InputError(fmt::format(
        "{} gives network.hidden several depths or ratios of widths, so inf could be the limit of any; make "
        "a sweep for each",
        parameter("axes")));
  }
}

// Returns the text that distinguishes this value from the axis's others.
std::optional<Value> set(Config& config, const SweepAxis& axis, std::size_t place) {
  if (is_infinite_width(axis, axis.values[place])) {
    if (axis.key == "network.hidden") set_common_shape(config, axis);
    config.limit.is_sought = true;
    return std::nullopt;
  }
  if (axis.arrays.empty()) {
    apply_override(config, axis.key + "=" + axis.values[place], parameter("axes"));
    return find_option(axis.key).value(config);
  }
  const auto* array = std::ranges::find(array_keys, axis.key, &ArrayKey::name);
  if (array == array_keys.end()) throw InputError(fmt::format("no array is named {}", quote(axis.key)));
  apply_override(config, fmt::format("{}={}", array->key, array->dataset()), parameter("axes"));
  config.data.arrays[array->name] = axis.arrays.at(place);
  return Scalar(axis.values[place]);
}

// Each axis, with those that are tied to it.
std::vector<std::span<const SweepAxis>> dimensions_of(const std::vector<SweepAxis>& axes) {
  std::vector<std::span<const SweepAxis>> dimensions;
  for (auto first = axes.begin(); first != axes.end();) {
    const auto end = std::find_if_not(first + 1, axes.end(), std::mem_fn(&SweepAxis::is_tied));
    dimensions.emplace_back(std::exchange(first, end), end);
  }
  return dimensions;
}

void check_dimension(Config config, std::span<const SweepAxis> tied) {
  const SweepAxis& first = tied.front();
  if (first.values.empty())
    throw InputError(fmt::format("{} gives {} no values", parameter("axes"), quote(first.key)));
  for (const SweepAxis& axis : tied) {
    if (axis.values.size() == first.values.size()) continue;
    throw InputError(fmt::format("{} ties {} to {}, so it needs as many values", parameter("axes"),
                                 quote(axis.key), quote(first.key)));
  }
  std::set<std::vector<std::optional<Value>>> seen;
  for (std::size_t place = 0; place < first.values.size(); ++place) {
    std::vector<std::optional<Value>> values;
    for (const SweepAxis& axis : tied) values.push_back(set(config, axis, place));
    if (seen.insert(values).second) continue;
    throw InputError(fmt::format("{} gives {} the value {} twice", parameter("axes"), first.key,
                                 quote(first.values[place])));
  }
}

void check_axes(const Config& config, const std::vector<SweepAxis>& axes) {
  if (axes.empty())
    throw InputError(fmt::format("a sweep needs at least one {} key=a,b,c", parameter("axes")));
  std::set<std::string> keys;
  for (const SweepAxis& axis : axes) {
    if (!keys.insert(axis.key).second)
      throw InputError(fmt::format("{} names {} twice", parameter("axes"), quote(axis.key)));
  }
  double members = 1;
  for (const auto tied : dimensions_of(axes)) {
    check_dimension(config, tied);
    members *= static_cast<double>(tied.front().values.size());
  }
  if (members > most_members) {
    throw InputError(
        fmt::format("the sweep has {:.0f} runs, and at most {:.0f} are allowed", members, most_members));
  }
}

std::string safe_text(std::string text) {
  const auto is_unsafe = [](char letter) {
    const bool is_letter = (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z');
    return !is_letter && std::string_view("0123456789._+-").find(letter) == std::string_view::npos;
  };
  std::ranges::replace_if(text, is_unsafe, '_');
  return text;
}

std::string file_name(const std::vector<SweepAxis>& axes, const std::vector<std::string>& values) {
  std::string exact, safe;
  for (std::size_t k = 0; k < axes.size(); ++k) {
    exact += fmt::format("{}{}={}", k > 0 ? "," : "", axes[k].key, values[k]);
    safe += fmt::format("{}{}={}", k > 0 ? "," : "", safe_text(axes[k].key), safe_text(values[k]));
  }
  if (safe == exact && safe.size() <= longest_name) return safe + ".h5";
  // A checksum keeps apart the names that have lost letters.
  return fmt::format("{}~{:08x}.h5", safe.substr(0, longest_name),
                     crc32_z(0, reinterpret_cast<const Bytef*>(exact.data()), exact.size()));
}

}  // namespace

SweepAxis parse_axis(const std::string& text) {
  const auto equals = text.find('=');
  if (equals == std::string::npos)
    throw InputError(fmt::format("{} takes key=a,b,c, not {}", parameter("axes"), quote(text)));
  SweepAxis axis{trimmed(text.substr(0, equals)), {""}};
  int depth = 0;
  char open_quote = 0;
  for (const char letter : text.substr(equals + 1)) {
    if (open_quote != 0) {
      if (letter == open_quote) open_quote = 0;
    } else if (letter == ',' && depth == 0) {
      axis.values.emplace_back();
      continue;
    } else if (letter == '"' || letter == '\'') {
      // An apostrophe within a bare word does not open a quotation.
      if (depth > 0 || trimmed(axis.values.back()).empty()) open_quote = letter;
    } else if (letter == '[' || letter == '(') {
      ++depth;
    } else if (letter == ']' || letter == ')') {
      depth = std::max(depth - 1, 0);
    }
    axis.values.back() += letter;
  }
  for (std::string& value : axis.values) {
    value = trimmed(value);
    if (value.empty())
      throw InputError(fmt::format("{} has an empty value in {}", parameter("axes"), quote(text)));
  }
  return axis;
}

std::vector<GridPoint> make_grid(const Config& config, const std::vector<SweepAxis>& axes) {
  check_axes(config, axes);
  const bool lists_limits = std::ranges::any_of(axes, [](const SweepAxis& axis) {
    return is_infinite_width(axis, "inf") && std::ranges::count(axis.values, "inf") > 0;
  });
  if (lists_limits && !config.limit.is_sought) {
    throw InputError(fmt::format("{} has the width inf, which is a limit; ask for limits, with {}",
                                 parameter("axes"), parameter("accuracy")));
  }
  std::vector<GridPoint> grid{{{}, config, {}}};
  if (lists_limits) grid.front().config.limit.is_sought = false;
  for (const auto tied : dimensions_of(axes)) {
    std::vector<GridPoint> finer;
    for (const GridPoint& point : grid) {
      for (std::size_t place = 0; place < tied.front().values.size(); ++place) {
        GridPoint& added = finer.emplace_back(point);
        for (const SweepAxis& axis : tied) {
          added.values.push_back(axis.values[place]);
          set(added.config, axis, place);
        }
      }
    }
    grid = std::move(finer);
  }
  for (GridPoint& point : grid) {
    settle_keys(point.config);
    check(point.config);
    point.file_name = file_name(axes, point.values);
  }
  return grid;
}

}  // namespace rhoflow
