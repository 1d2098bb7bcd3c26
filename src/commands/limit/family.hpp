#pragma once

#include <memory>
#include <numbers>
#include <string>
#include <vector>

#include "commands/limit/method.hpp"
#include "model/model.hpp"

namespace rhoflow {

/// The runs that make up a replicate.
enum class Role {
  whole,
  brief,  ///< A whole of which only the parts that is_brief() names are recorded.
  first_half,
  second_half,
  time_check,   ///< The whole again, with much finer time stepping, from a few roundings away.
  probe_check,  ///< The whole, and the starts that it misses and that would come to matter.
};

/// One run of one replicate.
struct Draw {
  Index width = 0;
  double tolerance = 0;  ///< The level's; 0 for fixed steps.
  Index index = 0;
  Role role = Role::whole;

  // NOLINTNEXTLINE(modernize-use-nullptr): it mistakes the 0 that the compiler compares with.
  auto operator<=>(const Draw&) const = default;
};

/// A model at every width, from independent starts. Its limit runs these through the ordinary driver and
/// observers, and averages what they record.
class Family : public LimitMethod {
 public:
  /// What is known of how the error and the cost go with the width. It chooses the levels; their errors are
  /// always measured.
  struct Scaling {
    Index least_width = 0;
    /// In place of the defaults of `limit.first_width` and `limit.replicates`, if not 0.
    Index first_width = 0, replicates = 0;
    double first_tolerance = 0;
    /// How many times less tolerance a time check has.
    double check_tightness = checking_tightness;
    double rate_of_scatter = 0.5;  ///< The p of width^(−p).
    /// The scatter falls faster than any power, so no width can be forecast from a much smaller one.
    bool is_spectral = false;
    double cost_of_doubling = 2;  ///< How many times longer a run of twice the width takes.
    /// The most that a doubling is trusted to divide the bias by. It falls as 1/m in the end.
    double fall_of_bias = std::numbers::sqrt2;
    bool has_kinks = false;
    /// If it is not 0, the bias is a/m + O(1/m²) from this width on. It is then measured by comparing
    /// independent runs of several widths, and the family is never asked for halves.
    Index series_width = 0;
    /// Its members are solved as a run is: in single precision where that is safe, and with frames that are
    /// interpolated. Otherwise they are in double and land on the frames, as a stored measure needs.
    bool is_solved_as_run = false;
    /// A particle adds one to the rank of H, as a neuron does and an orbit does not.
    bool has_rank_of_width = true;
    /// The share of the largest entry of a kernel at which its series and quadratures are cut, whatever the
    /// level.
    double kernel_precision = 0;

    /// An extrapolated level has runs of a sixteenth of its width too.
    Index narrowest_run() const { return least_width / (series_width > 0 ? 16 : 1); }
  };

  /// What a run records is the sum of what its members do, each times its share.
  struct Member {
    std::unique_ptr<Model> model;
    double share = 1;
    /// Numbers among the curves that its weights do not give, by their paths.
    std::vector<std::pair<std::string, double>> records{};
  };

  virtual Scaling scaling(double accuracy) const = 0;
  /// Whether this many runs of a level fit in memory at once, on each rank.
  virtual bool fit(const LimitLevel& level, Index runs, const Communicator& ranks) const = 0;
  /// They depend on nothing but the keys and the draw. A probe check that finds nothing has none. It is
  /// called on several threads at once, and throws SolverFailure, or as Study::check_for_stop() does.
  virtual std::vector<Member> members(const Study& study, const Draw& draw) const = 0;
  /// Whether a dataset that the members record converges as the width grows.
  virtual bool has_limit(const std::string& /*dataset*/) const { return true; }

  /// Inputs as the members see them, whose data may have other coordinates than data() has. It may give
  /// several versions of all the inputs in turn, over which f is averaged.
  virtual Matrix inputs_of_members(const Matrix& inputs) const { return inputs; }

  /// Adds what the file needs to recognise the model.
  virtual void declare(Layout& /*layout*/) const {}

  /// If the model is a measure: the first `count` replicates as one, each with its share of the mass. Every
  /// block of its state holds theirs in turn. Otherwise null.
  virtual std::unique_ptr<Model> pool(const Study& /*study*/, const Draw& /*whole*/, Index /*count*/) const {
    return nullptr;
  }
  /// Adds what a reader needs, beyond the data, to make sense of that measure.
  virtual void declare_pool(Layout& /*layout*/, const Draw& /*whole*/) const {}
  /// What a reader of the numbers should know, given the pool's weights in each frame; or none.
  virtual std::vector<std::string> remarks(const Model* /*pool*/,
                                           const std::vector<Vector>& /*frames*/) const {
    return {};
  }

  std::unique_ptr<Refiner> refiner(Study& study) const final;
};

/// The error of Sobol points on a function with jumps falls as m^(−1/2 − 1/(2 coordinates)).
constexpr double rate_of_quadrature(Index coordinates) {
  return coordinates <= 1 ? 1.5 : 0.5 + 0.5 / static_cast<double>(coordinates);
}

/// Thermal noise goes by a particle's place in its network, and batches by the seed alone. As parts of one
/// wide network, the replicates share their batches and not their noise, and the halves have the whole's.
Index first_place(const Draw& draw);

/// The rows that a role has, of the `count` of the whole.
struct Rows {
  Index first, count;
};
Rows rows_of(Role role, Index count);

/// A draw's particles from a law of the caller's: its rows of the law's image of a randomised quadrature.
Matrix quadrature_of_law(const StartingLaw& law, Index width, Index size, Index seed, Role role);

/// For a time check: moves each weight by a few roundings.
void shake(VectorSpan weights);

}  // namespace rhoflow
