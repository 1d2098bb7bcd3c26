#pragma once

#include <algorithm>
#include <array>
#include <string_view>

#include "config/option.hpp"

// A key for a file may name an array in memory instead. Its value is then "/arrays/NAME", which is where the
// output stores the array, and its member of Config is NAME, which is what messages call it.
namespace rhoflow {

inline constexpr std::string_view arrays_group = "/arrays/";

struct ArrayKey {
  std::string_view name, key;

  std::string dataset() const { return std::string(arrays_group).append(name); }
  std::filesystem::path& path_in(Config& config) const {
    return *std::get<std::filesystem::path*>(find_option(key).slot(config));
  }
  bool is_used_in(const Config& config) const {
    return config.data.arrays.contains(name) && find_option(key).applies(config) &&
           path_in(const_cast<Config&>(config)) == name;  // The caller only reads through the result.
  }
};

inline constexpr std::array array_keys{
    ArrayKey{"inputs", "data.file"},           ArrayKey{"targets", "data.target_file"},
    ArrayKey{"test_inputs", "data.test_file"}, ArrayKey{"test_targets", "data.test_target_file"},
    ArrayKey{"points", "output.points_file"},  ArrayKey{"particles", "particles.file"},
    ArrayKey{"teacher", "teacher.file"},       ArrayKey{"network", "network.file"}};

/// Null for a key that takes no array.
inline const ArrayKey* array_key(std::string_view key) {
  const auto* found = std::ranges::find(array_keys, key, &ArrayKey::key);
  return found != array_keys.end() ? found : nullptr;
}

}  // namespace rhoflow
