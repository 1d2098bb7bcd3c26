// The limit of infinite depth and width. Every block starts with the same particles, so that their paths are
// smooth in τ, and Richardson's method in 1/L removes the depth.
#include "models/resnet/limit.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "models/deep/limit/family.hpp"
#include "models/resnet/resnet.hpp"
#include "support/parallel.hpp"

namespace rhoflow::deep {
namespace {

// Of the depths L, 2L, 4L and 8L. They cancel 1/L, 1/L² and 1/L³.
constexpr std::array shares{-1.0 / 21, 14.0 / 21, -56.0 / 21, 64.0 / 21};

// L is a step too, so it follows the tolerance, and the time check measures what it leaves. Fixed steps have
// no tolerance, so there it follows the width.
Index least_depth(const Draw& draw) {
  const double depth =
      draw.tolerance > 0 ? 0.35 * std::pow(draw.tolerance, -0.25) : std::sqrt(draw.width) / 4;
  return std::llround(std::max(std::ceil(depth), 2.0)) * (draw.role == Role::time_check ? 2 : 1);
}

class ResNetFamily : public NetworkFamily {
 public:
  ResNetFamily(const Config& config, Data data)
      : NetworkFamily(config, std::move(data)), state_(config.network.state_dim.value()) {}

 private:
  // Twins with opposite a share each node, so that z starts as it does in the limit: constant in τ.
  std::vector<Start> starts(const Draw& draw, Index seed) const override {
    const Matrix nodes = config_.particles.scale / std::sqrt(state_) *
                         gaussian_nodes(draw.width / 2, 2 * state_, seed, draw.role);
    Matrix inner(2 * nodes.rows(), state_), outer(2 * nodes.rows(), state_);
    inner << nodes.leftCols(state_), nodes.leftCols(state_);
    outer << nodes.rightCols(state_), -nodes.rightCols(state_);

    Config keys = config_;
    keys.particles.count = inner.rows();
    keys.network.blocks = least_depth(draw);
    std::vector<Start> members;
    for (const double share : shares) {
      Start& member = members.emplace_back(Start{make_resnet(keys, data_), {}, share});
      member.weights.resize(member.network->shape().size());
      for (const WeightArray& array : member.network->shape().arrays)
        array.in(member.weights.data()) = array.part == 0 ? inner : outer;
      keys.network.blocks *= 2;
    }
    return members;
  }

  double weights(const LimitLevel& level) const override {
    return product(least_depth({level.width, level.tolerance, 0, Role::time_check}) << (shares.size() - 1),
                   level.width, 2 * state_);
  }
  double rate_of_scatter() const override { return rate_of_net(2 * state_); }
  double cost_of_doubling() const override { return 2; }

  Index state_;
};

}  // namespace

std::unique_ptr<Approach> approach_resnet(Config& config, Data data) {
  make_resnet(config, data);  // Fills in network.state_dim, or refuses it.
  return std::make_unique<ResNetFamily>(config, std::move(data));
}

}  // namespace rhoflow::deep
