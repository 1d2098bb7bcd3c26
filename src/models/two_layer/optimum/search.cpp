// The outer loop of the optimum: column generation, and when to run the proof of the bound on max |Φ|.
#include "models/two_layer/optimum/search.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "loss/loss.hpp"
#include "models/two_layer/optimum/duality.hpp"
#include "models/two_layer/optimum/interpolation.hpp"
#include "models/two_layer/optimum/master.hpp"
#include "models/two_layer/optimum/peak_bound.hpp"
#include "rhoflow/errors.hpp"
#include "support/parallel.hpp"

namespace rhoflow {
namespace {

// The default time limit: while the proof is forecast to fit in it, and once it is not.
constexpr double usual_seconds = 600, seconds_without_proof = 60;
// An upper bound on a thread's multiplications per second. It serves only to stop a forecast early.
constexpr double work_in_a_second = 4e9;
// The random starts of ascent in each round, and in the round before a proof. Fewer miss more maxima, which
// then cost another round or a failed proof.
constexpr Index usual_starts = 32, thorough_starts = 512;

double relative_gap(double lower, double upper) {
  return lower >= upper ? 0 : (std::isinf(upper) ? 1 : (upper - lower) / upper);
}

// Tells when rounding has ended the progress of the search.
class Idleness {
 public:
  // A narrow gap must keep narrowing. A wide one can stay near 1 for long, so there it is enough that an end
  // moves.
  bool has_stalled(double estimate, double upper, double gap) {
    constexpr Index most_idle_rounds = 150;
    constexpr double wide_gap = 1e-3, least_narrowing = 0.98, least_move = 1e-4;
    const bool has_moved =
        std::abs(estimate - estimate_) > least_move * estimate || upper < (1 - least_move) * upper_;
    if (gap > wide_gap ? !has_moved : !(gap < least_narrowing * gap_)) return ++rounds_ > most_idle_rounds;
    rounds_ = 0;
    estimate_ = estimate;
    upper_ = upper;
    gap_ = gap;
    return false;
  }

 private:
  Index rounds_ = 0;
  double estimate_ = 0, upper_ = HUGE_VAL, gap_ = 1;  ///< At the last progress.
};

// Balanced particles of equal mass. A network of no neurons has one particle at 0.
Particles particles_from(const std::vector<UnitNeuron>& neurons, Index dim) {
  Particles particles(std::max<Index>(std::ssize(neurons), 1), dim);
  for (Index j = 0; j < std::ssize(neurons); ++j) {
    const double length = std::sqrt(neurons[j].value / particles.mass()[j]);
    particles.inner().row(j) = length * neurons[j].direction;
    particles.outer()[j] = length * neurons[j].sign;
  }
  return particles;
}

// A margin is sought as the least norm at which y f ≥ 1, which is its inverse.
class Search {
 public:
  Search(const Problem& problem, const OptimumOptions& options, std::optional<double> max_seconds,
         const Stopwatch& clock)
      : problem_(problem),
        options_(options),
        max_seconds_(max_seconds),
        clock_(clock),
        arrangement_(problem.train->inputs, slopes_of(problem.flow.activation)),
        master_(problem, arrangement_),
        is_margin_(problem.flow.weight_decay == 0 && !loss_function(problem.flow.loss).is_quadratic),
        network_(particles_from({}, problem.dim())),
        best_{master_.weights()} {
    if (problem.flow.weight_decay > 0) return;
    const std::string obstacle =
        (is_margin_ ? obstacle_to_separating : obstacle_to_fitting)(arrangement_, *problem.train);
    if (!obstacle.empty()) {
      throw InputError(
          fmt::format("no network {} the rows: {}; give flow.weight_decay a positive value, or "
                      "data.standardize = true if the columns have large offsets",
                      is_margin_ ? "separates" : "fits", obstacle));
    }
    if (!is_margin_) correction_.emplace(arrangement_);
  }

