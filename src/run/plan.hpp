#pragma once

#include <memory>
#include <vector>

#include "model/model.hpp"

namespace rhoflow {

inline constexpr const char* error_dataset = "/diagnostics/error";
inline constexpr const char* reliable_dataset = "/solver/reliable_until";
inline constexpr const char* tolerance_dataset = "/solver/tolerance";

/// What a run will store, and when. The layout refers to arrays of the model, of the config and of the
/// observation, so a plan owns the last two.
struct Plan {
  Config config;
  std::shared_ptr<Observation> observation;
  Layout layout;
  std::vector<double> times;

  /// Sizes the layout for this many frames, and as many of them with kernel matrices as the run asks for.
  void size_for(Index frames);
};

/// Reduces the number of frames to fit `output.max_gigabytes` if the user did not set it. Throws InputError
/// if the run still does not fit.
Plan plan_run(Config config, const Model& model, const std::shared_ptr<Observation>& observation,
              const Notes& notes);

/// A run that keeps the frames at `kept`, and goes on as `config` says from the time `now`.
Plan plan_resumption(const Config& config, const Model& model,
                     const std::shared_ptr<Observation>& observation, const std::vector<double>& kept,
                     double now);

}  // namespace rhoflow
