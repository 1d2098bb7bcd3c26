#pragma once

#include <filesystem>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "rhoflow/arrays.hpp"

namespace rhoflow {

/// The finite numbers of a CSV, TSV, .npy or IDX file. Axes after the first are flattened into columns.
struct Table {
  Matrix values;
  Index file_rows = 0;  ///< Of a text file, with the rows that were not kept.
  /// One a column. A file that names no columns gets their positions: "1", "2", ...
  std::vector<std::string> names;
  bool named = false;        ///< The names come from a header.
  bool images = false;       ///< An array with three or more axes.
  bool byte_valued = false;  ///< An array of unsigned bytes.
  /// If the label column held text: its distinct cells. The column then holds places in this list.
  std::vector<std::string> labels;

  /// The column of this name, exact or else the only one in any letter case.
  std::optional<Index> find(std::string_view name) const;
};

/// The `[data]` keys that say how to read a file. What is unset is inferred, or refused where ambiguous.
struct TableOptions {
  /// Columns to leave out, by name or by position from 1. They may hold anything.
  std::vector<std::string> ignore;
  /// If not empty, every column that is not named here is left out too. Has no effect without a header.
  std::vector<std::string> only;
  /// Whether a name in `ignore` that the file lacks is an error. It is not for a file of new inputs.
  bool ignored_must_exist = true;
  /// The one column that may hold names in place of numbers: by name or position, or "" for the last.
  std::optional<std::string> label_column;
  std::optional<std::string> delimiter;  ///< data.delimiter: ",", ";", "|", "tab" or "space"
  std::optional<std::string> decimal;    ///< data.decimal: "." or ","
  std::optional<bool> header;            ///< data.header
  std::optional<Index> skip_lines;       ///< data.skip_lines: lines above the header or first row

  /// Of a text file, the rows to keep. All are checked.
  Index first_row = 0, most_rows = std::numeric_limits<Index>::max();
};

/// Reads at least one row and one column, gzipped or not. Throws InputError.
Table read_table(const std::filesystem::path& file, const TableOptions& options = {});

}  // namespace rhoflow
