// The limit of infinite depth and width. A level's width N counts the particles of all the blocks, since each
// samples the flow at its own depth τ: the scatter falls with N, however N is divided among L blocks. So L
// grows with N, and the halves show the bias of the depth together with that of the width. A replicate's
// members divide the same particles among L, L/2, ... blocks, for Richardson extrapolation in 1/L.
#include "models/resnet/limit.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "models/deep/limit/family.hpp"
#include "models/resnet/resnet.hpp"
#include "rhoflow/flow.hpp"
#include "support/parallel.hpp"

namespace rhoflow::deep {
namespace {

// In the deepest member. With √N of them the error 1/L² falls as 1/N, as fast as any scatter. Fewer than 16
// make the matrix products inefficient, but the shallowest member of a half needs a block for each of the
// depths at which features are recorded.
Index particles_in_block(Index width, Index members) {
  const auto root = static_cast<Index>(std::bit_floor(static_cast<std::size_t>(std::sqrt(width))));
  return std::min(std::max<Index>(root, 16), width / (most_feature_layers << members));
}

// Two members cancel 1/L. Four cancel 1/L² and 1/L³ as well, which a fine accuracy needs, but they cost twice
// as much and amplify the noise of kinks.
std::vector<double> shares_of(const Draw& draw, bool has_kinks) {
  constexpr double finest_for_two = 1e-5;
  if (has_kinks || draw.tolerance == 0 || draw.tolerance >= finest_for_two) return {2, -1};
  return {64.0 / 21, -56.0 / 21, 14.0 / 21, -1.0 / 21};
}

class ResNetFamily : public NetworkFamily {
 public:
  ResNetFamily(const Config& config, Data data)
      : NetworkFamily(config, std::move(data)), state_(config.network.state_dim.value()) {}

 private:
  // Twins with opposite a share each node, so that z starts as it does in the limit: constant in τ.
  std::vector<Start> starts(const Draw& draw, Index seed) const override {
    const Activation activation = make_flow(config_).activation;
    const std::vector<double> shares = shares_of(draw, activation.has_kink());
    const Index in_block = particles_in_block(draw.width, std::ssize(shares));
    Matrix nodes = nodes_by_depth(draw, seed);
    if (activation.is_linear()) match_moments(nodes, in_block / 2);
    nodes *= config_.particles.scale / std::sqrt(state_);
    Matrix inner(nodes.rows(), 2 * state_), outer(nodes.rows(), 2 * state_);
    inner << nodes.leftCols(state_), nodes.leftCols(state_);
    outer << nodes.rightCols(state_), -nodes.rightCols(state_);
    Vector weights(2 * inner.size());
    weights << VectorView(inner.data(), inner.size()), VectorView(outer.data(), outer.size());

    Config keys = config_;
    std::vector<Start> members;
    for (const double share : shares) {
      keys.particles.count = in_block << members.size();
      keys.network.blocks = 2 * nodes.rows() / keys.particles.count;
      members.push_back({make_resnet(keys, data_), weights, share});
    }
    return members;
  }

  // Consecutive Sobol points are a quadrature, so each stretch of depth has one. Each half of the points is
  // spread over all the depths, and the whole interleaves the two.
  Matrix nodes_by_depth(const Draw& draw, Index seed) const {
    const Index count = draw.width / 2, dim = 2 * state_;
    const Matrix all = gaussian_nodes(count, dim, seed);
    const auto [first, own] = rows_of(draw.role, count);
    Matrix nodes = all.middleRows(first, own);
    for (Index k = 0; own == count && k < count; ++k) nodes.row(k) = all.row(k % 2 * (count / 2) + k / 2);
    return nodes;
  }

  // A linear σ sees only each block's second moments, so this makes its start exact. For any other σ it would
  // spoil the cancellation of errors between the blocks, which gains far more.
  static void match_moments(Matrix& nodes, Index in_block) {
    if (in_block < 2 * nodes.cols()) return;
    for (Index first = 0; first < nodes.rows(); first += in_block)
      nodes.middleRows(first, in_block) = whitened(nodes.middleRows(first, in_block));
  }

  double weights(const LimitLevel& level) const override { return product(level.width, 2 * state_); }
  Index least_width() const override { return 256; }
  double rate_of_scatter() const override { return rate_of_quadrature(2 * state_ + 1); }
  double cost_of_doubling() const override { return 2; }

  Index state_;
};

}  // namespace

std::unique_ptr<LimitMethod> resnet_limit_method(Config& config, Data data) {
  make_resnet(config, data);  // Fills in network.state_dim, or refuses it.
  return std::make_unique<ResNetFamily>(config, std::move(data));
}

}  // namespace rhoflow::deep
