#include "table/table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "rhoflow/errors.hpp"
#include "table/array.hpp"
#include "table/formats.hpp"
#include "table/names.hpp"

namespace rhoflow {
namespace {

using namespace std::string_view_literals;

struct ForeignFormat {
  std::string_view magic;
  std::string_view description;
  std::string_view remedy;
  std::size_t offset = 0;  ///< Of the magic bytes.
};

constexpr std::string_view matlab_remedy = "save each matrix as CSV, as with writematrix(X, 'X.csv')";
constexpr std::string_view unpack_remedy = "unpack it first, since only gzip is read as it is";

// Files that are often given in place of a table.
constexpr std::array foreign_formats{
    ForeignFormat{"PK\x03\x04", "a zip archive, as .xlsx and .ods files are",
                  "save the sheet as \"CSV UTF-8\", or unzip the table"},
    ForeignFormat{"MATLAB 5.0 MAT-file", "a MATLAB .mat file", matlab_remedy},
    ForeignFormat{"MATLAB 7.3 MAT-file", "a MATLAB .mat file", matlab_remedy},
    ForeignFormat{"\xD0\xCF\x11\xE0", "an Excel workbook", "save the sheet as \"CSV UTF-8\""},
    ForeignFormat{"\x89HDF", "an HDF5 file", "save the table as CSV or .npy"},
    ForeignFormat{"PAR1\x15", "a Parquet file", "save the table as CSV or .npy"},
    ForeignFormat{"1AY&SY", "compressed with bzip2", unpack_remedy, 4},
    ForeignFormat{"\xFD\x37zXZ", "compressed with xz", unpack_remedy},
    ForeignFormat{"]\0\0"sv, "compressed with lzma", unpack_remedy},
    ForeignFormat{"LZIP\x01", "compressed with lzip", unpack_remedy},
    ForeignFormat{"\x28\xB5\x2F\xFD", "compressed with zstd", unpack_remedy},
    ForeignFormat{"\x04\x22\x4D\x18", "compressed with lz4", unpack_remedy},
    ForeignFormat{"\x1F\x9D", "compressed with Unix compress, as .Z files are", unpack_remedy},
    ForeignFormat{"\x1F\x8B", "compressed with gzip twice", "unpack it once"},
    ForeignFormat{"7z\xBC\xAF", "a compressed 7z archive", unpack_remedy},
    ForeignFormat{"Rar!\x1A\x07", "a compressed RAR archive", unpack_remedy},
    ForeignFormat{"\0ustar"sv, "a tar archive", "unpack it, and name the table in it", 256},
};

// Room for the comments at the top of an ARFF or LIBSVM file.
constexpr std::size_t sniffed_bytes = 250'000;

// A zip archive starts with 30 bytes, and then the name of its first member.
bool is_npz(std::string_view start) {
  constexpr std::size_t length_place = 26, name_place = 30;
  if (!start.starts_with("PK\x03\x04") || start.size() < name_place) return false;
  return start.substr(name_place, static_cast<unsigned char>(start[length_place])).ends_with(".npy");
}

Table read_by_content(table::ByteStream& bytes, const TableOptions& options) {
  const std::string_view start = bytes.peek(sniffed_bytes);
  if (start.starts_with("\x93NUMPY")) return table::read_npy(bytes, options);
  if (start.starts_with("\0\0"sv)) return table::read_idx(bytes, options);
  if (is_npz(start)) {
    bytes.refuse(
        "is a NumPy .npz archive; unzip it, and name one of its .npy files (another can be "
        "data.target_file), or in "
        "Python pass its arrays");
  }
  for (const auto& [magic, description, remedy, offset] : foreign_formats) {
    if (start.substr(std::min(offset, start.size())).starts_with(magic))
      bytes.refuse(fmt::format("is {}; {}", description, remedy));
  }
  if (table::is_arff(start)) return table::read_arff(bytes, options);
  if (table::is_libsvm(start)) return table::read_libsvm(bytes, options);
  return table::read_text(bytes, options);
}

const HeldArray* held_array(const std::filesystem::path& name, const TableOptions& options) {
  const auto found = options.arrays.find(name);
  if (found == options.arrays.end()) return nullptr;
  if (found->second != nullptr) return found->second.get();
  throw InputError(
      fmt::format("/arrays/{0} is an array that an earlier run was given; put the path of that run's file "
                  "before it, as in "
                  "\"a.h5/arrays/{0}\"",
                  name.string()));
}

table::ArrayLayout layout_of(const HeldArray& array) {
  table::ElementType element = table::element_type('f', sizeof(double)).value();
  element.unsigned_byte = array.is_bytes;
  return {element, std::endian::native, false, {array.shape.begin(), array.shape.end()}, array.names};
}

// After the file's name, every message is "PROBLEM; REMEDY", with any text from the file in quotes.
std::size_t start_of_remedy(std::string_view message, std::size_t place) {
  for (bool is_quoted = false; place < message.size(); ++place) {
    if (!is_quoted && message[place] == ';') return place;
    if (message[place] == '"') is_quoted = !is_quoted;
    if (message[place] == '\\') ++place;
  }
  return message.size();
}

}  // namespace

std::optional<Index> Table::find(std::string_view name) const {
  const std::vector<std::size_t> places = table::positions_of(name, names);
  if (places.size() != 1) return std::nullopt;
  return static_cast<Index>(places.front());
}

Table read_table(const std::filesystem::path& file, const TableOptions& options) {
  const HeldArray* held = held_array(file, options);
  table::ByteStream bytes =
      held != nullptr ? table::ByteStream(file.string(),
                                          std::as_bytes(std::span(held->values.data(), held->values.size())))
                      : table::ByteStream(file);
  try {
    return held != nullptr ? table::read_array(bytes, layout_of(*held), options)
                           : read_by_content(bytes, options);
  } catch (const InputError& error) {
    const std::string_view message = error.what();
    const std::size_t place = start_of_remedy(message, bytes.name().size());
    const auto advises = [&](std::string_view key) {
      return message.find(key, place) != std::string_view::npos;
    };
    if (options.remedy.empty() || !advises(" data.") || std::ranges::any_of(options.usable_keys, advises))
      throw;
    throw InputError(fmt::format("{}; {}", message.substr(0, place),
                                 held != nullptr ? "correct that in the array" : options.remedy));
  }
}

}  // namespace rhoflow
