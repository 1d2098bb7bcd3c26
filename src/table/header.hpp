#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "table/sample.hpp"

namespace rhoflow::table {

/// For some columns, by their places from 0, the values that they may hold.
using NominalValues = std::map<std::size_t, std::vector<std::string>>;

/// Where the rows of a text file start, and what its columns are called.
struct Header {
  std::vector<std::string> names;  ///< Empty if the file has no header. A column of row labels has "".
  std::size_t line = 0;            ///< That of the header; without one, the line above the first row.
  std::size_t first_row = 0;       ///< Its place among the sample's records.
  std::optional<NominalValues> declared{};  ///< Only ARFF declares its columns.
};

/// Tells titles, the header and the first row apart. Throws InputError if a line is ambiguous.
Header find_header(const Sample& sample, const TableOptions& options, const LineReader& lines);

}  // namespace rhoflow::table
