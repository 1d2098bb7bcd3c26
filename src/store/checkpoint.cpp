#include "store/checkpoint.hpp"

#include <fstream>

#include "record/layout.hpp"
#include "store/posix_file.hpp"
#include "support/checksum.hpp"

// A line that names the version; then each entry as a line with its name and length, and its raw numbers;
// then a line with the checksum of all the numbers.
namespace rhoflow {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view heading = "rhoflow " RHOFLOW_VERSION " checkpoint";

fs::path checkpoint_of(const fs::path& output) {
  return sibling(output, ".checkpoint");
}

bool is_divided(const std::string& entry, const StateLayout& layout) {
  return layout.is_divided() && Archive::is_of_state(entry);
}

// Splits an entry with `width` numbers for each particle into the widths of its blocks. A solver may keep the
// first block in fewer dimensions, or not at all.
std::vector<Index> block_widths(Index width, const StateLayout& layout) {
  std::vector<Index> widths(layout.blocks.size());
  for (std::size_t k = widths.size(); k-- > 0; width -= widths[k])
    widths[k] = k == 0 ? width : std::min(width, layout.blocks[k].width);
  return widths;
}

// This rank's part of each of them.
std::vector<Numbers> own_parts(const Vector& values, const StateLayout& layout) {
  const Index own = layout.blocks[0].rows;
  std::vector<Numbers> parts;
  Index offset = 0;
  for (const Index width : block_widths(own > 0 ? values.size() / own : 0, layout)) {
    parts.push_back(numbers_of(values.segment(offset, own * width)));
    offset += own * width;
  }
  return parts;
}

double checksum_of(const Archive::Entries& entries, const StateLayout& layout) {
  double so_far = 0;
  for (const auto& [name, values] : entries) {
    if (!is_divided(name, layout)) {
      so_far = fingerprint(values, so_far);
      continue;
    }
    for (const Numbers part : own_parts(values, layout)) so_far = checksum(part, so_far, *layout.ranks);
  }
  return so_far;
}

// Reads this rank's part of an entry of `size` numbers, and passes over the rest.
Vector read_entry(std::istream& file, Index size, bool is_divided, const StateLayout& layout) {
  constexpr auto bytes = static_cast<Index>(sizeof(double));
  const Index start = file.tellg(), own = layout.blocks[0].rows;
  const auto read = [&](Index from, double* to, Index count) {
    file.seekg(start + from * bytes).read(reinterpret_cast<char*>(to), count * bytes);
  };
  Vector values = Vector::Zero(is_divided ? size / layout.particles * own : size);
  if (is_divided) {
    Index before = 0;
    for (const Index width : block_widths(size / layout.particles, layout)) {
      read(layout.particles * before + layout.first_particle * width, values.data() + own * before,
           own * width);
      before += width;
    }
  } else {
    read(0, values.data(), size);
  }
  file.seekg(start + size * bytes);
  return values;
}

// Returns the stored checksum, if the file is whole.
std::optional<Index> read_entries(const fs::path& path, const StateLayout& layout,
                                  Archive::Entries& entries) {
  std::ifstream file(path, std::ios::binary);
  std::string name;
  if (!std::getline(file, name) || name != heading) return std::nullopt;
  const auto most_numbers = static_cast<Index>(fs::file_size(path) / sizeof(double));
  for (Index number = 0; file >> name >> number && file.get() == '\n';) {
    if (name == "checksum") return number;
    if (number < 0 || number > most_numbers) break;
    entries[name] = read_entry(file, number, is_divided(name, layout), layout);
  }
  return std::nullopt;
}

}  // namespace

void save_checkpoint(const fs::path& output, const Archive& archive, const StateLayout& layout) {
  const Communicator& ranks = *layout.ranks;
  std::optional<StagedFile> file;
  if (ranks.is_lead()) file.emplace(checkpoint_of(output));
  std::int64_t offset = 0;
  const auto append = [&](const auto& items) {
    const auto bytes = std::as_bytes(std::span(items.data(), items.size()));
    if (file) file->write(offset, bytes);
    offset += std::ssize(bytes);
  };
  append(std::string(heading) + "\n");
  for (const auto& [name, values] : archive.entries()) {
    const bool is_shared = is_divided(name, layout);
    const auto size = static_cast<double>(values.size());
    append(name + " " + std::to_string(static_cast<Index>(is_shared ? ranks.sum(size) : size)) + "\n");
    if (!is_shared) {
      append(values);
      continue;
    }
    for (const Numbers part : own_parts(values, layout)) {
      ranks.collect(part, [&](Index, Numbers piece) { append(piece); });
    }
  }
  append("checksum " + std::to_string(static_cast<Index>(checksum_of(archive.entries(), layout))) + "\n");
  if (file) file->publish();
}

std::optional<Archive> load_checkpoint(const fs::path& output, const StateLayout& layout) {
  Archive::Entries entries;
  const std::optional<Index> stored = read_entries(checkpoint_of(output), layout, entries);
  if (layout.ranks->any(!stored)) return std::nullopt;
  const bool is_damaged = static_cast<double>(stored.value()) != checksum_of(entries, layout);
  if (layout.ranks->any(is_damaged)) return std::nullopt;
  return Archive(std::move(entries));
}

void move_checkpoint(const fs::path& from_output, const fs::path& to_output) {
  move_file(checkpoint_of(from_output), checkpoint_of(to_output));
}

void remove_checkpoint(const fs::path& output) {
  std::error_code ignored;
  fs::remove(checkpoint_of(output), ignored);
  fs::remove(sibling(checkpoint_of(output), ".partial"), ignored);
}

}  // namespace rhoflow
