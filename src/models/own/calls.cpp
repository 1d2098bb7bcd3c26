#include "models/own/calls.hpp"

#include <fmt/format.h>

#include <cmath>

#include "loss/loss.hpp"
#include "model/own_code.hpp"
#include "support/cancel.hpp"
#include "support/dense.hpp"
#include "support/limits.hpp"
#include "support/parallel.hpp"
#include "support/text.hpp"

namespace rhoflow::own {
namespace {

// With fewer rows in a block, copying the particles would take most of the time.
constexpr Index fewest_rows = 16, usual_rows = 256;

// Blocks of at most `most` items. They have only two sizes, since JAX compiles once for each size.
Blocks even_blocks(Index items, Index most) {
  const Index count = std::max<Index>(Blocks{items, std::max<Index>(most, 1)}.count(), 1);
  return {items, std::max<Index>((items + count - 1) / count, 1)};
}

template <class Array>
MatrixView rows_of(const Array& all, const Blocks& blocks, Index block) {
  return {all.data() + blocks.first(block) * all.cols(), blocks.length(block), all.cols()};
}

// The block's part of a vector that has `width` numbers for each item.
VectorView part_of(const Vector& all, const Blocks& blocks, Index block, Index width = 1) {
  return {all.data() + blocks.first(block) * width, blocks.length(block) * width};
}

VectorSpan span_of(Vector& all) {
  return {all.data(), all.size()};
}

MatrixSpan span_of(Matrix& all) {
  return {all.data(), all.rows(), all.cols()};
}

}  // namespace

Calls::Calls(std::shared_ptr<const OwnModel> model)
    : model_(std::move(model)),
      title_("the model " + quote(model_->name())),
      neuron_(dynamic_cast<const Neuron*>(model_.get())),
      mean_field_(dynamic_cast<const MeanField*>(model_.get())) {
  if ((neuron_ == nullptr) == (mean_field_ == nullptr))
    throw InputError(title_ + " must be either a Neuron or a MeanField");
  if (model_->size() < 1 || model_->size() > max_dimension)
    throw InputError(
        fmt::format("{} must have a size from 1 to {}, not {}", title_, max_dimension, model_->size()));
  pairs_ = std::max<Index>(model_->most_pairs(), 1);
}

double Calls::operations(double pairs) const {
  return model_->has_threads() ? 0 : product(pairs, 50 + model_->size());
}

Vector Calls::function(MatrixView particles, const Vector& mass, const Matrix& inputs, Index outputs) const {
  const Blocks rows = even_blocks(inputs.rows(),
                                  std::max(pairs_ / particles.rows(), std::min(fewest_rows, pairs_))),
               blocks = even_blocks(particles.rows(), pairs_ / rows.size);
  Vector function = Vector::Zero(inputs.rows() * outputs);
  parallel_for(rows.count(), operations(product(particles.rows(), inputs.rows())), [&](Index panel) {
    for (Index block = 0; block < blocks.count(); ++block) {
      check_cancelled();
      Vector part = Vector::Zero(rows.length(panel) * outputs);
      call_own(title_, [&] {
        neuron_->outputs(rows_of(particles, blocks, block), part_of(mass, blocks, block),
                         rows_of(inputs, rows, panel), span_of(part));
      });
      function.segment(rows.first(panel) * outputs, part.size()) += part;
    }
  });
  return function;
}

// Each panel of rows meets all the particles at once, so its backward pass can use what its forward one made.
Pull Calls::pull(MatrixView particles, const Vector& mass, const Sample& sample, Loss loss) const {
  constexpr Index most_groups = 8;
  const Index count = sample.size(), outputs = sample.outputs();
  if (pairs_ / particles.rows() < std::min(count, fewest_rows))
    return pull_in_two_passes(particles, mass, sample, loss);

  const Blocks rows = even_blocks(count, pairs_ / particles.rows());
  const Blocks groups =
      even_blocks(rows.count(), model_->has_threads() ? rows.count() : 1 + (rows.count() - 1) / most_groups);
  Pull pull{.gradient = {}, .function = Vector::Zero(count * outputs)};
  Vector losses(rows.count());
  const auto add_group = [&](Index first, Index length, VectorSpan sum) {
    Vector part;
    for (Index panel = first; panel < first + length; ++panel) {
      check_cancelled();
      const auto residuals = [&](const Vector& function) -> Vector {
        const Misfit misfit =
            misfit_of(loss, part_of(sample.targets, rows, panel, outputs), function, outputs);
        losses[panel] = misfit.total;
        return misfit.residual / count;
      };
      if (panel > first) part.setZero(sum.size());
      call_own(title_, [&] {
        neuron_->backpropagate(
            particles, {mass.data(), mass.size()}, rows_of(sample.inputs, rows, panel), residuals,
            {pull.function.data() + rows.first(panel) * outputs, rows.length(panel) * outputs},
            {panel > first ? part.data() : sum.data(), particles.rows(), particles.cols()});
      });
      if (panel > first) sum += part;
    }
  };
  pull.gradient =
      sum_over_blocks(groups, particles.size(), operations(product(particles.rows(), count)), add_group);
  pull.loss = losses.sum() / product(count);
  return pull;
}

Pull Calls::pull_in_two_passes(MatrixView particles, const Vector& mass, const Sample& sample,
                               Loss loss) const {
  const Index count = sample.size(), outputs = sample.outputs(), size = particles.cols();
  Pull pull{Vector::Zero(particles.size()), 0, function(particles, mass, sample.inputs, outputs)};
  const Misfit misfit = misfit_of(loss, sample.targets, pull.function, outputs);
  const Vector weights = misfit.residual / count;
  pull.loss = misfit.total / product(count);

  const Blocks rows = even_blocks(count, std::min(usual_rows, pairs_)),
               blocks = even_blocks(particles.rows(), pairs_ / rows.size);
  parallel_for(blocks.count(), operations(product(particles.rows(), count)), [&](Index block) {
    for (Index panel = 0; panel < rows.count(); ++panel) {
      check_cancelled();
      Matrix part = Matrix::Zero(blocks.length(block), size);
      call_own(title_, [&] {
        neuron_->gradients(rows_of(particles, blocks, block), rows_of(sample.inputs, rows, panel),
                           part_of(weights, rows, panel, outputs), span_of(part));
      });
      pull.gradient.segment(blocks.first(block) * size, part.size()) += VectorView(part.data(), part.size());
    }
  });
  return pull;
}

Matrix Calls::kernel(MatrixView particles, const Vector& mass, const Matrix& a, const Matrix& b,
                     Index outputs) const {
  // A pair here needs a whole gradient in memory, so the blocks are smaller than a velocity's.
  constexpr Index most_numbers = Index{1} << 21;
  const Index size = particles.cols(), pairs = std::clamp<Index>(most_numbers / size, 1, pairs_);
  const Blocks down = even_blocks(a.rows(), std::min(usual_rows, pairs)),
               across = even_blocks(b.rows(), std::min(usual_rows, pairs)),
               blocks = even_blocks(particles.rows(), pairs / std::max(down.size, across.size));
  Matrix kernel = Matrix::Zero(a.rows(), b.rows());
  for (Index task = 0; task < outputs * blocks.count(); ++task) {
    const Index block = task / outputs;
    const Vector seed = Vector::Unit(outputs, task % outputs);
    const Vector roots =
        (part_of(mass, blocks, block) / outputs).cwiseSqrt().transpose().replicate(size, 1).reshaped();
    const auto features = [&](MatrixView inputs) {
      check_cancelled();
      Matrix rows = Matrix::Zero(inputs.rows(), roots.size());
      call_own(title_, [&] {
        neuron_->jacobian(rows_of(particles, blocks, block), inputs, {seed.data(), outputs}, span_of(rows));
      });
      rows.array().rowwise() *= roots.transpose().array();
      return rows;
    };
    for (Index row = 0; row < down.count(); ++row) {
      const Matrix left = features(rows_of(a, down, row));
      for (Index column = 0; column < across.count(); ++column) {
        kernel.block(down.first(row), across.first(column), left.rows(), across.length(column)) +=
            &a == &b && row == column ? dense::row_products(left, left)
                                      : dense::row_products(left, features(rows_of(b, across, column)));
      }
    }
  }
  return kernel;
}

Pull Calls::pull(MatrixView particles, const Vector& mass) const {
  const Index size = particles.cols();
  const Blocks blocks = even_blocks(particles.rows(), static_cast<Index>(std::sqrt(pairs_)));
  Pull pull{.gradient = Vector::Zero(particles.size()), .function = {}};
  Vector potentials = Vector::Zero(particles.rows());
  parallel_for(blocks.count(), operations(product(particles.rows(), particles.rows())), [&](Index block) {
    const MatrixView at = rows_of(particles, blocks, block);
    const VectorSpan potential(potentials.data() + blocks.first(block), at.rows());
    MatrixSpan sum(pull.gradient.data() + blocks.first(block) * size, at.rows(), size);
    call_own(title_, [&] { mean_field_->potential(at, potential, sum); });
    for (Index other = 0; other < blocks.count(); ++other) {
      check_cancelled();
      Vector value = Vector::Zero(at.rows());
      Matrix gradient = Matrix::Zero(at.rows(), size);
      call_own(title_, [&] {
        if (other == block && !mean_field_->has_self_interaction())
          return mean_field_->interaction_with_others(at, part_of(mass, blocks, block), span_of(value),
                                                      span_of(gradient));
        mean_field_->interaction(at, rows_of(particles, blocks, other), part_of(mass, blocks, other),
                                 span_of(value), span_of(gradient));
      });
      // Each pair is in two particles' sums, and in J once.
      potentials.segment(blocks.first(block), at.rows()) += value / 2;
      sum += gradient;
    }
  });
  pull.loss = -mass.dot(potentials);
  return pull;
}

}  // namespace rhoflow::own
