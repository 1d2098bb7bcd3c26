#include "models/deep/vanished.hpp"

#include <algorithm>
#include <cmath>

#include "curvature/kinks.hpp"
#include "models/deep/backprop.hpp"
#include "support/cancel.hpp"
#include "support/random.hpp"

namespace rhoflow::deep {
namespace {

// A layer's vanished neurons are alike, so one stands for them all. Different layers' gains add up, so one
// pass measures a ray in each.
struct Ray {
  std::vector<Index> places;  // The neuron's weights, but for those that join it to another vanished one.
  Vector direction{}, best{};
  double gain = -HUGE_VAL;  // That of `best`.
};

std::vector<Index> places_of(const HiddenLayer& layer, Index neuron) {
  std::vector<Index> places = layer.incoming(neuron);
  std::ranges::copy(layer.outgoing(neuron), std::back_inserter(places));
  return places;
}

// Subgradient ascent of the gain on the unit sphere, by turns that shrink geometrically. Its maxima mostly
// lie on ridges, where an ascent that accepts only gains would stall.
void ascend(const Setup& setup, Backprop& backprop, const Vector& weights, std::vector<Ray>& rays,
            double first_turn, double last_turn, Index rounds) {
  Vector pull;
  for (Index round = 0; round < rounds; ++round) {
    check_cancelled();
    Vector there = Vector::Zero(weights.size());
    for (const Ray& ray : rays) there(ray.places) = minute_step * ray.direction;
    setup.scale_by_rates(there, 0.5);
    there += weights;
    backprop.velocity({there}, setup.rows(), 0, pull);
    setup.scale_by_rates(pull, -0.5);
    const double turn = first_turn * std::pow(last_turn / first_turn, product(round) / product(rounds));
    for (Ray& ray : rays) {
      const Vector slope = pull(ray.places) / minute_step;
      const double gain = slope.dot(ray.direction);
      if (gain > ray.gain) {
        ray.gain = gain;
        ray.best = ray.direction;
      }
      ray.direction += turn * (slope - gain * ray.direction).normalized();
      ray.direction.normalize();
    }
  }
}

// The rays come with their first starts.
Vector best_ray(const Setup& setup, Backprop& backprop, const Vector& weights, std::vector<Ray> rays) {
  constexpr Index rounds = 40, last_rounds = 200;
  constexpr double multiplications = 2e9, fewest_starts = 8, most_starts = 256;
  const auto starts = static_cast<Index>(
      std::clamp(multiplications / (rounds * setup.traits.velocity_cost), fewest_starts, most_starts));
  for (Index start = 0; start < starts; ++start) {
    ascend(setup, backprop, weights, rays, 0.5, 0.005, rounds);
    for (Ray& ray : rays)
      ray.direction = Random(0, Purpose::directions, start, ray.places[0]).unit_vector(ray.direction.size());
  }
  for (Ray& ray : rays) ray.direction = ray.best;
  ascend(setup, backprop, weights, rays, 0.03, 1e-8, last_rounds);
  const Ray& best = *std::ranges::max_element(rays, {}, &Ray::gain);
  Vector ray = Vector::Zero(weights.size());
  ray(best.places) = best.best;
  return ray;
}

// A copy of a living neuron has the gain κ, so the search starts from the layer's largest.
Ray first_ray(const HiddenLayer& layer, Index neuron, const Vector& variables,
              const std::vector<int>& owners) {
  Ray ray;
  std::vector<Index> kept;
  const std::vector<Index> places = places_of(layer, neuron);
  for (Index k = 0; k < std::ssize(places); ++k) {
    if (owners[places[k]] > 1) continue;
    ray.places.push_back(places[k]);
    kept.push_back(k);
  }
  ray.direction = Vector::Constant(std::ssize(kept), minute_step);
  for (Index j = 0; j < layer.width(); ++j) {
    const Vector copy = Vector(variables(places_of(layer, j)))(kept);
    if (copy.norm() > ray.direction.norm()) ray.direction = copy;
  }
  ray.best = ray.direction = ray.direction.normalized();
  return ray;
}

}  // namespace

Vanished remove_vanished(const Setup& setup, Vector& weights) {
  const Shape& shape = setup.shape();
  Vanished found{.is_vanished = std::vector<bool>(shape.neurons()), .places = {}, .ray = {}};
  Backprop backprop(*setup.network, setup.flow.loss, setup.ranks);
  Vector variables = weights, velocity;
  backprop.velocity({weights}, setup.rows(), setup.flow.weight_decay, velocity);
  setup.scale_by_rates(variables, -0.5);
  setup.scale_by_rates(velocity, -0.5);

  std::vector<int> owners(weights.size());  // How many vanished neurons each weight belongs to.
  std::vector<std::pair<const HiddenLayer*, Index>> first_of_layers;
  const double share = 1 / product(shape.neurons());
  Index number = 0;
  for (const HiddenLayer& layer : shape.hidden_layers) {
    for (Index j = 0; j < layer.width(); ++j, ++number) {
      const std::vector<Index> places = places_of(layer, j);
      const Vector own = variables(places);
      const double shrinking = -own.dot(velocity(places)) / own.squaredNorm();
      if (!is_vanishing(setup.traits.scales, share, own.norm(), shrinking)) continue;
      found.is_vanished[number] = true;
      for (const Index place : places) {
        if (owners[place]++ == 0) found.places.push_back(place);
      }
      if (first_of_layers.empty() || first_of_layers.back().first != &layer)
        first_of_layers.emplace_back(&layer, j);
    }
  }
  if (found.places.empty()) return found;

  weights(found.places).setZero();
  variables(found.places).setZero();
  std::vector<Ray> rays;
  for (const auto& [layer, neuron] : first_of_layers) {
    if (Ray ray = first_ray(*layer, neuron, variables, owners); !ray.places.empty())
      rays.push_back(std::move(ray));
  }
  found.ray = best_ray(setup, backprop, weights, std::move(rays));
  return found;
}

}  // namespace rhoflow::deep
