#include "table/array.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <limits>

#include "rhoflow/errors.hpp"
#include "support/limits.hpp"
#include "table/columns.hpp"
#include "table/size_limits.hpp"

namespace rhoflow::table {
namespace {

constexpr std::size_t elements_per_block = 8192;

template <typename Number>
double decode(const char* bytes) {
  Number value{};
  std::memcpy(&value, bytes, sizeof value);
  return static_cast<double>(value);
}

double decode_bool(const char* bytes) {
  return *bytes != 0 ? 1 : 0;
}

double decode_half(const char* bytes) {
  Eigen::half value;
  std::memcpy(&value.x, bytes, sizeof value.x);
  return static_cast<float>(value);
}

template <typename Number>
constexpr std::pair<char, ElementType> stored_as(char kind) {
  return {kind, {sizeof(Number), decode<Number>, std::is_same_v<Number, std::uint8_t>}};
}

// Reads the file's values one by one.
class ElementReader {
 public:
  ElementReader(ByteStream& file, const ArrayLayout& layout, std::size_t count)
      : file_(file),
        element_(layout.element),
        swap_(layout.byte_order != std::endian::native),
        left_(count) {}

  double next() {
    if (block_.empty()) read_block();
    const char* bytes = block_.data();
    block_.remove_prefix(element_.size);
    if (!swap_) return element_.decode(bytes);
    std::array<char, sizeof(long double)> native{};
    std::reverse_copy(bytes, bytes + element_.size, native.begin());
    return element_.decode(native.data());
  }

 private:
  void read_block() {
    const std::size_t count = std::min(left_, elements_per_block);
    block_ = file_.read(count * element_.size);
    if (block_.size() < count * element_.size) {
      file_.refuse("is cut short, with fewer values than its header says; copy or save it again");
    }
    left_ -= count;
  }

  ByteStream& file_;
  ElementType element_;
  bool swap_;
  std::size_t left_;
  std::string_view block_;
};

// Checks the shape before anything is allocated for it.
std::size_t checked_width(const ArrayLayout& layout, const ByteStream& file) {
  const std::string shape = fmt::format("({})", fmt::join(layout.shape, ", "));
  if (layout.shape.empty() || std::ranges::count(layout.shape, 0U) > 0) {
    file.refuse(fmt::format("has the shape {}; a table needs at least one row and one column", shape));
  }
  const auto rows = static_cast<double>(layout.shape.front());
  double width = 1;
  for (std::size_t axis = 1; axis < layout.shape.size(); ++axis)
    width *= static_cast<double>(layout.shape[axis]);
  require_allowed_size(rows, width, file);
  const double bytes = rows * width * static_cast<double>(layout.element.size);
  if (bytes > file.largest_size()) {
    file.refuse(
        fmt::format("is cut short, too small for the {} that its shape {} needs; copy or save it again",
                    format_bytes(bytes), shape));
  }
  return static_cast<std::size_t>(width);
}

// The column of the k-th value of a row in Fortran's order, where columns are flattened in C's.
std::size_t column_of_fortran(std::size_t k, const std::vector<std::uint64_t>& shape) {
  std::size_t column = 0;
  for (std::size_t axis = 1; axis < shape.size(); ++axis) {
    column = column * shape[axis] + k % shape[axis];
    k /= shape[axis];
  }
  return column;
}

}  // namespace

std::optional<ElementType> element_type(char kind, std::size_t size) {
  constexpr std::array types{std::pair{'b', ElementType{1, decode_bool}},
                             stored_as<std::int8_t>('i'),
                             stored_as<std::int16_t>('i'),
                             stored_as<std::int32_t>('i'),
                             stored_as<std::int64_t>('i'),
                             stored_as<std::uint8_t>('u'),
                             stored_as<std::uint16_t>('u'),
                             stored_as<std::uint32_t>('u'),
                             stored_as<std::uint64_t>('u'),
                             std::pair{'f', ElementType{2, decode_half}},
                             stored_as<float>('f'),
                             stored_as<double>('f'),
                             stored_as<long double>('f')};
  for (const auto& [letter, type] : types) {
    if (letter == kind && type.size == size) return type;
  }
  return std::nullopt;
}

Table read_array(ByteStream& file, const ArrayLayout& layout, const TableOptions& options) {
  const std::size_t width = checked_width(layout, file);
  const auto rows = static_cast<Index>(layout.shape.front());
  Columns all = numbered_columns(width);
  all.named = !layout.names.empty();
  if (all.named) all.names = layout.names;
  const Columns columns = choose_columns(std::move(all), options, file);
  Table table = columns.empty_table();
  table.values.resize(rows, Eigen::NoChange);
  table.images = layout.shape.size() >= 3;
  table.byte_valued = layout.element.unsigned_byte;

  std::vector<Index> kept_before(width);
  for (std::size_t column = 1; column < width; ++column) {
    kept_before[column] = kept_before[column - 1] + (columns.roles[column - 1] == Role::values ? 1 : 0);
  }
  ElementReader elements(file, layout, layout.shape.front() * width);
  const auto read_into = [&](Index row, std::size_t column) {
    const double value = elements.next();
    if (columns.roles[column] != Role::values) return;
    if (std::isinf(value) || (std::isnan(value) && !options.keeps_missing)) {
      throw InputError(fmt::format("{}, row {}, {}: {} is not a finite number; {}", file.name(), row + 1,
                                   columns.describe(column), value,
                                   columns.remedy_for_cell(column, std::isnan(value))));
    }
    table.values(row, kept_before[column]) = value;
  };
  if (layout.first_axis_fastest) {
    for (std::size_t k = 0; k < width; ++k) {
      const std::size_t column = column_of_fortran(k, layout.shape);
      for (Index row = 0; row < rows; ++row) read_into(row, column);
    }
  } else {
    for (Index row = 0; row < rows; ++row) {
      for (std::size_t column = 0; column < width; ++column) read_into(row, column);
    }
  }
  if (!file.peek(1).empty()) {
    file.refuse("goes on after the values that its header announces; save one array to a file");
  }
  table.file_rows = rows;
  const Index first = std::min(options.first_row, rows), kept = std::min(options.most_rows, rows - first);
  if (kept < rows) table.values = table.values.middleRows(first, kept).eval();
  return table;
}

}  // namespace rhoflow::table
