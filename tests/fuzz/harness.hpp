#pragma once

#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <string_view>

#include "data/table/table.hpp"
#include "rhoflow/errors.hpp"

namespace rhoflow::fuzz {

inline void require(bool holds, std::string_view promise) {
  if (holds) return;
  fmt::print(stderr, "broken promise: {}\n", promise);
  std::abort();
}

/// Reads the bytes as a file. They must give a sound table, or a refusal in one line.
inline void read_as_file(std::string_view bytes, const TableOptions& options) {
  static const int file = memfd_create("table", 0);
  require(ftruncate(file, 0) == 0 && pwrite(file, bytes.data(), bytes.size(), 0) == std::ssize(bytes),
          "the input can be stored");
  const std::string path = fmt::format("/proc/self/fd/{}", file);
  try {
    const Table table = read_table(path, options);
    require(table.values.rows() > 0 && table.values.cols() > 0, "a table is not empty");
    require(table.values.allFinite(), "values are finite");
    require(std::ssize(table.names) == table.values.cols(), "each column has a name");
    require(table.find(table.names.back()) == table.values.cols() - 1, "names are distinct");
  } catch (const InputError& error) {
    const std::string_view message = error.what();
    require(message.starts_with(path), "a refusal names the file");
    require(message.find_first_of("\r\n") == std::string_view::npos, "a refusal is one line");
  }
}

}  // namespace rhoflow::fuzz
