#include "models/deep/backprop.hpp"

#include <algorithm>

#include "support/slice.hpp"

namespace rhoflow::deep {
namespace {

struct Panels {
  EvenCut rows;    ///< Into panels.
  EvenCut groups;  ///< Of panels.
};

// Each group of panels has a thread, and a gradient of its own.
Panels cut_for_groups(const Shape& shape, Index rows) {
  constexpr Index fewest_groups = 8, most_groups = 64, most_numbers_in_sums = 1 << 20;
  constexpr Index in_own_cache = 1 << 15, in_shared_cache = 1 << 20;
  const Index per_row = shape.numbers_per_row;
  // A panel's rows must pay for its passes over the weights, and for each call.
  const Index wanted = std::max({in_own_cache / per_row, 3 * shape.size() / per_row,
                                 std::clamp<Index>(in_shared_cache / per_row, 16, 64)});
  Index count = std::max<Index>(Blocks{rows, std::min<Index>(wanted, 248)}.count(), 1);
  // An even number of like panels keeps two threads equally busy.
  if (rows >= 64) count += count % 2;
  const Index groups = std::clamp(most_numbers_in_sums / shape.size() / 2 * 2, fewest_groups, most_groups);
  return {{rows, count, simd::widest}, {count, std::min(count, groups)}};
}

// There is always a panel, if only of no rows.
Panels cut_into_panels(const Engine& engine, const Shape& shape, Index rows) {
  constexpr Index few_weights = 1 << 17, small_array = 1 << 14, most_numbers = 1 << 24;
  const auto is_small = [](const WeightArray& array) { return array.size() <= small_array; };
  if (engine.is_host() && (shape.size() <= few_weights || std::ranges::all_of(shape.arrays, is_small)))
    return cut_for_groups(shape, rows);
  // Several gradients would cost too much to add up, so the panels go in turn and the threads share each
  // product.
  const Index most_rows = engine.is_host() ? std::clamp<Index>(most_numbers / shape.numbers_per_row, 64, 1000)
                                           : rows_of_device_panel(shape);
  const Index count = std::max<Index>(Blocks{rows, most_rows}.count(), 1);
  return {{rows, count, simd::widest}, {count, 1}};
}

// By a central difference, which is exact for the squared loss and good to 1e-10 for the others.
Vector residual_change(Loss loss, const Eigen::Ref<const Vector>& targets, const Vector& function,
                       const Vector& change, Index outputs) {
  const double largest = change.cwiseAbs().maxCoeff();
  if (loss_function(loss).is_quadratic || largest == 0) return -change;
  const double step = 1e-5 / largest;
  const auto residual = [&](double shift) {
    return misfit_of(loss, targets, function + shift * change, outputs).residual;
  };
  return (residual(step) - residual(-step)) / (2 * step);
}

std::shared_ptr<const double> place_rows(const Engine& engine, const Matrix& inputs, const Slice& rows) {
  return engine.place(inputs.data() + rows.first * inputs.cols(), rows.count * inputs.cols());
}

}  // namespace

Index rows_of_device_panel(const Shape& shape) {
  constexpr Index numbers = 1 << 27;
  return std::max<Index>(numbers / shape.numbers_per_row, 256);
}

// This rank's rows, in the engine.
struct Backprop::Pass {
  const Weights& weights;
  Slice own;
  Index dim;
  Panels panels;
  std::shared_ptr<const double> numbers;

