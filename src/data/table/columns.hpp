#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "data/table/byte_stream.hpp"
#include "data/table/sample.hpp"
#include "data/table/table.hpp"

namespace rhoflow::table {

struct Header;

enum class Role {
  values,    ///< Read into the table.
  left_out,  ///< May hold anything.
  blank,     ///< Has no name and must stay empty.
};

/// The columns of a file, and what becomes of each.
struct Columns {
  std::vector<std::string> names;  ///< Positions from 1 where the file gives none.
  std::vector<Role> roles;
  bool named = false;
  std::optional<std::size_t> labels;  ///< The column of values that holds names, if one does.

  /// For a message: `column 3`, or `column 3 ("weight")`.
  std::string describe(std::size_t column) const;
  /// What to write in data.ignore: its name in quotes, or its position if the name is hard to type.
  std::string ignore_entry(std::size_t column) const;
  /// A table with these columns of values, and no rows yet.
  Table empty_table() const;
};

/// The columns of an array, after `ignore`.
Columns array_columns(std::size_t count, const TableOptions& options, const ByteStream& file);

/// The columns of a text file, after `ignore` and `only`, with row labels left out. Refuses columns of text.
Columns text_columns(const Sample& sample, const Header& header, const TableOptions& options,
                     const LineReader& lines);

}  // namespace rhoflow::table
