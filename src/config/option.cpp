#include "config/option.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <concepts>
#include <set>

#include "config/array_keys.hpp"
#include "config/model_kind.hpp"
#include "config/path_text.hpp"
#include "rhoflow/errors.hpp"
#include "support/text.hpp"

namespace rhoflow {
namespace {

namespace fs = std::filesystem;

template <class... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};
template <class... Cases>
Overloaded(Cases...) -> Overloaded<Cases...>;

template <class T>
concept IsList = std::derived_from<T, std::vector<typename T::value_type>>;

// Each item of a plain list becomes a list of one.
std::vector<List> as_lists(const Value& value) {
  if (const auto* one = std::get_if<Scalar>(&value)) return {List{*one}};
  if (const auto* lists = std::get_if<std::vector<List>>(&value)) return *lists;
  std::vector<List> lists;
  for (const Scalar& item : std::get<List>(value)) lists.push_back({item});
  return lists;
}

Slot slot_of(const Option& option, const Config& config) {
  return option.slot(const_cast<Config&>(config));  // The caller only reads through the result.
}

// Converts a typed value to a slot's type. Each overload returns false if the option does not accept it.
struct Reader {
  const Option& option;
  const fs::path& folder;

  bool read(const Scalar& value, bool& out) const {
    const bool* flag = std::get_if<bool>(&value);
    if (flag != nullptr) out = *flag;
    return flag != nullptr;
  }

  bool read(const Scalar& value, double& out) const {
    const Range& range = option.range;
    out = std::visit(
        Overloaded{[](bool) { return std::nan(""); }, [](Index whole) { return static_cast<double>(whole); },
                   [](double real) { return real; },
                   [&](const std::string& word) { return word == range.infinity ? HUGE_VAL : std::nan(""); }},
        value);
    if (out == HUGE_VAL) return !range.infinity.empty();
    return (range.above_least ? out > range.least : out >= range.least) && out <= range.most &&
           (!range.whole || out == std::floor(out));
  }

  bool read(const Scalar& value, Index& out) const {
    double real = 0;
    if (!read(value, real)) return false;
    const Index* whole = std::get_if<Index>(&value);
    out = whole != nullptr ? *whole : (std::isinf(real) ? infinite_dimension : static_cast<Index>(real));
    return true;
  }

  // A whole number stands for a column's position.
  bool read(const Scalar& value, std::string& out) const {
    if (const Index* whole = std::get_if<Index>(&value)) return read(std::to_string(*whole), out);
    const auto* word = std::get_if<std::string>(&value);
    if (word == nullptr || word->empty()) return false;
    out = *word;
    return option.choices.empty() || std::ranges::count(option.choices, out) > 0;
  }

  bool read(const Scalar& value, fs::path& out) const {
    const auto* name = std::get_if<std::string>(&value);
    if (name == nullptr || name->empty()) return false;
    // ".." after a symbolic link is not a lexical matter, so only the file system may resolve it.
    const fs::path given = fs::absolute(folder / path_from_text(*name));
    std::error_code error;
    out = fs::weakly_canonical(given.parent_path(), error) / given.filename();
    if (error) out = given;
    return true;
  }

  template <class T>
  bool read(const Scalar& value, std::optional<T>& out) const {
    return read(value, out.emplace());
  }

  bool operator()(const Value& value, Config::Data* data) const {
    std::vector<std::string> names;
    if (!(*this)(value, &names) || names.empty()) return false;
    data->target = names[0];
    data->further_targets.assign(names.begin() + 1, names.end());
    return std::set(names.begin(), names.end()).size() == names.size();
  }

  bool operator()(const Value& value, Config::Dynamics* flow) const {
    const auto* scalar = std::get_if<Scalar>(&value);
    flow->temperature_schedule.clear();
    if (scalar == nullptr || !std::holds_alternative<std::string>(*scalar))
      return (*this)(value, &flow->temperature);
    flow->temperature = 1;
    return read(*scalar, flow->temperature_schedule);
  }

