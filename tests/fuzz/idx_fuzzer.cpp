#include <cstdint>

#include "fuzz/harness.hpp"

// The input is the file less the two zero bytes that start it.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  std::string file(2, '\0');
  file.append(reinterpret_cast<const char*>(data), size);
  rhoflow::TableOptions options;
  if (size % 3 == 0) options.ignore = {"2"};
  rhoflow::fuzz::read_as_file(file, options);
  return 0;
}
