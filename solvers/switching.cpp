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
  double reach;  // It is stable up to this hρ.
  // Its steps hover above this hρ once stability limits them. Kinks make bosh3's swing widely.
  double nearly_unstable;
  Index first_patience;
};
constexpr Pair smooth_pair{"dopri5", make_dopri5, 6, 3.3, 2.5, 10},
    kink_pair{"bosh3", make_bosh3, 3, 2.5, 1.2, 4};

// From the least stable to the most.
enum class Rung { pair, rkc, implicit };

class Switching : public Forwarding<Stepper> {
 public:
  Switching(AnySystem& system, const StepSettings& settings, const Vector& state, const Statistics& from,
            ImplicitMethod implicit)
      : system_(system),
        settings_(settings),
        pair_(system.has_kinks() ? kink_pair : smooth_pair),
        implicit_(std::move(implicit)),
        // Their steps go as the fourth and the third root of the tolerance.
        implicit_stride_(1.5 * std::pow(settings_.tolerance, 1.0 / 4 - 1.0 / 3)) {
    use(Rung::pair, state, from);
  }

  bool attempt(double limit) override {
    if (votes_ >= patience_) change_method();
    const Statistics before = statistics();
    if (!inner_->attempt(limit)) return false;
    if (explicit_ != nullptr) radius_ = explicit_->stiffness();
    // A step that a frame cut short says little, unless it still cost more than an implicit one.
    const double work = statistics().work - before.work;
    const bool was_cut = statistics().time == limit;
    if (was_cut && (explicit_ == nullptr || work < implicit_.step_work)) return true;
    const Rung cheapest = was_cut ? Rung::implicit : cheapest_for(statistics().step, work);
    if (cheapest != rung_) favourite_ = cheapest;
    votes_ = cheapest != rung_ ? votes_ + 1 : std::max<Index>(votes_ - 1, 0);
    return true;
  }

  bool has_dense_output() const override {
    return (votes_ >= patience_ ? favourite_ : rung_) != Rung::implicit;
  }

  std::string_view present_method() const override {
    return rung_ == Rung::pair ? pair_.name : (rung_ == Rung::rkc ? "rkc" : "implicit");
  }

  void serialise(Archive& archive) override {
    Rung rung = rung_;
    archive("rung", rung);
    archive("favourite", favourite_);
    archive("votes", votes_);
    archive("patience", patience_);
    archive("radius", radius_);
    if (rung != rung_) use(rung, state(), statistics());
    inner_->serialise(archive);
  }

 private:
  void use(Rung rung, const Vector& state, const Statistics& from) {
    if (rung == Rung::implicit) {
      inner_ = implicit_.make(state, from);
      explicit_ = nullptr;
    } else {
      auto made = (rung == Rung::rkc ? make_rkc : pair_.make)(system_, settings_, state, from);
      explicit_ = made.get();
      inner_ = std::move(made);
    }
    rung_ = rung;
  }

  // Given that the present method took this work for this step.
  Rung cheapest_for(double step, double work) const {
    const double reach = step * radius_;
    if (rung_ == Rung::pair) return reach > pair_.nearly_unstable ? Rung::rkc : Rung::pair;
    if (rung_ == Rung::implicit) {
      const double of_rkc =
          implicit_stride_ * static_cast<double>(ChebyshevStep::stages_for(reach / implicit_stride_));
      return work > 2 * of_rkc ? Rung::rkc : Rung::implicit;
    }
    // At a tight tolerance a second-order method can cost more than the pair does at the edge of stability.
    const double of_pair = pair_.stages * reach / pair_.reach;
    if (implicit_.step_work / implicit_stride_ < std::min(work, of_pair)) return Rung::implicit;
    return work > of_pair ? Rung::pair : Rung::rkc;
  }

  void change_method() {
    const bool steps_down = favourite_ < rung_;
    use(favourite_, state(), statistics());
    votes_ = 0;
    // Each return doubles the wait, so that two methods cannot take turns for long.
    if (steps_down) patience_ *= 2;
  }

  AnySystem& system_;
  StepSettings settings_;
  const Pair& pair_;
  ImplicitMethod implicit_;
  double implicit_stride_;                     ///< How many of rkc's steps one implicit step replaces.
  const AdaptiveStepper* explicit_ = nullptr;  ///< `inner_`, unless that is implicit.
  Rung rung_ = Rung::pair, favourite_ = Rung::pair;
  double radius_ = 0;  ///< The last estimate of ρ.
  Index votes_ = 0;    ///< Recent steps that favoured another method, less those that did not.
  Index patience_ = pair_.first_patience;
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
