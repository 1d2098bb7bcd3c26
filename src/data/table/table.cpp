#include "data/table/table.hpp"

#include <fmt/format.h>

#include <array>

#include "data/table/formats.hpp"
#include "data/table/names.hpp"

namespace rhoflow {
namespace {

using namespace std::string_view_literals;

struct ForeignFormat {
  std::string_view magic;
  std::string_view description;
  std::string_view remedy;
};

// Files that are often given in place of a table.
constexpr std::array foreign_formats{
    ForeignFormat{"PK\x03\x04", "a zip archive, as .xlsx, .ods and .npz files are",
                  "save the sheet as \"CSV UTF-8\", or unzip the table"},
    ForeignFormat{"\xD0\xCF\x11\xE0", "an Excel workbook", "save the sheet as \"CSV UTF-8\""},
    ForeignFormat{"\x89HDF", "an HDF5 file", "save the table as CSV or .npy"},
    ForeignFormat{"PAR1\x15", "a Parquet file", "save the table as CSV or .npy"},
};

}  // namespace

std::optional<Index> Table::find(std::string_view name) const {
  const std::vector<std::size_t> places = table::positions_of(name, names);
  if (places.size() != 1) return std::nullopt;
  return static_cast<Index>(places.front());
}

Table read_table(const std::filesystem::path& file, const TableOptions& options) {
  table::ByteStream bytes(file);
  const std::string_view start = bytes.peek(8);
  if (start.starts_with("\x93NUMPY")) return table::read_npy(bytes, options);
  if (start.starts_with("\0\0"sv)) return table::read_idx(bytes, options);
  for (const auto& [magic, description, remedy] : foreign_formats) {
    if (start.starts_with(magic)) bytes.refuse(fmt::format("is {}; {}", description, remedy));
  }
  return table::read_text(bytes, options);
}

}  // namespace rhoflow
