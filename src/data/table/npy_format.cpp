// NumPy's .npy: a magic string, a version, the length of the header, and then a Python dictionary such as
// {'descr': '<f8', 'fortran_order': False, 'shape': (3, 2), }, followed by the values.

#include <fmt/format.h>

#include <algorithm>

#include "data/table/array.hpp"
#include "data/table/cells.hpp"
#include "data/table/formats.hpp"
#include "support/text.hpp"

namespace rhoflow::table {
namespace {

constexpr std::size_t magic_length = 6;
constexpr std::size_t longest_header = 1U << 20;
constexpr std::size_t most_axes = 64;  // NumPy's own limit.

[[noreturn]] void refuse_header(const ByteStream& file, std::string_view problem) {
  file.refuse(fmt::format("the .npy header {}; save the array again with numpy.save", problem));
}

std::string_view read_exactly(ByteStream& file, std::size_t count) {
  const std::string_view bytes = file.read(count);
  if (bytes.size() < count) refuse_header(file, "is cut short");
  return bytes;
}

std::string read_dictionary(ByteStream& file) {
  const int version = static_cast<unsigned char>(read_exactly(file, magic_length + 2)[magic_length]);
  if (version < 1 || version > 3) refuse_header(file, fmt::format("has version {}, not 1, 2 or 3", version));
  std::size_t length = 0;
  int shift = 0;
  for (const char byte : read_exactly(file, version == 1 ? 2 : 4)) {
    length |= std::size_t{static_cast<unsigned char>(byte)} << shift;
    shift += 8;
  }
  if (length > longest_header) refuse_header(file, fmt::format("claims to be {} bytes long", length));
  return std::string(read_exactly(file, length));
}

// The dictionary from the start of the key's value on.
std::string_view value_of(std::string_view key, std::string_view dictionary, const ByteStream& file) {
  for (const char mark : {'\'', '"'}) {
    const std::size_t place = dictionary.find(fmt::format("{0}{1}{0}", mark, key));
    if (place == std::string_view::npos) continue;
    const std::string_view rest = trim(dictionary.substr(place + key.size() + 2));
    if (rest.starts_with(':')) return trim(rest.substr(1));
  }
  refuse_header(file, fmt::format("has no '{}'", key));
}

void parse_dtype(std::string_view value, ArrayLayout& layout, const ByteStream& file) {
  if (value.starts_with('[')) {
    file.refuse("holds a structured array; save numpy.lib.recfunctions.structured_to_unstructured(array)");
  }
  if (!value.starts_with('\'') && !value.starts_with('"')) refuse_header(file, "has no valid 'descr'");
  const std::string_view dtype = value.substr(1, value.find(value.front(), 1) - 1);
  std::optional<ElementType> element;
  if (dtype.size() >= 3 && std::string_view("<>|=").find(dtype[0]) != std::string_view::npos) {
    element = element_type(dtype[1], static_cast<std::size_t>(parse_integer(dtype.substr(2)).value_or(0)));
  }
  if (!element) {
    file.refuse(fmt::format("has the dtype {}, which is not one of real numbers; save array.astype(float)",
                            quote(dtype)));
  }
  layout.element = *element;
  layout.byte_order = dtype[0] == '<'   ? std::endian::little
                      : dtype[0] == '>' ? std::endian::big
                                        : std::endian::native;
}

bool parse_order(std::string_view value, const ByteStream& file) {
  if (value.starts_with("True")) return true;
  if (!value.starts_with("False")) refuse_header(file, "has no valid 'fortran_order'");
  return false;
}

std::vector<std::uint64_t> parse_shape(std::string_view value, const ByteStream& file) {
  const std::size_t close = value.find(')');
  if (!value.starts_with('(') || close == std::string_view::npos) refuse_header(file, "has no valid 'shape'");
  std::vector<std::uint64_t> shape;
  for (std::string_view rest = trim(value.substr(1, close - 1)); !rest.empty();) {
    const std::size_t comma = std::min(rest.find(','), rest.size());
    std::string_view digits = trim(rest.substr(0, comma));
    if (digits.ends_with('L')) digits.remove_suffix(1);  // Python 2's long integers.
    const long long length = parse_integer(digits).value_or(-1);
    if (length < 0 || shape.size() == most_axes) {
      refuse_header(file, fmt::format("has the impossible shape {}", quote(value.substr(0, close + 1))));
    }
    shape.push_back(static_cast<std::uint64_t>(length));
    rest = trim(rest.substr(std::min(comma + 1, rest.size())));
  }
  return shape;
}

}  // namespace

Table read_npy(ByteStream& file, const TableOptions& options) {
  const std::string dictionary = read_dictionary(file);
  ArrayLayout layout;
  parse_dtype(value_of("descr", dictionary, file), layout, file);
  layout.first_axis_fastest = parse_order(value_of("fortran_order", dictionary, file), file);
  layout.shape = parse_shape(value_of("shape", dictionary, file), file);
  return read_array(file, layout, options);
}

}  // namespace rhoflow::table
