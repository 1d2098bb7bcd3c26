#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "data/table/line_reader.hpp"
#include "data/table/record_reader.hpp"
#include "data/table/table.hpp"

namespace rhoflow::table {

using Rows = std::span<const Record>;

/// The first records of a text file, from which its layout is inferred.
struct Sample {
  char delimiter = ',';
  std::vector<Record> records;
  Record comment;         ///< The last comment above the first record, without its '#'.
  std::size_t width = 0;  ///< The usual number of cells in the records that hold a number.
};

/// Samples the text from the reader's mark, by the delimiter that finds the most numbers in rows of one
/// width. The sample holds at least one number.
Sample take_sample(LineReader& lines, const TableOptions& options);

}  // namespace rhoflow::table
