// TOML text and `--set` overrides into a Config.
#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <fstream>

#include "config/limit_kind.hpp"
#include "config/option.hpp"
#include "config/override.hpp"
#include "rhoflow/config.hpp"
#include "rhoflow/errors.hpp"
#include "support/parameter.hpp"
#include "support/text.hpp"

namespace rhoflow {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t largest_run_file = 4'000'000;

std::optional<Scalar> to_scalar(const toml::node& node) {
  if (const auto* flag = node.as_boolean()) return flag->get();
  if (const auto* whole = node.as_integer()) return Index{whole->get()};
  if (const auto* real = node.as_floating_point()) return real->get();
  if (const auto* text = node.as_string()) return text->get();
  return std::nullopt;
}

std::optional<List> to_list(const toml::node& node) {
  if (const auto one = to_scalar(node)) return List{*one};
  if (!node.is_array()) return std::nullopt;
  List items;
  for (const toml::node& item : *node.as_array()) {
    const auto scalar = to_scalar(item);
    if (!scalar) return std::nullopt;
    items.push_back(*scalar);
  }
  return items;
}

std::optional<Value> to_value(const toml::node& node) {
  if (!node.is_array()) return to_scalar(node);
  if (const auto list = to_list(node)) return *list;
  std::vector<List> lists;
  for (const toml::node& item : *node.as_array()) {
    const auto list = to_list(item);
    if (!list) return std::nullopt;
    lists.push_back(*list);
  }
  return lists;
}

const Option& find_option_at(const std::string& origin, std::string_view key) {
  try {
    return find_option(key);
  } catch (const InputError& error) {
    throw InputError(origin + ": " + error.what());
  }
}

bool is_section(const std::string& name) {
  return std::ranges::any_of(options(),
                             [&](const Option& option) { return option.key.starts_with(name + "."); });
}

void read_table(Config& config, const toml::table& table, const std::string& prefix,
                const std::string& source, const fs::path& folder) {
  for (const auto& [name, node] : table) {
    const std::string key = prefix + std::string(name.str());
    if (node.is_table() && (!node.as_table()->empty() || is_section(key))) {
      read_table(config, *node.as_table(), key + ".", source, folder);
      continue;
    }
    const std::string origin = fmt::format("{}:{}", source, name.source().begin.line);
    const Option& option = find_option_at(origin, key);
    config.origins[key] = origin;
    const auto value = to_value(node);
    if (!value) refuse(config, key, fmt::format("{} must be {}", key, option.rule()));
    option.assign(config, *value, folder);
  }
}

// A TOML value, or else a bare word.
Value override_value(const Option& option, const std::string& text) {
  if (option.takes_verbatim(text)) return Scalar(text);
  try {
    const toml::table table = toml::parse("value = " + text);
    return table.size() == 1 ? to_value(*table.get("value")).value_or(Scalar(text)) : Scalar(text);
  } catch (const toml::parse_error&) {
    return Scalar(text);
  }
}

// A computed time, such as 7 × 0.1, may pass the end by a rounding error.
void snap_times_to_end(Config& config) {
  constexpr double rounding = 1e-11;
  for (double& time : config.output.times) {
    if (std::abs(time / config.solver.until - 1) <= rounding) time = config.solver.until;
  }
}

}  // namespace

void apply_override(Config& config, const std::string& setting, const std::string& origin) {
  const auto equals = setting.find('=');
  if (equals == std::string::npos)
    throw InputError(fmt::format("{} takes key=value, not {}", origin, quote(setting)));
  const std::string key = trimmed(setting.substr(0, equals));
  const Option& option = find_option_at(origin, key);
  config.origins[key] = origin;
  // A path typed in a shell starts from the shell's folder.
  option.assign(config, override_value(option, trimmed(setting.substr(equals + 1))), ".");
}

Config parse_config(std::string_view text, const std::vector<std::string>& overrides,
                    const std::string& source, const fs::path& folder, const Own& own) {
  Config config;
  config.own = own;
  try {
    read_table(config, toml::parse(text), "", source, folder);
  } catch (const toml::parse_error& error) {
    throw InputError(
        fmt::format("{}:{}: not valid TOML: {}", source, error.source().begin.line, error.description()));
  }
  for (const std::string& setting : overrides) apply_override(config, setting, parameter("overrides"));
  settle_keys(config);
  snap_times_to_end(config);
  check(for_likeliest_command(config));
  return config;
}

Config load_config(const fs::path& file, const std::vector<std::string>& overrides, const Own& own) {
  std::ifstream stream(file, std::ios::binary);
  std::string text(largest_run_file + 1, '\0');
  stream.read(text.data(), std::ssize(text));
  if (!stream.is_open() || stream.bad()) {
    throw InputError(fmt::format("{}: cannot read the run file: {}", file.string(), std::strerror(errno)));
  }
  if (!stream.eof())
    throw InputError(fmt::format("{}: a run file is TOML text of at most 4 MB", file.string()));
  text.resize(stream.gcount());
  return parse_config(text, overrides, file.string(), file.parent_path(), own);
}

}  // namespace rhoflow
