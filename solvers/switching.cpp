#include "solvers/switching.hpp"

#include "solvers/rkc.hpp"
#include "solvers/runge_kutta.hpp"

namespace rhoflow {
namespace {

// dopri5 is stable up to hρ = 3.3, and its steps hover about that once stability limits them.
constexpr double dopri5_reach = 3.3, nearly_unstable = 2.5, dopri5_stages = 6;
constexpr Index first_patience = 10;

class Switching : public Solver {
 public:
  Switching(const Problem& problem, SolverSettings settings, const Particles& particles, const Tally& from)
      : problem_(problem), settings_(std::move(settings)) {
    use(false, particles, from);
  }

  bool attempt(double limit) override {
    if (votes_ >= patience_) change_method();
    const Tally before = tally();
    if (!solver_->attempt(limit)) return false;
    // A step that a frame cut short says little about either method.
    if (tally().time == limit) return true;
    votes_ = favours_the_other(before) ? votes_ + 1 : std::max<Index>(votes_ - 1, 0);
    return true;
  }

  const Particles& particles() override { return solver_->particles(); }
  const Tally& tally() const override { return solver_->tally(); }
  std::string_view present_method() const override { return is_stabilised_ ? "rkc" : "dopri5"; }

  void exchange(Archive& archive) override {
    bool is_stabilised = is_stabilised_;
    archive("is_stabilised", is_stabilised);
    archive("votes", votes_);
    archive("patience", patience_);
    if (is_stabilised != is_stabilised_) use(is_stabilised, particles(), tally());
    solver_->exchange(archive);
  }

 private:
  void use(bool is_stabilised, const Particles& particles, const Tally& from) {
    solver_ = (is_stabilised ? make_rkc : make_dopri5)(problem_, settings_, particles, from);
    is_stabilised_ = is_stabilised;
  }

  bool favours_the_other(const Tally& before) const {
    const double reach = tally().step * solver_->stiffness();
    if (!is_stabilised_) return reach > nearly_unstable;
    // At a tight tolerance a second-order method can cost more than dopri5 does at the edge of stability.
    return static_cast<double>(tally().evaluations - before.evaluations) >
           dopri5_stages * reach / dopri5_reach;
  }

  void change_method() {
    use(!is_stabilised_, particles(), tally());
    votes_ = 0;
    // Each return to dopri5 doubles the wait, so that the two cannot take turns for long.
    if (!is_stabilised_) patience_ *= 2;
  }

  const Problem& problem_;
  SolverSettings settings_;
  std::unique_ptr<AdaptiveSolver> solver_;
  bool is_stabilised_ = false;
  Index votes_ = 0;  ///< Recent steps that favoured the other method, less those that did not.
  Index patience_ = first_patience;
};

}  // namespace

std::unique_ptr<Solver> make_switching(const Problem& problem, const SolverSettings& settings,
                                       const Particles& particles, const Tally& from) {
  return std::make_unique<Switching>(problem, settings, particles, from);
}

}  // namespace rhoflow
