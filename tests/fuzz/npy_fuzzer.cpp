#include <cstdint>

#include "fuzz/harness.hpp"

// The input is a version 1 file less its magic string and header length: a dictionary, a line end and the
// values. So mutations that change the dictionary's length still reach the values. Without a line end, it is
// all that follows the magic string.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view input(reinterpret_cast<const char*>(data), size);
  std::string file = "\x93NUMPY";
  if (const std::size_t end = input.find('\n'); end != std::string_view::npos) {
    file += {'\1', '\0', static_cast<char>((end + 1) % 256), static_cast<char>((end + 1) / 256)};
  }
  rhoflow::TableOptions options;
  if (size % 3 == 0) options.ignore = {"2"};
  rhoflow::fuzz::read_as_file(file += input, options);
  return 0;
}
