#include "table/names.hpp"

#include <algorithm>

#include "table/cells.hpp"

namespace rhoflow::table {

std::string fold_case(std::string_view text) {
  std::string folded(text);
  char previous = 0;
  for (char& letter : folded) {
    const auto byte = static_cast<unsigned char>(letter);
    // À to Þ are C3 80 to C3 9E, with × among them.
    const bool accented_capital = previous == '\xC3' && byte >= 0x80 && byte <= 0x9E && byte != 0x97;
    if (accented_capital || (letter >= 'A' && letter <= 'Z')) letter = static_cast<char>(byte + 0x20);
    previous = letter;
  }
  return folded;
}

std::vector<std::size_t> positions_of(std::string_view name, const std::vector<std::string>& names) {
  const std::string folded = fold_case(name);
  std::vector<std::size_t> exact;
  std::vector<std::size_t> alike;
  for (std::size_t k = 0; k < names.size(); ++k) {
    if (names[k].size() != name.size() || fold_case(names[k]) != folded) continue;
    (names[k] == name ? exact : alike).push_back(k);
  }
  return exact.empty() ? alike : exact;
}

std::string name_meant(const std::string& entry, const std::vector<std::string>& names) {
  const long long position = parse_integer(entry).value_or(0);
  const bool is_position =
      position >= 1 && position <= std::ssize(names) && positions_of(entry, names).empty();
  return is_position ? names[position - 1] : entry;
}

bool are_positions(const std::vector<std::string>& names) {
  return std::ranges::all_of(names, [](const std::string& name) {
    return name.find_first_not_of("0123456789") == std::string::npos;
  });
}

}  // namespace rhoflow::table
