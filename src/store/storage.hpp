#pragma once

#include <filesystem>
#include <memory>
#include <optional>

#include "model/state_layout.hpp"
#include "rhoflow/run_file.hpp"
#include "store/dataset_writer.hpp"
#include "support/archive.hpp"

namespace rhoflow {

/// Where outputs and their checkpoints are kept, by name: on the disk, or in memory.
class Storage {
 public:
  virtual ~Storage() = default;

  /// An output in memory needs no lock, and its costly datasets can be computed when they are first read.
  virtual bool is_memory() const = 0;

  virtual std::unique_ptr<DatasetWriter> create(const std::filesystem::path& output,
                                                const Layout& layout) = 0;
  /// Throws InputError if it is not there.
  virtual OutputFile open(const std::filesystem::path& output) const = 0;
  virtual void move(const std::filesystem::path& from, const std::filesystem::path& to) = 0;
  /// Also removes any partial file that a kill has left.
  virtual void remove(const std::filesystem::path& output) = 0;
  virtual void copy_permissions(const std::filesystem::path& from, const std::filesystem::path& to) = 0;

  /// As in store/checkpoint.hpp.
  virtual void save_checkpoint(const std::filesystem::path& output, const Archive& archive,
                               const StateLayout& layout) = 0;
  virtual std::optional<Archive> load_checkpoint(const std::filesystem::path& output,
                                                 const StateLayout& layout) const = 0;
  virtual void move_checkpoint(const std::filesystem::path& from, const std::filesystem::path& to) = 0;
  virtual void remove_checkpoint(const std::filesystem::path& output) = 0;
};

Storage& disk();

}  // namespace rhoflow
