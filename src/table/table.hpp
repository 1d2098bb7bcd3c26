#pragma once

#include <filesystem>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "rhoflow/arrays.hpp"
#include "table/held_array.hpp"
#include "table/precedent.hpp"

namespace rhoflow {

/// The numbers of a file in any format of docs/guides/data-files.md. Axes after the first are flattened into
/// columns.
struct Table {
  Matrix values;           ///< Finite, but for NaN where `keeps_missing` let a value be missing.
  Index file_rows = 0;     ///< Of a text file or an array, with the rows that were not kept.
  Index file_columns = 0;  ///< With those that were left out.
  /// One a column. A file that names no columns gets their positions: "1", "2", ...
  std::vector<std::string> names;
  std::vector<std::string> file_names;  ///< Of the file's own columns, with those that were left out.
  bool named = false;                   ///< The names come from a header.
  bool images = false;                  ///< An array with three or more axes.
  bool byte_valued = false;             ///< An array of unsigned bytes.
  bool indexed = false;                 ///< The names are a LIBSVM file's indices, and its target is "label".
  std::string delimiter, decimal;  ///< Of delimited text, as the keys spell them; empty if it showed none.
  std::optional<Index> target;     ///< The column that `TableOptions::target` asked for, if there is one.
  /// If the target held text: its distinct cells. The column then holds places in this list.
  std::vector<std::string> labels;

  /// The column of this name, exact or else the only one in any letter case.
  std::optional<Index> find(std::string_view name) const;
};

/// The `[data]` keys that say how to read a file. What is unset is inferred, or refused where ambiguous.
struct TableOptions {
  /// Columns to leave out, by name or by position from 1. They may hold anything.
  std::vector<std::string> ignore;
  /// Whether a name in `ignore` that the file lacks is an error. It is not for a file of new inputs.
  bool ignored_must_exist = true;
  /// If the file is to hold the target: its name or position, or "" for the usual column.
  std::optional<std::string> target;
  bool classifies = false;  ///< The target may hold names in place of numbers.
  /// Labels that the caller knows of. Each is one, even if it is spelt as a missing value is.
  std::vector<std::string> labels;
  bool keeps_missing = false;  ///< An empty cell, NA and the like become NaN, and are not refused.
  /// The caller knows how many rows there must be, so a blank line in one column cannot hide a missing value.
  bool counts_rows = false;
  std::optional<Precedent> precedent;
  HeldArrays arrays;  ///< One of these is read in place of a file that has its name.
  /// For a file that the keys do not describe: the remedy to give in place of one that names a key outside
  /// `usable_keys`.
  std::string remedy;
  std::vector<std::string> usable_keys;
  std::optional<std::string> delimiter;  ///< data.delimiter: ",", ";", "|", "tab" or "space"
  std::optional<std::string> decimal;    ///< data.decimal: "." or ","
  std::optional<bool> header;            ///< data.header
  std::optional<Index> skip_lines;       ///< data.skip_lines: lines above the header or first row

  /// Of a text file or an array, the rows to keep. All are checked.
  Index first_row = 0, most_rows = std::numeric_limits<Index>::max();
};

/// Reads at least one row and one column, gzipped or not. Throws InputError.
Table read_table(const std::filesystem::path& file, const TableOptions& options = {});

}  // namespace rhoflow
