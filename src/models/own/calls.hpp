#pragma once

#include <memory>
#include <string>

#include "rhoflow/data.hpp"
#include "rhoflow/extend.hpp"
#include "rhoflow/flow.hpp"

namespace rhoflow::own {

/// The pull of the rows, or of V and U, on some particles.
struct Pull {
  Vector gradient;  ///< ∇Φ of each particle in turn: the velocity without weight decay.
  double loss = 0;  ///< L; for a MeanField, J without the penalty.
  Vector function;  ///< f on the rows.
};

/// A caller's model, called in blocks of at most OwnModel::most_pairs(). Results do not depend on the number
/// of threads. The model's exceptions become ModelFailures.
class Calls {
 public:
  explicit Calls(std::shared_ptr<const OwnModel> model);

  const OwnModel& model() const { return *model_; }
  /// `the model "name"`
  const std::string& title() const { return title_; }
  /// Null for the other kind.
  const Neuron* neuron() const { return neuron_; }
  const MeanField* mean_field() const { return mean_field_; }

  // Of a Neuron.
  Vector function(MatrixView particles, const Vector& mass, const Matrix& inputs, Index outputs) const;
  Pull pull(MatrixView particles, const Vector& mass, const Sample& sample, Loss loss) const;
  /// Σ μ ∇φ(w, a)·∇φ(w, b); with several outputs, the mean over them.
  Matrix kernel(MatrixView particles, const Vector& mass, const Matrix& a, const Matrix& b,
                Index outputs) const;

  // Of a MeanField.
  Pull pull(MatrixView particles, const Vector& mass) const;

 private:
  /// What parallel_for is told that some pairs cost.
  double operations(double pairs) const;
  Pull pull_in_two_passes(MatrixView particles, const Vector& mass, const Sample& sample, Loss loss) const;

  std::shared_ptr<const OwnModel> model_;
  std::string title_;
  const Neuron* neuron_;
  const MeanField* mean_field_;
  Index pairs_;
};

}  // namespace rhoflow::own
