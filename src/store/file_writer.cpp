#include "store/file_writer.hpp"

#include <fmt/format.h>

#include <cmath>
#include <numeric>

#include "store/skeleton.hpp"
#include "support/limits.hpp"
#include "support/parallel.hpp"

namespace rhoflow {
namespace {

namespace fs = std::filesystem;

constexpr auto number_bytes = static_cast<Index>(sizeof(double));

void require_disk(const fs::path& path, double bytes) {
  std::error_code error;
  const fs::space_info space = fs::space(fs::absolute(path).parent_path(), error);
  if (error || bytes <= static_cast<double>(space.available)) return;
  const std::string message = fmt::format(
      "{} needs {}, and its disk has {} free; free some, or lower output.frames or output.max_gigabytes",
      path.string(), format_bytes(bytes), format_bytes(static_cast<double>(space.available)));
  // If the file would not fit even on an empty disk, the request itself is at fault.
  if (bytes > static_cast<double>(space.capacity) && bytes > 1e9) throw InputError(message);
  throw StorageError(message);
}

}  // namespace

FileWriter::FileWriter(const fs::path& path, const Layout& layout) : file_(path) {
  require_disk(path, layout.bytes());
  const auto offsets = write_skeleton(file_.temporary_path(), layout);
  file_.allocate();
  for (const Layout::Dataset& dataset : layout.datasets()) {
    const std::int64_t offset = offsets.at(dataset.path);
    if (dataset.kind == Layout::Kind::text) continue;
    if (dataset.kind == Layout::Kind::fixed_text) {
      extents_[dataset.path] = {offset, 1, static_cast<Index>(dataset.text_length)};
      continue;
    }
    std::vector<Index> shape = layout.shape(dataset);
    if (shape.empty()) shape = {1};
    extents_[dataset.path] = {
        offset, shape[0], std::accumulate(shape.begin() + 1, shape.end(), number_bytes, std::multiplies())};
    if (dataset.kind == Layout::Kind::integer) {
      const std::vector<std::int64_t> integers(dataset.values.begin(), dataset.values.end());
      file_.write(offset, std::as_bytes(std::span(integers)));
    } else if (!dataset.values.empty()) {
      put(dataset.path, 0, dataset.values);
    } else if (shape.size() == 1) {
      put(dataset.path, 0, std::vector(shape[0], std::nan("")));
    }
  }
}

std::int64_t FileWriter::place_of(const std::string& dataset, Index index, Index offset,
                                  std::size_t count) const {
  const Extent& extent = extents_.at(dataset);
  const Index start = index * extent.slab_bytes + offset * number_bytes;
  if (start + static_cast<Index>(count) * number_bytes > extent.slabs * extent.slab_bytes) {
    throw std::logic_error(fmt::format("{} values do not fit {} at {}", count, dataset, index));
  }
  return extent.offset + start;
}

Index FileWriter::slab_size(const std::string& dataset) const {
  return extents_.at(dataset).slab_bytes / number_bytes;
}

void FileWriter::put_part(const std::string& dataset, Index index, Index offset, Numbers values) {
  file_.write(place_of(dataset, index, offset, values.size()), std::as_bytes(values));
}

void FileWriter::get_part(const std::string& dataset, Index index, Index offset,
                          std::span<double> values) const {
  file_.read(place_of(dataset, index, offset, values.size()), std::as_writable_bytes(values));
}

void FileWriter::copy(const DatasetWriter& from, const std::string& dataset, Index slabs) {
  const auto& source = dynamic_cast<const FileWriter&>(from);
  const Extent& extent = extents_.at(dataset);
  const Blocks chunks{slabs * extent.slab_bytes, Index{1} << 22};
  std::vector<std::byte> buffer;
  for (Index chunk = 0; chunk < chunks.count(); ++chunk) {
    buffer.resize(chunks.length(chunk));
    source.file_.read(source.extents_.at(dataset).offset + chunks.first(chunk), buffer);
    file_.write(extent.offset + chunks.first(chunk), buffer);
  }
}

void FileWriter::put_text(const std::string& dataset, std::string_view text) {
  const Extent& extent = extents_.at(dataset);
  std::string padded(text);
  padded.resize(extent.slab_bytes, '\0');
  file_.write(extent.offset, std::as_bytes(std::span(padded)));
}

}  // namespace rhoflow
