#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "rhoflow/arrays.hpp"
#include "rhoflow/config.hpp"
#include "rhoflow/data.hpp"
#include "rhoflow/particles.hpp"
#include "rhoflow/status.hpp"

namespace rhoflow {

struct Problem;

/// The version of the layout of the files that this library writes. It opens every earlier one.
inline constexpr int format_version = 1;

class Datasets;

/// The datasets of any HDF5 file that rhoflow wrote, by the paths of docs/reference/datasets.md. It takes no
/// lock, so the file may belong to a run in progress. Every failure is an InputError that names the file.
class OutputFile {
 public:
  /// Opens a file, which rhoflow must have written.
  explicit OutputFile(const std::filesystem::path& path);
  /// Datasets from anywhere, such as memory. Messages call them `name`.
  OutputFile(std::shared_ptr<Datasets> datasets, std::filesystem::path name);

  /// The same output with the caller's own model and observables attached, which config() then includes. A
  /// call that needs such a model throws InputError if it is absent, or is not the one that made the output.
  OutputFile with(Own own) const;
  const Own& own() const { return own_; }

  /// The file, or the name of an output in memory.
  const std::filesystem::path& path() const { return path_; }
  /// Where the datasets are held, which is opaque to callers.
  const std::shared_ptr<Datasets>& datasets() const { return datasets_; }
  /// Whether there is a dataset or a group of this path.
  bool has(const std::string& dataset) const;
  /// The names in a group, in alphabetical order.
  std::vector<std::string> members(const std::string& group) const;
  /// The length of each of a dataset's axes.
  std::vector<Index> shape(const std::string& dataset) const;

  /// A whole dataset, flattened.
  Vector values(const std::string& dataset) const;
  /// One index of a dataset's first axis, flattened.
  Vector slab(const std::string& dataset, Index index) const;
  /// `count` indices from `first` on, of the axis after that of `index`; or without an index, of the first.
  Vector part(const std::string& dataset, std::optional<Index> index, Index first, Index count) const;
  /// A dataset that has two axes.
  Matrix matrix(const std::string& dataset) const;
  /// Every item of a dataset of text.
  std::vector<std::string> texts(const std::string& dataset) const;
  /// A dataset that holds one text.
  std::string text(const std::string& dataset) const;

  /// The keys that applied, from `/config`.
  Config config() const;
  /// How the work stands, from `/status`.
  Status status() const;

  /// Throws the InputError for a dataset that is not as it should be.
  [[noreturn]] void damaged(const std::string& dataset) const;

 private:
  Vector read(const std::string& dataset,
              const std::vector<std::pair<Index, Index>>& firsts_and_counts) const;

  std::filesystem::path path_;
  std::shared_ptr<Datasets> datasets_;
  Own own_;
};

/// The output of `run`, as far as it was complete when opened.
class RunFile : public OutputFile {
 public:
  /// With `ranks`, its particles are this rank's shard.
  explicit RunFile(const std::filesystem::path& path, const Communicator* ranks = nullptr);
  /// Takes an open output as a run's.
  explicit RunFile(OutputFile output, const Communicator* ranks = nullptr);
  /// As that constructor, but it also accepts a limit that stores its measure, and presents it as one network
  /// of all the replicates' particles. The last time of a limit at rest is infinite.
  static RunFile with_measure(OutputFile output);

  /// The times of the complete frames. There is at least one.
  const Vector& times() const { return times_; }
  /// The number of complete frames.
  Index frames() const { return times_.size(); }

  /// The run's data, without its input files.
  Data data() const;

  /// The particles of one frame, in a run of two layers.
  Particles particles(Index frame) const;
  /// The data, the start and the flow of a run of two layers.
  Problem problem() const;

 private:
  RunFile(OutputFile output, const Communicator* ranks, bool takes_limits);

  Vector times_;
  const Communicator* ranks_;
};

}  // namespace rhoflow
