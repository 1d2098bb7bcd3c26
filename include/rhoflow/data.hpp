#pragma once

#include <cmath>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "rhoflow/arrays.hpp"
#include "rhoflow/particles.hpp"

namespace rhoflow {

/// Receives one-line remarks that do not stop a run.
using Notes = std::function<void(const std::string&)>;

/// Rows as the flow sees them: scaled, standardised and with the bias input.
struct Sample {
  Matrix inputs;
  Vector targets;  ///< With several outputs, those of each row in turn.
  Vector rows;     ///< Each row's place among its file's data rows, from 0.

  /// The number of rows.
  Index size() const { return inputs.rows(); }
  /// The number of targets in each row.
  Index outputs() const { return size() > 0 ? targets.size() / size() : 1; }
};

/// How the user's units become the flow's: x ↦ (x − shift)/scale, then a constant 1 if `bias`.
struct Encoding {
  std::vector<std::string> columns;           ///< The inputs, without the bias.
  std::string target;                         ///< The name of the first target.
  Vector shift, scale;                        ///< One of each for every column.
  double target_shift = 0, target_scale = 1;  ///< The first target's shift and scale.
  bool bias = false;                          ///< Whether a constant input of 1 is appended.
  /// The labels of any classes: those that became −1 and +1, or one for each output.
  std::vector<std::string> classes{};
  /// How the training file was written, which settles what a later file leaves in doubt.
  bool named = true;                   ///< Otherwise `columns` and `target` are positions in it.
  std::string delimiter{}, decimal{};  ///< As the keys spell them; empty if it showed none.
  /// A target after the first, in a problem with several outputs.
  struct Target {
    std::string name;
    double shift = 0, scale = 1;
  };
  std::vector<Target> further_targets{};

  /// The number of targets.
  Index outputs() const { return 1 + std::ssize(further_targets); }
  /// From the user's units to the flow's, with the bias input appended.
  Matrix encode_inputs(const Matrix& inputs) const;
  /// From the user's units to the flow's. With several outputs, each row's values lie in turn.
  Vector encode_targets(const Vector& targets) const;
  /// The reverse of encode_targets().
  Vector decode_targets(const Vector& targets) const;
};

/// Opaque: only the library makes one.
class FormulaTarget;

/// What a network is trained and measured on, whatever its model.
struct Data {
  /// The training rows. They are absent for the Gaussian population, whose target is the teacher or
  /// the formula, plus `noise`.
  std::optional<Sample> train;
  std::optional<Sample> test;  ///< The test rows, if there are any.
  /// The network that labels generated rows. It acts on inputs in the user's units, with any bias input.
  std::optional<Particles> teacher;
  /// For a Hermite teacher, a degree k for each neuron, which is then μ θ He_k(x·Θ) with |Θ| = 1.
  std::vector<Index> hermite_degrees;
  Activation teacher_activation{};
  /// The population's target, if `data.formula` gives it in place of a teacher.
  std::shared_ptr<const FormulaTarget> formula{};
  double noise = 0;  ///< The standard deviation of the label noise.
  Encoding encoding;
  Matrix points;  ///< Where the kernels are evaluated, in the flow's units.

  /// False for a MeanField, which has no data and no function f.
  bool has_inputs() const { return input_dim() > 0; }
  /// Whether expectations are exact ones over the inputs' law, and not means over rows.
  bool is_population() const { return !train && has_inputs(); }
  /// The dimension d of the inputs, with the bias input.
  Index input_dim() const {
    return train ? train->inputs.cols() : (teacher ? teacher->dim() : points.cols());
  }
};

/// The units in which a problem's thresholds are set.
struct Scales {
  double target = 1;  ///< Y = rms y
  double input = 1;   ///< rms |x|
  double pace = 1;    ///< The rate of the slowest trained layer.

  double rate() const { return target * input * pace; }        ///< ω
  double speed() const { return target * std::sqrt(rate()); }  ///< Y √ω
};

}  // namespace rhoflow
