#pragma once

#include <memory>

#include "data/scales.hpp"
#include "model/model.hpp"
#include "models/deep/network.hpp"
#include "rhoflow/data.hpp"
#include "rhoflow/flow.hpp"

namespace rhoflow::deep {

StateLayout layout_of(const Shape& shape, const Communicator& ranks);

inline constexpr const char* adam_scales_dataset = "/network/adam_scales";

/// A deep network's flow: its data, its architecture, where it starts, and its law of motion.
struct Setup {
  /// `data` must outlive it.
  Setup(const Data& data, std::unique_ptr<const Network> network, Vector start, const Flow& flow,
        const Communicator& ranks);

  const Shape& shape() const { return network->shape(); }
  const Sample& rows() const { return data.train.value(); }
  /// Σ a b / η over the trained arrays: the metric in which the flow is a gradient flow.
  double dot(const Vector& a, const Vector& b) const;
  double length(const Vector& change) const { return std::sqrt(dot(change, change)); }
  /// Each array times its pace. Weight decay takes κ times this from the velocity.
  Vector paced(Vector weights) const;
  /// J − L
  double penalty(const Vector& weights) const { return flow.weight_decay / 2 * dot(paced(weights), weights); }
  /// Multiplies each array by its η to this power, and a frozen one by 0.
  void scale_by_rates(Vector& weights, double power) const;

  /// Why the flow has no balance law; null if it has one.
  const char* obstacle_to_balance() const;
  /// For each hidden neuron, how far it is from its balance law at this time, and its size: the sum of its
  /// two sides, now or at the start if that is larger.
  struct Departure {
    Vector gap, size;
  };
  Departure departure_from_balance(const Vector& weights, double time) const;

  const Data& data;
  std::unique_ptr<const Network> network;
  Vector start;
  Flow flow;  ///< Its layers' rates are in the network's arrays too.
  const Communicator& ranks;
  StateLayout layout;
  Traits traits;
  /// In place of the run's seed for thermal noise, which the replicates of a limit must not share.
  std::optional<Index> noise_seed;
  double first_kernel = 0;  ///< The mean of K(x, x) at the start.
  Vector adam_scales;       ///< One for each array: the network's own, or those that a stored run began with.
};

}  // namespace rhoflow::deep
