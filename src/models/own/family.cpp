// The limit of a caller's model, from runs that start on randomised quadratures of its law.
#include "commands/limit/family.hpp"

#include <cmath>

#include "model/own_code.hpp"
#include "models/own/model.hpp"
#include "support/limits.hpp"
#include "support/parallel.hpp"

namespace rhoflow::own {
namespace {

// These particles identify the model, and show the size of J.
constexpr Index sample_width = 64;

class OwnFamily : public Family {
 public:
  OwnFamily(const Config& config, Data data) : config_(config) {
    Matrix sample;
    definition_ = define(config, std::move(data), [&](Index size) {
      return sample = quadrature_of_law(starting_law(config), sample_width, size, 0, Role::whole);
    });
    if (definition_->data.has_inputs()) return;
    const Setup setup(definition_, sample, 0);
    setup.require_finite(setup.start, setup.pull(setup.start));
    objective_unit_ = std::max(1.0, std::abs(setup.objective(setup.start)));
  }

  const Data& data() const override { return definition_->data; }
  Curves curves() const override {
    return {config_, data(), definition_->scales(), {.objective_unit = objective_unit_}};
  }

  // A singular U leaves a bias of log(m)/m in J, which a doubling divides by less than 2.
  Scaling scaling(double accuracy) const override {
    const double usual = config_.solver.tolerance;
    const bool is_pairwise = !data().has_inputs(), is_warm = definition_->flow.temperature > 0;
    const bool is_smooth_in_start = !config_.has_fixed_step() && !config_.until_stationary();
    return {.least_width = 4,
            .first_tolerance =
                config_.until_stationary() ? usual : std::max(usual, std::min(accuracy / 10, 1e-3)),
            .rate_of_scatter = is_warm ? 0.5 : rate_of_quadrature(size()),
            .cost_of_doubling = is_pairwise ? 4.0 : 2.0,
            .fall_of_bias = is_smooth_in_start ? (is_pairwise ? 1.7 : 2) : std::numbers::sqrt2,
            .has_kinks = definition_->has_kinks()};
  }

  bool fit(const LimitLevel& level, Index runs, const Communicator& ranks) const override {
    const double of_frames = product(level.width, size(), curves().times().size(), sizeof(double));
    return product(runs, ranks.neighbours(), bytes_of_run(config_, level.width, size()) + 2 * of_frames) <=
           memory_bytes();
  }

  std::vector<Member> members(const Study& study, const Draw& draw) const override {
    std::vector<Member> members;
    if (draw.role == Role::probe_check) return members;
    Matrix particles = start(study, draw);
    if (draw.role == Role::time_check) shake({particles.data(), particles.size()});
    members.push_back({as_model(definition_, particles, first_place(draw))});
    return members;
  }

  void declare(Layout& layout) const override { definition_->identity.declare(layout); }

  std::unique_ptr<Model> pool(const Study& study, const Draw& whole, Index count) const override {
    Matrix all(count * whole.width, size());
    for (Index index = 0; index < count; ++index)
      all.middleRows(index * whole.width, whole.width) = start(study, {whole.width, whole.tolerance, index});
    return as_model(definition_, all);
  }

 private:
  Index size() const { return definition_->identity.probes.cols(); }
  Matrix start(const Study& study, const Draw& draw) const {
    return quadrature_of_law(starting_law(config_), draw.width, size(), study.seed_of(draw.width, draw.index),
                             draw.role);
  }

  const Config& config_;
  std::shared_ptr<const Definition> definition_;
  double objective_unit_ = 0;
};

}  // namespace

std::unique_ptr<LimitMethod> make_family(Config& config, Data data) {
  return std::make_unique<OwnFamily>(config, std::move(data));
}

}  // namespace rhoflow::own
