#include "solvers/switching.hpp"

#include "solvers/chebyshev.hpp"
#include "solvers/forwarding.hpp"
#include "solvers/rkc.hpp"
#include "solvers/runge_kutta.hpp"

namespace rhoflow {
namespace {

struct Pair {
  std::string_view name;
  decltype(&make_dopri5) make;
  double stages;
  double reach;  // The stability limit of hρ.
  // Above this hρ, stability counts as limiting the step. It is lower for bosh3, whose step swings widely at
  // kinks.
  double nearly_unstable;
  Index first_votes_needed;  // The votes needed to switch. Fewer react sooner, but also to a passing spike in
                             // ρ.
};
constexpr Pair smooth_pair{"dopri5", make_dopri5, 6, 3.3, 2.5, 10},
    kink_pair{"bosh3", make_bosh3, 3, 2.5, 1.2, 4};

// From the least stable to the most.
enum class Scheme { pair, rkc, implicit };

class Switching : public Forwarding<Stepper> {
 public:
  Switching(AnySystem& system, const StepSettings& settings, const Vector& state, const Statistics& from,
            ImplicitMethod implicit)
      : system_(system),
        settings_(settings),
        pair_(system.has_kinks() ? kink_pair : smooth_pair),
        implicit_(std::move(implicit)),
        // Steps go as tolerance^(1/4) in the implicit method, and as tolerance^(1/3) in rkc.
        implicit_step_ratio_(1.5 * std::pow(settings_.tolerance, 1.0 / 4 - 1.0 / 3)) {
    use(Scheme::pair, state, from);
  }

  bool attempt(double limit) override {
    if (votes_ >= votes_needed_) change_method();
    const Statistics before = statistics();
    if (!inner_->attempt(limit)) {
      // At its stability limit a pair alternates steps that are too long, and are rejected, with short ones.
      // The accepted steps alone can then seem far from stiff.
      if (scheme_ == Scheme::pair && explicit_->attempted_step() * explicit_->stiffness() > pair_.reach)
        vote(Scheme::rkc);
      return false;
    }
    if (explicit_ != nullptr) radius_ = explicit_->stiffness();
    // A step that was shortened to end on a frame says nothing about stiffness, and is ignored unless it
    // still cost more than an implicit step.
    const double work = statistics().work - before.work;
    const bool was_cut = statistics().time == limit;
    if (was_cut && (explicit_ == nullptr || work < implicit_.step_work)) return true;
    vote(was_cut ? Scheme::implicit : cheapest_for(statistics().step, work));
    return true;
  }

  bool has_dense_output() const override {
    return (votes_ >= votes_needed_ ? proposed_ : scheme_) != Scheme::implicit;
  }

  std::string_view present_method() const override {
    return scheme_ == Scheme::pair ? pair_.name : (scheme_ == Scheme::rkc ? "rkc" : "implicit");
  }

  void serialise(Archive& archive) override {
    Scheme scheme = scheme_;
    archive("rung", scheme);
    archive("favourite", proposed_);
    archive("votes", votes_);
    archive("patience", votes_needed_);
    archive("radius", radius_);
    if (scheme != scheme_) use(scheme, state(), statistics());
    inner_->serialise(archive);
  }

 private:
  void use(Scheme scheme, const Vector& state, const Statistics& from) {
    if (scheme == Scheme::implicit) {
      inner_ = implicit_.make(state, from);
      explicit_ = nullptr;
    } else {
      auto made = (scheme == Scheme::rkc ? make_rkc : pair_.make)(system_, settings_, state, from);
      explicit_ = made.get();
      inner_ = std::move(made);
    }
    scheme_ = scheme;
  }

  // The method that would cost least per unit time, given the present method's last step and its work.
  Scheme cheapest_for(double step, double work) const {
    const double reach = step * radius_;
    if (scheme_ == Scheme::pair) return reach > pair_.nearly_unstable ? Scheme::rkc : Scheme::pair;
    if (scheme_ == Scheme::implicit) {
      const double of_rkc =
          implicit_step_ratio_ * static_cast<double>(ChebyshevStep::stages_for(reach / implicit_step_ratio_));
      return work > 2 * of_rkc ? Scheme::rkc : Scheme::implicit;
    }
    // At a tight tolerance a second-order method can cost more than the pair does at the edge of stability.
    const double of_pair = pair_.stages * reach / pair_.reach;
    if (implicit_.step_work / implicit_step_ratio_ < std::min(work, of_pair)) return Scheme::implicit;
    return work > of_pair ? Scheme::pair : Scheme::rkc;
  }

  void vote(Scheme cheapest) {
    if (cheapest != scheme_) proposed_ = cheapest;
    votes_ = cheapest != scheme_ ? votes_ + 1 : std::max<Index>(votes_ - 1, 0);
  }

  void change_method() {
    const bool steps_down = proposed_ < scheme_;
    use(proposed_, state(), statistics());
    votes_ = 0;
    // Each return to a less stable method doubles the votes needed, so that two methods cannot alternate for
    // long.
    if (steps_down) votes_needed_ *= 2;
  }

  AnySystem& system_;
  StepSettings settings_;
  const Pair& pair_;
  ImplicitMethod implicit_;
  double implicit_step_ratio_;                 ///< How many of rkc's steps one implicit step replaces.
  const AdaptiveStepper* explicit_ = nullptr;  ///< `inner_`, unless that is implicit.
  Scheme scheme_ = Scheme::pair, proposed_ = Scheme::pair;
  double radius_ = 0;  ///< The last estimate of ρ.
  /// Recent steps on which another method would be cheaper, minus those on which none would.
  Index votes_ = 0;
  Index votes_needed_ = pair_.first_votes_needed;
};

}  // namespace

double tolerance_across_kinks(double tolerance) {
  return tolerance * std::clamp(std::pow(tolerance / 1e-3, 0.25), 0.2, 1.0);
}

std::unique_ptr<Stepper> make_switching(AnySystem& system, const StepSettings& settings, const Vector& state,
                                        const Statistics& from, const ImplicitMethod& implicit) {
  return std::make_unique<Switching>(system, settings, state, from, implicit);
}

}  // namespace rhoflow
