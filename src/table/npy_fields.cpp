#include "table/npy_fields.hpp"

#include <boost/locale/utf.hpp>
#include <charconv>
#include <iterator>
#include <unordered_set>

#include "table/cells.hpp"

namespace rhoflow::table {
namespace {

namespace utf = boost::locale::utf;

bool take_mark(std::string_view& text, char mark) {
  text = trim(text);
  if (!text.starts_with(mark)) return false;
  text.remove_prefix(1);
  return true;
}

// What follows a backslash in Python's repr.
utf::code_point take_escape(std::string_view& text) {
  if (text.empty()) return utf::illegal;
  const char kind = text.front();
  text.remove_prefix(1);
  if (kind == 'n' || kind == 'r' || kind == 't') return ' ';
  const std::string_view digits = text.substr(0, kind == 'x' ? 2 : kind == 'u' ? 4 : kind == 'U' ? 8 : 0);
  utf::code_point letter = static_cast<unsigned char>(kind);
  std::from_chars(digits.data(), digits.data() + digits.size(), letter, 16);
  text.remove_prefix(digits.size());
  return letter;
}

utf::code_point take_letter(std::string_view& text, bool is_utf8) {
  if (text.starts_with('\\')) return take_escape(text = text.substr(1));
  auto next = text.begin();
  const utf::code_point letter =
      is_utf8 ? utf::utf_traits<char>::decode(next, text.end()) : static_cast<unsigned char>(*next++);
  text = {next, text.end()};
  return letter;
}

// Empty if no valid string comes next.
std::string take_string(std::string_view& text, bool is_utf8) {
  const char mark = take_mark(text, '"') ? '"' : '\'';
  if (mark == '\'' && !take_mark(text, mark)) return {};
  std::string letters;
  while (!text.empty() && text.front() != mark) {
    const utf::code_point letter = take_letter(text, is_utf8);
    if (!utf::is_valid_codepoint(letter)) return {};
    utf::utf_traits<char>::encode(letter < ' ' ? ' ' : letter, std::back_inserter(letters));
  }
  return take_mark(text, mark) ? std::string(trim(letters)) : "";
}

}  // namespace

std::optional<Fields> take_fields(std::string_view& text, bool is_utf8) {
  Fields fields;
  std::unordered_set<std::string> seen;
  take_mark(text, '[');
  for (; take_mark(text, '('); take_mark(text, ',')) {
    const std::string name = take_string(text, is_utf8);
    if (name.empty() || !seen.insert(name).second || !take_mark(text, ',')) return std::nullopt;
    const std::string dtype = take_string(text, is_utf8);
    if (fields.names.empty()) fields.dtype = dtype;
    if (dtype != fields.dtype || !take_mark(text, ')')) return std::nullopt;
    fields.names.push_back(name);
  }
  if (fields.names.empty() || !take_mark(text, ']')) return std::nullopt;
  return fields;
}

}  // namespace rhoflow::table
