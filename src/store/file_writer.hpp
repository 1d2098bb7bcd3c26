#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "store/dataset_writer.hpp"
#include "store/posix_file.hpp"

namespace rhoflow {

/// An HDF5 file that a kill cannot damage. HDF5 writes all the metadata under a temporary name and closes the
/// file. Values are then written directly at their offsets. Every failure is a StorageError.
class FileWriter : public DatasetWriter {
 public:
  /// Writes all that the layout knows. Nothing appears at `path` before publish().
  FileWriter(const std::filesystem::path& path, const Layout& layout);

  void put_part(const std::string& dataset, Index index, Index offset, Numbers values) final;
  void get_part(const std::string& dataset, Index index, Index offset,
                std::span<double> values) const override;
  void copy(const DatasetWriter& from, const std::string& dataset, Index slabs) override;
  void put_text(const std::string& dataset, std::string_view text) override;

  void sync() override { file_.sync(); }
  void publish() override { file_.publish(); }

 private:
  struct Extent {
    std::int64_t offset;
    Index slabs, slab_bytes;
  };

  Index slab_size(const std::string& dataset) const final;
  std::int64_t place_of(const std::string& dataset, Index index, Index offset, std::size_t count) const;

  StagedFile file_;
  std::map<std::string, Extent> extents_;
};

}  // namespace rhoflow
