#include "data/row_numbers.hpp"

#include <algorithm>
#include <array>
#include <string>

#include "table/names.hpp"

namespace rhoflow {
namespace {

// The fewest rows at which consecutive integers, sorted or shuffled, are unlikely to be chance.
constexpr Index fewest_in_order = 5, fewest_shuffled = 10;

bool names_target(const std::string& name) {
  return std::ranges::count(std::array{"y", "target", "label"}, name) > 0;
}

bool names_identifier(const std::string& name) {
  const std::string last_word = name.substr(name.find_last_of(" _.-") + 1);
  return last_word == "id" || std::ranges::count(std::array{"index", "idx", "row"}, name) > 0;
}

}  // namespace

bool may_number_rows(std::string_view name, const Vector& values) {
  const std::string folded = table::fold_case(name);
  const Index count = values.size();
  if (count < 2 || names_target(folded) || (values.array() != values.array().round()).any()) return false;
  Vector sorted = values;
  std::ranges::sort(sorted);
  if (std::ranges::adjacent_find(sorted) != sorted.end()) return false;
  if (names_identifier(folded)) return true;
  const bool has_no_gap = sorted[count - 1] - sorted[0] == static_cast<double>(count - 1);
  return has_no_gap && count >= (sorted == values ? fewest_in_order : fewest_shuffled);
}

}  // namespace rhoflow
