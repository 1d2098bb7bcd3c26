#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace rhoflow::table {

/// UTF-8 text with the capitals of ASCII and Latin-1 made small, whatever the locale.
std::string fold_case(std::string_view text);

/// Where `name` is among `names`: exactly, or else in any letter case.
std::vector<std::size_t> positions_of(std::string_view name, const std::vector<std::string>& names);

/// The name that a key means by `entry`: itself if it is among `names`, or else the one at that position
/// from 1. If there is none there either, it is `entry` again.
std::string name_meant(const std::string& entry, const std::vector<std::string>& names);

/// Whether each name is digits alone.
bool are_positions(const std::vector<std::string>& names);

}  // namespace rhoflow::table
