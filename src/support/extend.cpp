// What the interfaces of a caller's own model do by default.
#include "rhoflow/extend.hpp"

#include <algorithm>

namespace rhoflow {

// An array with a number for each pair then has 2 MB, and one with a particle for each at most 256 MB.
Index OwnModel::most_pairs() const {
  return std::clamp<Index>((Index{1} << 25) / size(), 1, Index{1} << 18);
}

void Neuron::backpropagate(MatrixView particles, VectorView mass, MatrixView inputs,
                           const Residuals& residuals, VectorSpan function, MatrixSpan gradient) const {
  outputs(particles, mass, inputs, function);
  const Vector weights = residuals(function);
  gradients(particles, inputs, {weights.data(), weights.size()}, gradient);
}

void Neuron::jacobian(MatrixView particles, MatrixView inputs, VectorView seed, MatrixSpan rows) const {
  for (Index i = 0; i < inputs.rows(); ++i) {
    gradients(particles, {inputs.row(i).data(), 1, inputs.cols()}, seed,
              {rows.row(i).data(), particles.rows(), particles.cols()});
  }
}

void MeanField::interaction_with_others(MatrixView at, VectorView mass, VectorSpan value,
                                        MatrixSpan gradient) const {
  const Index count = at.rows(), size = at.cols();
  Matrix part(1, size);
  for (Index j = 0; j < count; ++j) {
    for (const auto& [first, length] : {std::pair<Index, Index>(0, j), std::pair(j + 1, count - j - 1)}) {
      if (length == 0) continue;
      double sum = 0;
      part.setZero();
      interaction({at.row(j).data(), 1, size}, {at.row(first).data(), length, size},
                  {mass.data() + first, length}, {&sum, 1}, {part.data(), 1, size});
      value[j] += sum;
      gradient.row(j) += part;
    }
  }
}

}  // namespace rhoflow
