#pragma once

#include <map>
#include <mutex>
#include <optional>

#include "model/model.hpp"
#include "rhoflow/run_file.hpp"
#include "store/memory_output.hpp"

// Lazy observation for runs in memory. While it runs, only the datasets that the driver needs are recorded.
// The others are functions of the stored weights, and are computed when first read.
namespace rhoflow {

/// Declares all that the model records, and records only the weights, the diagnostics, the checksum and the
/// caller's observables.
std::unique_ptr<Observation> observe_essentials(const Model& model, const Config& config);

/// The datasets of a stopped run in memory, with the values that its file would have had. Thread-safe.
class DeferredRun : public Datasets {
 public:
  DeferredRun(std::shared_ptr<MemoryOutput> recorded, std::optional<Archive::Entries> checkpoint,
              std::shared_ptr<const OwnModel> own_model)
      : recorded_(std::move(recorded)),
        checkpoint_(std::move(checkpoint)),
        own_model_(std::move(own_model)) {}

  const std::shared_ptr<MemoryOutput>& recorded() const { return recorded_; }
  /// Present only if the run stopped before its end.
  const std::optional<Archive::Entries>& checkpoint() const { return checkpoint_; }

  bool has(const std::string& path) override { return recorded_->has(path) || recorded_->is_blank(path); }
  std::vector<std::string> members(const std::string& group) override { return recorded_->members(group); }
  std::vector<Index> shape(const std::string& dataset) override { return recorded_->shape(dataset); }
  void read(const std::string& dataset, const Box& box, double* values) override;
  std::vector<std::string> texts(const std::string& dataset) override { return recorded_->texts(dataset); }
  void save(const std::filesystem::path& path) override;
  const Layout* layout() const override { return recorded_->layout(); }

 private:
  RunFile as_file() const;
  void measure(const std::string& dataset);

  std::shared_ptr<MemoryOutput> recorded_;
  std::optional<Archive::Entries> checkpoint_;
  std::shared_ptr<const OwnModel> own_model_;
  std::mutex mutex_;
  std::map<std::string, Vector> measured_;
};

}  // namespace rhoflow