  Optimum finish(Particles& network) {
    Status status = Status::interrupted;
    try {
      status = seek();
      if (status != Status::finished) tighten();
    } catch (const Cancelled&) {
      status = Status::interrupted;
    }
    const CancelScope unstoppable(nullptr);
    if (!is_reached() && !has_relaxed_) accept(best_, PeakBound(arrangement_, best_.weights).by_relaxation());
    if (is_stopped()) status = Status::interrupted;
    network = network_;
    return {bracket(), is_reached() ? Status::finished : status,
            reason(is_reached() ? Status::finished : status)};
  }

 private:
  // Multipliers, the largest |Φ| that is known for them, and the bound that they give if there is no larger.
  struct Dual {
    Vector weights;
    double peak = 0, estimate = 0;
  };

  bool is_stopped() const { return options_.stop != nullptr && *options_.stop; }
  bool is_reached() const { return relative_gap(lower_, upper_) <= options_.gap; }
  bool is_proof_in_reach() const {
    return 2 * proof_seconds_ < max_seconds_.value_or(usual_seconds) - clock_.seconds();
  }
  double seconds_left() const {
    return max_seconds_.value_or(is_proof_in_reach() ? usual_seconds : seconds_without_proof) -
           clock_.seconds();
  }
  // Up to a third of the time is kept for the proof.
  bool must_end_search() const {
    return is_stopped() ||
           seconds_left() < std::min(clock_.seconds() / 2, 2 * proof_seconds_ + clock_.seconds() / 20);
  }

  Bracket bracket() const {
    Bracket now{problem_.flow.weight_decay > 0 ? "objective" : (is_margin_ ? "margin" : "norm"),
                lower_,
                upper_,
                std::min(std::max(best_.estimate, lower_), upper_),
                network_.count(),
                rounds_,
                clock_.seconds()};
    if (!is_margin_) return now;
    now.lower = std::nextafter(1 / upper_, 0.0);
    now.upper = std::nextafter(1 / lower_, HUGE_VAL);
    now.estimate = std::clamp(1 / now.estimate, now.lower, now.upper);
    return now;
  }

  std::string reason(Status status) const {
    std::string reached =
        fmt::format("proved a relative gap of {:.2g}, for {:g} asked", bracket().gap(), options_.gap);
    if (status == Status::finished) return reached;
    if (relative_gap(norm_, upper_) > options_.gap && correction_) {
      reached += fmt::format(
          " (the network misses a target by {:.2g}, and the upper bound includes the norm that would mend "
          "that)",
          misfit_);
    }
    if (status == Status::interrupted) return reached + ": stopped on request";
    if (status == Status::inexact)
      return reached +
             ": rounding allows no narrower one on these rows; if their columns, with any bias, differ much "
             "in size, set data.standardize = true";
    if (std::isinf(proof_seconds_))
      return reached + ": a full proof would take far longer than the time allowed";
    return fmt::format(
        "{}: the time allowed is too short, with about {:.2g} s for each pass of the proof; raise "
        "solver.max_seconds",
        reached, proof_seconds_);
  }

  void offer_network(const std::vector<UnitNeuron>& neurons) {
    Particles particles = particles_from(neurons, problem_.dim());
    if (const double norm = particles.mass().dot(particles.outer().cwiseAbs2()); is_margin_ && norm > 0)
      particles.weights() /= std::sqrt(norm);
    const Attained attained(problem_, particles);
    double upper = attained.objective;
    if (correction_) upper = attained.norm + correction_->norm_for(attained.misfits);
    if (is_margin_) upper = attained.least_margin > 0 ? attained.norm / attained.least_margin : HUGE_VAL;
    if (upper > 0) upper = std::nextafter(upper, HUGE_VAL);
    if (!(upper <= upper_)) return;
    upper_ = upper;
    norm_ = attained.norm;
    misfit_ = correction_ ? attained.misfits.maxCoeff() : 0;
    network_ = std::move(particles);
  }

