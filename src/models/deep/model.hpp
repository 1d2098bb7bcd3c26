#pragma once

#include "model/model.hpp"
#include "models/deep/network.hpp"

namespace rhoflow::deep {

/// Builds a network for some data, and fills in the keys whose defaults depend on it.
using Architecture = std::unique_ptr<Network> (*)(Config&, const Data&);

std::unique_ptr<Model> make_model(Architecture architecture, Config& config, Data data,
                                  const Communicator& ranks);
/// A network that starts from these weights, on one rank.
std::unique_ptr<Model> as_model(const Config& config, Data data, std::unique_ptr<const Network> network,
                                Vector start, Index noise_seed);
std::unique_ptr<Model> load_model(Architecture architecture, const RunFile& file, const Communicator& ranks);

}  // namespace rhoflow::deep
