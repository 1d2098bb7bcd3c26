#pragma once

#include <filesystem>
#include <memory>
#include <string_view>

#include "commands/limit/refiner.hpp"

namespace rhoflow {

/// How one model's limit is reached: all that the search and its file know of the model. The keys that it was
/// made from must outlive it.
class LimitMethod {
 public:
  /// What its refiner stores beside the curves, and the key that makes that less.
  struct Extra {
    double numbers = 0;
    std::string_view key{};
  };

  virtual ~LimitMethod() = default;

  virtual const Data& data() const = 0;
  virtual Curves curves() const = 0;
  virtual Extra extra() const { return {}; }
  /// It may add to the study's curves. This and the study must outlive it.
  virtual std::unique_ptr<Refiner> refiner(Study& study) const = 0;
};

// These look the model up in run/registry.hpp. They fill in the keys whose
// defaults depend on the data, and throw InputError if the model has no limit.

/// Reads or generates the data.
std::unique_ptr<LimitMethod> make_limit_method(Config& config, const Notes& notes);
std::unique_ptr<LimitMethod> make_limit_method(Config& config, Data data);

/// limit() for a method that the caller has made from these keys.
LimitSummary limit(const Config& config, const LimitMethod& method, double accuracy,
                   const std::filesystem::path& output, Existing existing, const LimitMonitor& monitor);

}  // namespace rhoflow