  // Climbs from `starts` and from random directions, and corrects the dual by what is found.
  std::vector<UnitNeuron> explore(Dual& dual, const std::vector<UnitNeuron>& starts, Index count) {
    std::vector<UnitNeuron> found = local_maxima(arrangement_, dual.weights, starts, count, ++explorations_,
                                                 [&] { return seconds_left() < 0; });
    dual.peak = std::max(dual.peak, found.front().value);
    // A search that was cut short gives no estimate.
    if (seconds_left() >= 0 || dual.estimate > 0)
      dual.estimate = dual_bound(problem_, dual.weights, dual.peak);
    return found;
  }

  void accept(const Dual& dual, double peak_bound) {
    lower_ = std::max(lower_, dual_bound(problem_, dual.weights, peak_bound));
  }

  // The largest bound on |Φ| that would do, or else one just above the peak.
  double threshold_for(const Dual& dual) const {
    const double room = options_.gap - relative_gap(dual.estimate, upper_);
    return std::max(dual.peak, problem_.flow.weight_decay > 0 ? master_.price() : 0) *
           (1 + std::max(room, options_.gap / 4) / 2);
  }

  double seconds_for(const Dual& dual, double threshold) const {
    const double left = std::max(max_seconds_.value_or(usual_seconds) - clock_.seconds(), 1.0);
    return PeakBound(arrangement_, dual.weights)
               .forecast(threshold, product(left, thread_count(), work_in_a_second))
               .seconds /
           thread_count();
  }

  void forecast(const Dual& dual) {
    const double before = proof_seconds_;
    proof_seconds_ = seconds_for(dual, threshold_for(dual));
    next_forecast_ = 4 * clock_.seconds();
    if (!options_.forecast || (proof_seconds_ <= 3 * before && before <= 3 * proof_seconds_) ||
        (before > 0 && std::max(before, proof_seconds_) < 1))
      return;
    options_.forecast(
        std::isinf(proof_seconds_)
            ? "a full proof would take far longer than the time allowed, so the bracket will be wider"
            : fmt::format("a pass of the proof will take about {:.2g} s{}", proof_seconds_,
                          is_proof_in_reach()
                              ? ""
                              : ", which is too near the time allowed, so the bracket will be wider"));
  }

  // Branch and bound also finds maxima whose basins are too narrow for random starts. It is run for that
  // every `period` rounds, if it costs no more than the ascents in those rounds.
  bool is_worth_branching(const Dual& dual, std::size_t climbs) const {
    constexpr Index period = 8, passes_of_climb = 100;
    if (rounds_ % period != period - 1) return false;
    const double most_work = product(period, climbs, passes_of_climb, arrangement_.normals.size());
    return PeakBound(arrangement_, dual.weights).forecast(master_.price(), most_work).work < most_work;
  }

  std::vector<UnitNeuron> prove(const Dual& dual, double threshold) {
    PeakBound::Proof proof =
        PeakBound(arrangement_, dual.weights)
            .by_branching(
                threshold, [&](double /*work*/) { return is_stopped() || seconds_left() < 0; },
                [&](double share) {
                  if (options_.progress)
                    options_.progress(
                        fmt::format("round {}: {:.0f}% of a pass of the proof", rounds_, 100 * share));
                });
    accept(dual, proof.bound);
    peak_bound_ = proof.bound;
    return std::move(proof.above);
  }