  template <class T>
  bool operator()(const Value& value, T* slot) const {
    const auto* scalar = std::get_if<Scalar>(&value);
    return scalar != nullptr && read(*scalar, *slot);
  }

  template <class T>
  bool operator()(const Value& value, std::vector<T>* slot) const {
    slot->clear();
    if (!IsList<T> && std::holds_alternative<std::vector<List>>(value)) return false;
    return std::ranges::all_of(as_lists(value), [&](const List& item) {
      if constexpr (IsList<T>) {
        T& list = slot->emplace_back();
        return !item.empty() && std::ranges::all_of(item, [&](const Scalar& entry) {
          return read(entry, list.emplace_back());
        });
      } else {
        return read(item[0], slot->emplace_back());
      }
    });
  }
};

std::string describe(const Range& range) {
  std::string text = range.whole ? "a whole number" : "a number";
  const auto bound = [&](double value) {
    return range.whole ? fmt::format("{:.0f}", value) : fmt::format("{:g}", value);
  };
  text += (range.above_least ? " above " : " from ") + bound(range.least);
  if (range.most < Range{}.most) {
    text += (range.above_least ? " and at most " : " to ") + bound(range.most);
  } else if (!range.above_least) {
    text += " up";
  }
  if (!range.infinity.empty()) text += fmt::format(", or {}", range.infinity);
  return text;
}

std::string format_text(const std::string& text) {
  std::string quoted = "\"";
  for (const char letter : text) {
    const auto code = static_cast<unsigned char>(letter);
    if (letter == '"' || letter == '\\') quoted += '\\';
    quoted += code < 0x20 || code == 0x7f ? fmt::format("\\u{:04X}", code) : std::string(1, letter);
  }
  return quoted + '"';
}

std::string format_scalar(const Scalar& scalar) {
  return std::visit(Overloaded{[](const std::string& text) { return format_text(text); },
                               [](auto number) { return fmt::format("{}", number); }},
                    scalar);
}

}  // namespace

void Option::assign(Config& config, const Value& value, const fs::path& folder) const {
  const auto* scalar = std::get_if<Scalar>(&value);
  const auto* text = scalar != nullptr ? std::get_if<std::string>(scalar) : nullptr;
  if (const ArrayKey* array = array_key(key);
      array != nullptr && text != nullptr && *text == array->dataset()) {
    config.data.arrays.try_emplace(array->path_in(config) = array->name);
    return;
  }
  const Reader reader{*this, folder};
  if (std::visit([&](auto* member) { return reader(value, member); }, slot(config))) return;
  refuse(config, key, fmt::format("{} must be {}, not {}", key, rule(), format_value(value)));
}

std::optional<Value> Option::value(const Config& config) const {
  using Result = std::optional<Value>;
  return std::visit(
      Overloaded{[](auto* plain) -> Result { return Scalar(*plain); },
                 [&](double* number) -> Result {
                   const bool spelt =
                       *number == HUGE_VAL && !range.infinity.empty() && range.infinity != "inf";
                   return spelt ? Scalar(std::string(range.infinity)) : Scalar(*number);
                 },
                 [](std::optional<Index>* whole) -> Result {
                   if (*whole == infinite_dimension) return Scalar(HUGE_VAL);
                   return *whole ? Scalar(**whole) : Result();
                 },
                 [](std::string* text) { return text->empty() ? Result() : Scalar(*text); },
                 [&](fs::path* path) -> Result {
                   if (config.data.arrays.contains(*path))
                     return Scalar(std::string(arrays_group) + path->string());
                   return path->empty() ? Result() : Scalar(path_to_text(*path));
                 },
                 [](Config::Data* data) -> Result {
                   if (data->further_targets.empty())
                     return data->target.empty() ? Result() : Scalar(data->target);
                   List names{data->target};
                   names.insert(names.end(), data->further_targets.begin(), data->further_targets.end());
                   return names;
                 },
                 [](Config::Dynamics* flow) -> Result {
                   if (flow->temperature_schedule.empty()) return Scalar(flow->temperature);
                   if (flow->temperature == 1) return Scalar(flow->temperature_schedule);
                   return Scalar(fmt::format("{} * ({})", flow->temperature, flow->temperature_schedule));
                 },
                 []<class T>(std::optional<T>* maybe) { return *maybe ? Scalar(**maybe) : Result(); },
                 []<class T>(std::vector<T>* list) -> Result {
                   if (list->empty()) return {};
                   if constexpr (IsList<T>) {
                     std::vector<List> lists;
                     for (const T& item : *list) lists.emplace_back(item.begin(), item.end());
                     return lists;
                   } else {
                     return List(list->begin(), list->end());
                   }
                 }},
      slot_of(*this, config));
}

