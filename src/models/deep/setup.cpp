#include "models/deep/setup.hpp"

#include <algorithm>
#include <cmath>

#include "loss/loss.hpp"
#include "models/deep/kernels.hpp"
#include "support/random.hpp"

namespace rhoflow::deep {
namespace {

// From two megabytes a frame, the weights are stored only with the kernel matrices.
constexpr Index most_weights_in_every_frame = 250'000;
// Enough to know the mean of K(x, x) to a few tenths.
constexpr Index probed_rows = 16;

}  // namespace

StateLayout layout_of(const Shape& shape, const Communicator& ranks) {
  return {.blocks = shape.blocks, .ranks = &ranks, .is_thinned = shape.size() > most_weights_in_every_frame};
}

Setup::Setup(const Data& data, std::unique_ptr<const Network> network, Vector start, const Flow& flow,
             const Communicator& ranks)
    : data(data), network(std::move(network)), start(std::move(start)), flow(flow), ranks(ranks) {
  layout = layout_of(shape(), ranks);
  adam_scales.resize(std::ssize(shape().arrays));
  std::ranges::transform(shape().arrays, adam_scales.begin(), &WeightArray::adam_scale);

  const Index count = rows().size();
  const Matrix probes = rows().inputs(
      random_subset(count, std::min(count, probed_rows), 0, Purpose::row_subset), Eigen::indexing::all);
  first_kernel = sum_of(kernel_parts(shape(), *this->network->tape(), this->start, probes)).diagonal().mean();

  Scales& scales = traits.scales;
  scales = scales_of(rows());
  // f moves at the rate K, and a small start grows at about the rate of two layers.
  if (std::isfinite(first_kernel)) scales.pace = std::max(flow.pace(), first_kernel / scales.rate());
  traits.has_kinks = flow.activation.has_kink() || loss_function(flow.loss).has_kink;
  traits.velocity_cost = 1e5 + static_cast<double>(count) *
                                   static_cast<double>(3 * shape().size() + 30 * shape().numbers_per_row);
}

double Setup::dot(const Vector& a, const Vector& b) const {
  double sum = 0;
  for (const WeightArray& array : shape().arrays) {
    if (array.rate > 0)
      sum += a.segment(array.offset, array.size()).dot(b.segment(array.offset, array.size())) / array.rate;
  }
  return sum;
}

Vector Setup::paced(Vector weights) const {
  for (const WeightArray& array : shape().arrays) weights.segment(array.offset, array.size()) *= array.pace;
  return weights;
}

const char* Setup::obstacle_to_balance() const {
  if (!flow.activation.is_homogeneous()) return "the activation is not homogeneous";
  if (!flow.trains_both()) return "a layer is frozen";
  if (flow.temperature > 0) return "the run has a temperature";
  return flow.common_decay() ? nullptr : "weight decay acts at different rates";
}

void Setup::scale_by_rates(Vector& weights, double power) const {
  for (const WeightArray& array : shape().arrays)
    weights.segment(array.offset, array.size()) *= array.rate > 0 ? std::pow(array.rate, power) : 0;
}

Setup::Departure Setup::departure_from_balance(const Vector& weights, double time) const {
  const Balance now = balance_of(shape().hidden_layers, weights),
                first = balance_of(shape().hidden_layers, start);
  const double fade = std::exp(-2 * flow.common_decay().value() * time);
  return {(now.incoming - now.outgoing - fade * (first.incoming - first.outgoing)).cwiseAbs(),
          (now.incoming + now.outgoing).cwiseMax(first.incoming + first.outgoing).cwiseMax(1e-280)};
}

}  // namespace rhoflow::deep