  Status seek() {
    std::vector<UnitNeuron> found;
    for (Idleness idleness;; ++rounds_) {
      const std::vector<UnitNeuron> neurons = master_.network();
      offer_network(neurons);
      Dual dual{master_.weights()};
      // The maxima that were too low last time are the likeliest to rise.
      found.insert(found.end(), neurons.begin(), neurons.end());
      // Climbs are cheap in few dimensions, where there are about as many maxima as neurons.
      found = explore(dual, found, usual_starts + 12 * std::ssize(neurons) / problem_.dim());
      const auto is_promising = [&] { return relative_gap(dual.estimate, upper_) <= options_.gap / 2; };
      if (is_promising()) found = explore(dual, found, thorough_starts);
      if (is_promising() || clock_.seconds() > next_forecast_) forecast(dual);
      if (is_promising() ? is_proof_in_reach() : is_worth_branching(dual, found.size())) {
        const double threshold = is_promising() ? threshold_for(dual) : master_.price();
        std::ranges::move(prove(dual, threshold), std::back_inserter(found));
        found = explore(dual, found, 0);
      }
      // An earlier dual has not been searched from the maxima that were found since.
      if (dual.estimate < best_.estimate && (rounds_ % 8 == 0 || is_promising())) explore(best_, found, 0);
      if (dual.estimate >= best_.estimate || is_promising()) best_ = dual;
      const double gap = relative_gap(dual.estimate, upper_);
      if (options_.progress) {
        options_.progress(
            fmt::format("round {}: {} neurons, and a gap of about {:.2g}", rounds_, neurons.size(), gap));
      }
      if (is_reached()) return Status::finished;
      if (must_end_search() || (is_promising() && !is_proof_in_reach())) return Status::budget;
      if (is_promising() || idleness.has_stalled(best_.estimate, upper_, gap)) return Status::inexact;

      found.resize(std::min(found.size(), neurons.size() + usual_starts));
      std::vector<UnitNeuron> offered = neurons;
      std::ranges::copy_if(found, std::back_inserter(offered),
                           [&](const UnitNeuron& each) { return each.value > master_.price(); });
      master_.offer(offered);
      master_.solve(dual.peak, [&] { return must_end_search(); });
    }
  }

  // Proves ever lower thresholds for the best dual, while they fit in the time that is left.
  void tighten() {
    explore(best_, master_.network(), usual_starts);
    if (proof_seconds_ == 0) forecast(best_);
    double bound = PeakBound(arrangement_, best_.weights).by_relaxation();
    accept(best_, bound);
    has_relaxed_ = true;
    // The share of the way from the bound to the peak, on a logarithmic scale.
    for (double stride = 1; stride > 0.05 && !is_reached() && !is_stopped() && seconds_left() > 0;) {
      const double threshold = bound * std::pow(threshold_for(best_) / bound, stride);
      if (!(threshold < bound)) return;
      if (2 * seconds_for(best_, threshold) > seconds_left()) {
        stride /= 2;
        continue;
      }
      explore(best_, prove(best_, threshold), 1);
      if (stride == 1) return;
      bound = std::min(bound, peak_bound_);
    }
  }

  const Problem& problem_;
  const OptimumOptions& options_;
  std::optional<double> max_seconds_;
  const Stopwatch& clock_;
  Arrangement arrangement_;
  Master master_;
  bool is_margin_;
  std::optional<Correction> correction_;

  Particles network_;
  double norm_ = 0,
         misfit_ = 0;  ///< Of that network; the second is its largest |y − f|, if it should fit the rows.
  double lower_ = 0, upper_ = HUGE_VAL;
  Dual best_;
  double peak_bound_ = HUGE_VAL;  ///< Of the last proof.
  double proof_seconds_ = 0, next_forecast_ = 0.25;
  Index rounds_ = 0, explorations_ = 0;
  bool has_relaxed_ = false;
};

}  // namespace

double Bracket::gap() const {
  return relative_gap(lower, upper);
}

std::string Bracket::describe() const {
  // Down to the second digit of the gap. The last digit is moved outwards by what printing could take back.
  const int digits = static_cast<int>(std::clamp(3 - std::log10(gap()), 4.0, 15.0));
  const double step = std::pow(10.0, 1 - digits) / 2;
  const char* subject =
      quantity == "objective" ? "J*" : (quantity == "norm" ? "the least Barron norm" : "the largest margin");
  return fmt::format("{:.{}g} ≤ {} ≤ {:.{}g}", lower * (1 - step), digits, subject, upper * (1 + step),
                     digits);
}

Optimum seek_optimum(const Problem& problem, const OptimumOptions& options, std::optional<double> max_seconds,
                     const Stopwatch& clock, Particles& network) {
  return Search(problem, options, max_seconds, clock).finish(network);
}

}  // namespace rhoflow
