#include "store/checkpoint.hpp"

#include <zlib.h>

#include <fstream>

#include "store/posix_file.hpp"

// A line that names the version; then each entry as a line with its name and length, and its raw numbers;
// then a line with the checksum of all the numbers.
namespace rhoflow {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view heading = "rhoflow " RHOFLOW_VERSION " checkpoint";

fs::path checkpoint_of(const fs::path& output) {
  return sibling(output, ".checkpoint");
}

}  // namespace

double fingerprint(const Vector& values, double seed) {
  if (values.size() == 0) return seed;
  return static_cast<double>(crc32_z(static_cast<uLong>(seed), reinterpret_cast<const Bytef*>(values.data()),
                                     values.size() * sizeof(double)));
}

void save_checkpoint(const fs::path& output, const Archive& archive) {
  StagedFile file(checkpoint_of(output));
  std::int64_t offset = 0;
  const auto append = [&](const auto& items) {
    const auto bytes = std::as_bytes(std::span(items.data(), items.size()));
    file.write(offset, bytes);
    offset += std::ssize(bytes);
  };
  append(std::string(heading) + "\n");
  double checksum = 0;
  for (const auto& [name, values] : archive.entries()) {
    append(name + " " + std::to_string(values.size()) + "\n");
    append(values);
    checksum = fingerprint(values, checksum);
  }
  append("checksum " + std::to_string(static_cast<Index>(checksum)) + "\n");
  file.publish();
}

std::optional<Archive> load_checkpoint(const fs::path& output) {
  std::ifstream file(checkpoint_of(output), std::ios::binary);
  std::string name;
  if (!std::getline(file, name) || name != heading) return std::nullopt;
  const auto most_numbers = static_cast<Index>(fs::file_size(checkpoint_of(output)) / sizeof(double));
  Archive::Entries entries;
  double checksum = 0;
  for (Index number = 0; file >> name >> number && file.get() == '\n';) {
    if (name == "checksum") {
      return static_cast<double>(number) == checksum ? std::optional(Archive(std::move(entries)))
                                                     : std::nullopt;
    }
    if (number < 0 || number > most_numbers) break;
    Vector& values = entries[name] = Vector::Zero(number);
    file.read(reinterpret_cast<char*>(values.data()), static_cast<std::streamsize>(number * sizeof(double)));
    checksum = fingerprint(values, checksum);
  }
  return std::nullopt;
}

void remove_checkpoint(const fs::path& output) {
  std::error_code ignored;
  fs::remove(checkpoint_of(output), ignored);
  fs::remove(sibling(checkpoint_of(output), ".partial"), ignored);
}

}  // namespace rhoflow