const char* Option::idleness(const Config& config) const {
  const ModelKind& own = kind_of(config);
  const auto lists = [&](const ModelKind& kind) { return std::ranges::count(kind.own_keys, key) > 0; };
  if ((std::ranges::any_of(model_kinds(), lists) && !lists(own)) || (needs != nullptr && !(own.has.*needs)))
    return "it is for another network.kind";
  return idle != nullptr ? idle(config) : nullptr;
}

std::string Option::rule() const {
  using Text = std::string;
  if (!takes.empty()) return Text(takes);
  return std::visit(
      Overloaded{[&](auto*) { return describe(range); }, [](bool*) -> Text { return "true or false"; },
                 [](std::optional<bool>*) -> Text { return "true or false"; },
                 [](fs::path*) -> Text { return "a file's name"; },
                 [](std::vector<Text>*) -> Text { return "a list of column names or positions"; },
                 [&](std::vector<double>*) { return "a list, each item " + describe(range); },
                 [&](Text*) -> Text {
                   if (choices.empty()) return "a column's name or position";
                   return fmt::format("one of \"{}\"", fmt::join(choices, "\", \""));
                 }},
      slot_of(*this, Config()));
}

bool Option::takes_verbatim(std::string_view text) const {
  if (text.starts_with('"') || text.starts_with('\'')) return false;
  const Slot kind = slot_of(*this, Config());
  return std::holds_alternative<std::string*>(kind) || std::holds_alternative<fs::path*>(kind) ||
         (std::holds_alternative<Config::Data*>(kind) && !text.starts_with('['));
}

const Option& find_option(std::string_view key) {
  const auto found = std::ranges::find(options(), key, &Option::key);
  if (found != options().end()) return *found;

  // The right name in the wrong section is likelier than any other key at a like edit distance.
  const auto last_word = [](std::string_view name) { return name.substr(name.rfind('.') + 1); };
  std::vector<std::string> keys, namesakes;
  for (const Option& option : options()) {
    keys.emplace_back(option.key);
    if (last_word(option.key) == last_word(key)) namesakes.emplace_back(option.key);
  }
  throw InputError(fmt::format("unknown key {}; did you mean {}?", quote(key),
                               nearest(key, namesakes.empty() ? keys : namesakes)));
}

std::string format_value(const Value& value) {
  if (const auto* scalar = std::get_if<Scalar>(&value)) return format_scalar(*scalar);
  std::vector<std::string> items;
  for (const List& item : as_lists(value))
    items.push_back(item.size() == 1 ? format_scalar(item[0]) : format_value(item));
  return fmt::format("[{}]", fmt::join(items, ", "));
}

bool is_given(const Config& config, std::string_view key) {
  static const Config defaults;
  const Option& option = find_option(key);
  return config.origins.contains(std::string(key)) || option.value(config) != option.value(defaults);
}

void refuse(const Config& config, std::string_view key, const std::string& message) {
  const auto origin = config.origins.find(std::string(key));
  throw InputError(origin == config.origins.end() ? message : origin->second + ": " + message);
}

}  // namespace rhoflow
