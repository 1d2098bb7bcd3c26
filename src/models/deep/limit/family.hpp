#pragma once

#include <memory>
#include <vector>

#include "commands/limit/family.hpp"
#include "models/deep/network.hpp"

namespace rhoflow::deep {

/// The deep networks of every width that approach one limit. The keys that depend on the data must be filled
/// in, and must outlive it.
class NetworkFamily : public Family {
 public:
  /// Throws InputError if the activation leaves no limit.
  NetworkFamily(const Config& config, Data data);

  const Data& data() const final { return data_; }
  Curves curves() const final;
  Scaling scaling(double accuracy) const final;
  bool fit(const LimitLevel& level, Index runs, const Communicator& ranks) const final;
  std::vector<Member> members(const Study& study, const Draw& draw) const final;
  bool has_limit(const std::string& dataset) const final;

 protected:
  /// A member before it is a Model.
  struct Start {
    std::unique_ptr<Network> network;
    Vector weights;
    double share = 1;
  };

  /// `seed` is the replicate's.
  virtual std::vector<Start> starts(const Draw& draw, Index seed) const = 0;
  /// The most weights that a member of this level has.
  virtual double weights(const LimitLevel& level) const = 0;
  /// As in Scaling.
  virtual Index least_width() const = 0;
  virtual double rate_of_scatter() const = 0;
  virtual double cost_of_doubling() const = 0;
  virtual Index series_width() const { return 0; }
  /// The data in the coordinates of inputs_of_members().
  virtual const Data& data_of_members() const { return data_; }

  const Config& config_;
  const Data data_;
};

/// What the limit of any deep model measures.
Curves curves_of_limit(const Config& config, const Data& data,
                       Index fresh_points = Curves::Contents().fresh_points);

/// The nearest nodes whose mean is 0 and whose covariance is I. Sobol points alone leave the second moments
/// to their few most distant nodes.
Matrix whitened(Matrix nodes);

/// A randomised quadrature of N(0, I), with a row for each node.
Matrix gaussian_nodes(Index count, Index dim, Index seed);

}  // namespace rhoflow::deep
