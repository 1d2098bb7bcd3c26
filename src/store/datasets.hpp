#pragma once

#include <filesystem>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "rhoflow/arrays.hpp"

namespace rhoflow {

class Layout;

/// Where an OutputFile finds its datasets: in an HDF5 file, or in memory.
class Datasets {
 public:
  /// What is asked for is absent, or is of another kind.
  struct Unreadable : std::runtime_error {
    Unreadable() : std::runtime_error("a dataset cannot be read") {}
  };

  /// A range on each axis. Its numbers are consecutive in the dataset, and there is at least one.
  struct Box {
    std::vector<Index> firsts, counts;
  };

  virtual ~Datasets() = default;

  /// Of a dataset or a group.
  virtual bool has(const std::string& path) = 0;
  virtual std::vector<std::string> members(const std::string& group) = 0;
  virtual std::vector<Index> shape(const std::string& dataset) = 0;
  virtual void read(const std::string& dataset, const Box& box, double* values) = 0;
  virtual std::vector<std::string> texts(const std::string& dataset) = 0;
  /// The program that wrote them, such as "rhoflow 0.2.0".
  virtual std::string creator() { return "rhoflow " RHOFLOW_VERSION; }

  /// Writes them as a file, whole or not at all. The caller holds its WriterLock.
  virtual void save(const std::filesystem::path& path) = 0;
  /// Null for a file.
  virtual const Layout* layout() const { return nullptr; }
};

/// Throws InputError unless it is a file that this rhoflow can read.
std::shared_ptr<Datasets> open_datasets(const std::filesystem::path& path);

}  // namespace rhoflow
