#include "models/two_layer/curvature/neurons.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>

#include "activation/activation.hpp"
#include "models/two_layer/analysis/peak.hpp"
#include "models/two_layer/curvature/freedom.hpp"
#include "models/two_layer/measure/size.hpp"

namespace rhoflow {
namespace {

std::vector<Index> places_of_inner(const Particles& particles, Index j) {
  std::vector<Index> places(particles.dim());
  std::iota(places.begin(), places.end(), j * (particles.dim() + 1));
  return places;
}

// The rows on whose planes a particle lies, with J rising at first order on both sides.
std::vector<bool> held_rows(const std::vector<Kink>& kinks, const Planes& planes, const Pulls& pulls,
                            const Scales& scales) {
  const Index rows = std::ssize(planes.rows());
  // The pull of one row whose residual is too small to resolve.
  const double least = weight_resolution * scales.target * scales.input / static_cast<double>(rows);
  std::vector<bool> holds(planes.count()), is_held(rows);
  for (const Kink& kink : kinks) {
    const double open = (kink.gate - planes.leak()) / (1 - planes.leak());
    holds[kink.plane] =
        std::min(open, 1 - open) * (pulls.below[kink.plane] - pulls.above[kink.plane]) > least;
  }
  for (Index i = 0; i < rows; ++i) is_held[i] = planes.rows()[i].plane >= 0 && holds[planes.rows()[i].plane];
  return is_held;
}

void show_on_sample(Snapshot& snapshot, const Matrix& inputs, const std::vector<bool>& vanished,
                    KinkSurvey& survey) {
  const Particles& particles = snapshot.particles();
  const Flow& flow = snapshot.problem().flow;
  const Planes* planes = snapshot.workspace().meter.planes();
  std::optional<FrozenResidual> residual;
  if (planes != nullptr) residual.emplace(*planes, snapshot.motion().residual);
  const Scales scales = snapshot.problem().scales();
  const std::vector<double> knots = kinks_of(flow.activation);
  const double whole_mass = total_mass(particles);
  for (Index j = 0; j < particles.count(); ++j) {
    const double mass = particles.mass()[j], outer = particles.outer()[j];
    const bool is_pinned = inner_norm(particles, j) <= least_living;
    if (vanished[j] || (is_pinned && flow.spherical)) continue;
    const std::vector<Index> places = places_of_inner(particles, j);
    if (is_pinned && residual) {
      if (const Vector* way_out = residual->way_out(outer))
        survey.add_direction(places, way_out->head(particles.dim()), mass / whole_mass);
      continue;
    }
    HiddenNeuron neuron{.inputs = inputs,
                        .heights = dense::times(inputs, particles.inner().row(j)),
                        .gain = std::sqrt(flow.inner_rate / mass),
                        .share = mass / whole_mass,
                        .incoming = places,
                        .outgoing = std::vector<Index>(flow.trains_outer ? 1 : 0, places.back() + 1),
                        .outgoing_weights = Vector::Constant(1, outer * std::sqrt(mass / flow.outer_rate))};
    if (residual)
      neuron.is_held = held_rows(snapshot.motion().kinks[j], *planes, residual->pulls(outer), scales);
    survey.add(neuron, knots);
  }
}

// The population's J is smooth, except where a kink of σ at 0 meets a Θ of 0.
void show_on_population(Snapshot& snapshot, const std::vector<bool>& vanished, KinkSurvey& survey) {
  const Particles& particles = snapshot.particles();
  const Flow& flow = snapshot.problem().flow;
  const auto is_zero = [](double knot) { return std::abs(knot) < 1e-9; };
  if (flow.spherical || std::ranges::none_of(kinks_of(flow.activation), is_zero)) return;
  const double whole_mass = total_mass(particles);
  // For a homogeneous σ, particles that converge to 0 have already been set to 0. For any other, allow a
  // distance.
  const double near = has_cone(flow)
                          ? least_living
                          : 100 * resolved_length(snapshot.problem().scales(), flow.inner_rate / whole_mass);
  for (Index j = 0; j < particles.count(); ++j) {
    if (vanished[j] || inner_norm(particles, j) > near) continue;
    survey.give_up("a particle's Θ is 0, where J has no Hessian");
    if (!has_cone(flow)) return;
    const Vector direction = find_peak(snapshot, thorough_search).direction;
    for (const double sign : {1, -1})
      survey.add_direction(places_of_inner(particles, j), sign * direction, particles.mass()[j] / whole_mass);
    return;
  }
}

}  // namespace

void show_particles(Snapshot& snapshot, const std::vector<bool>& vanished, KinkSurvey& survey) {
  if (const auto& rows = snapshot.problem().train)
    return show_on_sample(snapshot, rows->inputs, vanished, survey);
  show_on_population(snapshot, vanished, survey);
}

}  // namespace rhoflow
