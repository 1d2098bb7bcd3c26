#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

// For a table of pointers to things that have a `name`.
namespace rhoflow {

/// A row of such a table: the address of an `extern const Type object` that its own file defines. It declares
/// the object too, so that no header need name it. The table must not be in an unnamed namespace.
#define RHOFLOW_ROW(Type, object) \
  [] {                            \
    extern const Type object;     \
    return &(object);             \
  }()

template <class Table>
std::vector<std::string_view> names_in(const Table& table) {
  std::vector<std::string_view> names(table.size());
  std::ranges::transform(table, names.begin(), [](const auto* row) { return row->name; });
  return names;
}

}  // namespace rhoflow
