#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "table/byte_stream.hpp"
#include "table/header.hpp"
#include "table/sample.hpp"
#include "table/table.hpp"

namespace rhoflow::table {

/// For a cell of the target that may be a label. It comes before any advice that would leave out its row.
inline constexpr std::string_view remedy_for_class =
    "if it is a class, list every class in data.classes; if not, ";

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
  std::optional<std::size_t> target;
  bool target_has_labels = false;         ///< It holds names in place of numbers.
  bool all_are_needed = false;            ///< They are a run's inputs, so none can be ignored.
  std::optional<NominalValues> declared;  ///< As in Header.
  /// The nominal inputs. Each gives the table a column of 0s and 1s for each value, named as in "wet=YES".
  NominalValues categories;

  /// Null unless the file lists the values of this column.
  const std::vector<std::string>* declared_values(std::size_t column) const;
  /// For a message: `column 3`, or `column 3 ("weight")`.
  std::string describe(std::size_t column) const;
  /// What to write in data.ignore: its name in quotes, or its position if the name is hard to type.
  std::string ignore_entry(std::size_t column) const;
  /// The remedies for a cell that is not a finite number.
  std::string remedy_for_cell(std::size_t column, bool is_missing) const;
  /// A table with these columns of values, and no rows yet.
  Table empty_table() const;
};

/// Columns that go by their positions.
Columns numbered_columns(std::size_t count);

/// Applies `ignore` and the precedent to columns that hold only numbers, and finds the target.
Columns choose_columns(Columns columns, const TableOptions& options, const ByteStream& file);

/// The columns of a text file, chosen likewise, with row labels left out. Refuses columns of text.
Columns text_columns(const Sample& sample, const Header& header, const TableOptions& options,
                     const LineReader& lines);

}  // namespace rhoflow::table
