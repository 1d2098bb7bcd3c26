#pragma once

#include <memory>

#include "models/deep/network.hpp"
#include "rhoflow/config.hpp"
#include "rhoflow/data.hpp"

namespace rhoflow::deep {

/// At how many depths the state's kernel is recorded. Each has a matrix in every kernel frame.
inline constexpr Index most_feature_layers = 4;

/// z ← z + (1/LM) Σ_j a_j σ(w_j·z) in each of L blocks, from x padded with zeros. f is the last components of
/// the last z. Its weights are every block's w, then every block's a. Fills in `network.state_dim`.
std::unique_ptr<Network> make_resnet(Config& config, const Data& data);

}  // namespace rhoflow::deep
