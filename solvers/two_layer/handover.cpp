#include "solvers/two_layer/handover.hpp"

#include <utility>

#include "solvers/forwarding.hpp"
#include "solvers/switching.hpp"
#include "solvers/two_layer/forecast.hpp"

namespace rhoflow {
namespace {

// It changes method when (work done) × (work left at the present rate) > (share × W)², where W is the
// forecast for the characteristics solver. Early on the rate is a poor guide, and the first factor then asks
// for stronger evidence. A smaller share wastes less on a slow start, and leaves more runs that would have
// been fast.
constexpr double share_of_characteristics = 0.5;
// The rate is measured each time that the work has grown by this factor. A shorter window reacts sooner, and
// is noisier.
constexpr double window = 1.3;

class Handover : public Forwarding<Solver> {
 public:
  Handover(const Problem& problem, SolverSettings settings, const Particles& particles,
           const Statistics& from)
      : problem_(problem),
        settings_(std::move(settings)),
        worthwhile_work_(share_of_characteristics * characteristics_work(problem, settings_.tolerance)),
        first_work_(from.work),
        marked_time_(from.time) {
    use(false, particles, from);
  }

  bool attempt(double limit) override {
    if (is_due_ && !is_exact_) use(true, particles(), statistics());
    if (!inner_->attempt(limit)) return false;
    if (!is_exact_) review_pace();
    return true;
  }

  const Particles& particles() override { return inner_->particles(); }
  bool has_dense_output() const override { return !is_due_; }
  std::string_view present_method() const override {
    return is_exact_ ? "characteristics" : inner_->present_method();
  }

  void serialise(Archive& archive) override {
    bool is_exact = is_exact_;
    archive("is_exact", is_exact);
    archive("is_due", is_due_);
    archive("first_work", first_work_);
    archive("marked_time", marked_time_);
    archive("marked_work", marked_work_);
    if (is_exact != is_exact_) use(is_exact, particles(), statistics());
    inner_->serialise(archive);
  }

 private:
  void use(bool is_exact, const Particles& particles, const Statistics& from) {
    SolverSettings settings = settings_;
    settings.hands_over = false;
    settings.switches = !is_exact;
    if (is_exact) settings.method = "characteristics";
    if (!is_exact) settings.tolerance = tolerance_across_kinks(settings.tolerance);
    inner_ = make_solver(problem_, settings, particles, from);
    is_exact_ = is_exact;
  }

  void review_pace() {
    const double time = statistics().time, work = statistics().work - first_work_;
    if (work < window * marked_work_ + 0.05 * worthwhile_work_) return;
    const double pace = (work - marked_work_) / (time - marked_time_);
    is_due_ = work * pace * (settings_.until - time) > worthwhile_work_ * worthwhile_work_;
    marked_time_ = time;
    marked_work_ = work;
  }

  const Problem& problem_;
  SolverSettings settings_;
  double worthwhile_work_, first_work_;
  bool is_exact_ = false, is_due_ = false;
  double marked_time_, marked_work_ = 0;
};

}  // namespace

std::unique_ptr<Solver> make_handover(const Problem& problem, const SolverSettings& settings,
                                      const Particles& particles, const Statistics& from) {
  return std::make_unique<Handover>(problem, settings, particles, from);
}

}  // namespace rhoflow
