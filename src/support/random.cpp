#include "support/random.hpp"

#include <Random123/philox.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace rhoflow {

Random::Random(Index seed, Purpose purpose, Index item, Index round)
    : key_{static_cast<std::uint64_t>(seed), static_cast<std::uint64_t>(purpose)},
      item_(static_cast<std::uint64_t>(item)),
      round_(static_cast<std::uint64_t>(round)) {}

std::uint64_t Random::bits() {
  if (drawn_ % batch_.size() == 0) {
    const auto words = r123::Philox4x64()({{item_, drawn_, round_, 0}}, {{key_[0], key_[1]}});
    std::copy(words.begin(), words.end(), batch_.begin());
  }
  return batch_[drawn_++ % batch_.size()];
}

double Random::uniform() {
  return (static_cast<double>(bits() >> 12) + 0.5) * 0x1p-52;
}

// Box and Muller's formula: std::normal_distribution differs between standard libraries.
double Random::normal() {
  const double radius = std::sqrt(-2 * std::log(uniform()));
  return radius * std::cos(2 * std::numbers::pi * uniform());
}

Vector Random::normal_vector(Index dim) {
  Vector vector(dim);
  for (double& component : vector) component = normal();
  return vector;
}

Vector Random::unit_vector(Index dim) {
  return normal_vector(dim).normalized();
}

std::vector<Index> random_order(Index total, Index count, Random random) {
  std::vector<Index> order(total);
  std::iota(order.begin(), order.end(), 0);

  for (Index k = 0; k < count; ++k) {
    std::swap(order[k], order[k + static_cast<Index>(random.bits() % static_cast<std::uint64_t>(total - k))]);
  }
  order.resize(count);
  return order;
}

std::vector<Index> random_subset(Index total, Index count, Index seed, Purpose purpose) {
  std::vector<Index> order = random_order(total, count, Random(seed, purpose));
  std::ranges::sort(order);
  return order;
}

}  // namespace rhoflow