  Inputs inputs(Index panel) const {
    return {numbers.get() + panels.rows.first(panel) * dim, panels.rows.length(panel), dim};
  }
};

Backprop::Backprop(const Network& network, Loss loss, const Communicator& ranks)
    : network_(network), shape_(network.shape()), loss_(loss), ranks_(ranks) {}

Index Backprop::extra_gradients(const Shape& shape) {
  return cut_into_panels(Engine::host(), shape, 1 << 20).groups.count - 1;
}

void Backprop::keep(const Engine& engine, const Matrix& inputs) {
  kept_ = place_rows(engine, inputs, own_slice(ranks_, inputs.rows()));
  kept_inputs_ = &inputs;
}

Backprop::Pass Backprop::begin_pass(const Weights& weights, const Matrix& inputs) {
  while (std::ssize(desks_) < thread_count()) desks_.push_back({network_.tape()});
  const Slice own = own_slice(ranks_, inputs.rows());
  return {weights, own, inputs.cols(), cut_into_panels(weights.engine, shape_, own.count),
          &inputs == kept_inputs_ ? kept_ : place_rows(weights.engine, inputs, own)};
}

Vector Backprop::function(const Weights& weights, const Matrix& inputs) {
  const Pass pass = begin_pass(weights, inputs);
  const EvenCut& groups = pass.panels.groups;
  Vector values(pass.own.count * shape_.outputs);
  parallel_for(groups.count, product(pass.own.count, shape_.size()), [&](Index group) {
    for (Index panel = groups.first(group); panel < groups.first(group + 1); ++panel) {
      const Jet& f = own_desk().tape->forward(weights, pass.inputs(panel));
      values.segment(pass.panels.rows.first(panel) * shape_.outputs, f.value.size()) =
          (f.moves() ? f.tangent : f.value).fetch_columns();
    }
  });
  return ranks_.join(values);
}

Misfit Backprop::misfit(const Weights& weights, const Sample& sample) {
  Misfit misfit = misfit_of(loss_, sample.targets, function(weights, sample.inputs), shape_.outputs);
  misfit.total /= static_cast<double>(sample.size());
  return misfit;
}

// The loss is the host's work on any engine: it takes only a few numbers from each row.
double Backprop::add_panel(const Pass& pass, const Sample& sample, Index panel, const Sum& sum,
                           Vector* function) {
  auto& [tape, seed] = own_desk();
  const Weights& weights = pass.weights;
  const Index outputs = shape_.outputs, first = pass.panels.rows.first(panel);
  const Jet& f = tape->forward(weights, pass.inputs(panel));
  const Index count = f.value.columns();
  const Vector values = f.value.fetch_columns();
  if (function != nullptr) function->segment(first * outputs, values.size()) = values;
  const auto targets = sample.targets.segment((pass.own.first + first) * outputs, values.size());
  const Misfit misfit = count > 0 ? misfit_of(loss_, targets, values, outputs) : Misfit();
  seed.value.load_transposed(weights.engine, misfit.residual.data(), count, outputs);
  seed.tangent.clear();
  if (f.moves()) {
    const Vector change = residual_change(loss_, targets, values, f.tangent.fetch_columns(), outputs);
    seed.tangent.load_transposed(weights.engine, change.data(), count, outputs);
  }

  const auto add = [&](const WeightArray& array, const Jet& left, const Jet& right) {
    const double factor = array.rate * array.multiplier / static_cast<double>(sample.size());
    Sum part{sum.out + array.offset, sum.start == nullptr ? nullptr : sum.start + array.offset,
             sum.start == sum.out ? sum.kept : sum.kept * array.pace};
    part.add_outer_products(left.moves() ? left.tangent : left.value, right.value, factor);
    if (right.moves()) part.add_outer_products(left.value, right.tangent, factor);
  };
  tape->backward(weights, seed, std::cref(add));
  return misfit.total;
}

double Backprop::velocity(const Weights& weights, const Sample& sample, double decay, double* out,
                          Vector* function) {
  const Pass pass = begin_pass(weights, sample.inputs);
  const Engine& engine = weights.engine;
  const EvenCut& groups = pass.panels.groups;
  const Index size = shape_.size();
  const double* decaying = weights.tangent != nullptr ? weights.tangent : weights.values;
  if (decay == 0 || !ranks_.is_lead()) decaying = nullptr;
  if (function != nullptr) function->resize(pass.own.count * shape_.outputs);
  if (groups.count > 1) sums_.resize(engine, groups.count - 1, simd::padded(size));
  Vector losses(groups.items);
  const auto add_group = [&](Index group) {
    Sum sum = group == 0 ? Sum{out, decaying, -decay} : Sum{sums_.row(group - 1)};
    for (Index panel = groups.first(group); panel < groups.first(group + 1); ++panel) {
      losses[panel] = add_panel(pass, sample, panel, sum, function);
      sum = {sum.out, sum.out};
    }
  };
  parallel_for(groups.count, product(pass.own.count, size + 10 * shape_.numbers_per_row, 3),
               std::cref(add_group));
  if (groups.count > 1) {
    for_each_block({size, 2048}, product(sums_.size(), 8), [&](Index first, Index count) {
      for (Index k = 0; k < sums_.rows(); ++k)
        VectorSpan(out + first, count) += VectorView(sums_.row(k) + first, count);
    });
  }
  if (ranks_.size() > 1) {
    Vector whole(size);
    engine.download(out, size, whole.data());
    ranks_.add_up(whole);
    engine.upload(whole.data(), size, out);
    if (function != nullptr) *function = ranks_.join(*function);
  }
  return ranks_.sum(losses.sum()) / static_cast<double>(sample.size());
}

double Backprop::velocity(const Weights& weights, const Sample& sample, double decay, Vector& out,
                          Vector* function) {
  out.resize(shape_.size());
  if (weights.engine.is_host()) return velocity(weights, sample, decay, out.data(), function);
  const Panel placed(weights.engine, 1, out.size());
  const double loss = velocity(weights, sample, decay, placed.data(), function);
  weights.engine.download(placed.data(), out.size(), out.data());
  return loss;
}

}  // namespace rhoflow::deep
