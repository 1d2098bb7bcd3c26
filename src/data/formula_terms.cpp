#include "data/formula_terms.hpp"

#include <cctype>
#include <string_view>

namespace rhoflow {
namespace {

constexpr std::ptrdiff_t most_summands = 64;

bool ends_an_operand(std::string_view text) {
  const auto is_digit = [](char letter) { return std::isdigit(static_cast<unsigned char>(letter)) != 0; };
  if (text.empty()) return false;
  const char last = text.back(), before = text.size() > 1 ? text[text.size() - 2] : ' ';
  const bool starts_exponent = (last == 'e' || last == 'E') && (is_digit(before) || before == '.');
  return !starts_exponent &&
         (last == ')' || last == '.' || std::isalnum(static_cast<unsigned char>(last)) != 0);
}

}  // namespace

std::vector<std::string> split_terms(const std::string& formula) {
  std::vector<std::string> terms(1);
  int depth = 0;
  for (const char letter : formula) {
    if (std::isspace(static_cast<unsigned char>(letter)) != 0) continue;
    if (letter == '(' || letter == ')') depth += letter == '(' ? 1 : -1;
    if (depth == 0 && std::string_view("<>=?&|").find(letter) != std::string_view::npos) return {formula};
    if (depth == 0 && (letter == '+' || letter == '-') && ends_an_operand(terms.back())) {
      terms.emplace_back();
      if (letter == '+') continue;
    }
    terms.back() += letter;
  }
  return std::ssize(terms) <= most_summands ? terms : std::vector{formula};
}

}  // namespace rhoflow
