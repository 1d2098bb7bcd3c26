#include "models/deep/hessian.hpp"

#include <algorithm>

#include "activation/activation.hpp"
#include "curvature/kinks.hpp"
#include "models/deep/backprop.hpp"
#include "models/deep/vanished.hpp"

namespace rhoflow::deep {
namespace {

// Of the vanished neurons' weights, only their ray counts.
class DeepHessian : public HessianOperator {
 public:
  DeepHessian(const Setup& setup, Vector weights, Vanished vanished)
      : setup_(setup),
        weights_(std::move(weights)),
        vanished_(std::move(vanished)),
        on_ray_(has_ray() ? Vector(weights_ + scaled(minute_step * vanished_.ray)) : Vector()),
        backprop_(*setup.network, setup.flow.loss, setup.ranks) {}

  Index size() const override { return weights_.size(); }
  Index directions() const override {
    const Index trained = (setup_.paced(Vector::Ones(size())).array() > 0).count();
    return trained - std::ssize(vanished_.places) + (has_ray() ? 1 : 0);
  }
  void leave_out(Vector& vector) const override {
    if (has_ray()) put_on_ray(vector, vanished_.ray.dot(vector));
    if (!setup_.flow.trains_both()) setup_.scale_by_rates(vector, 0);
  }

  Vector times(const Vector& vector) override {
    const Vector tangent = scaled(vector);
    return uphill(&tangent);
  }
  Vector gradient() const override { return uphill(nullptr); }

  std::unique_ptr<HessianOperator> moved(const Vector& step) const override {
    Vector there = weights_ + scaled(step);
    there(vanished_.places).setZero();
    return std::make_unique<DeepHessian>(setup_, std::move(there), vanished_);
  }
  Vector as_weights(const Vector& vector) const override {
    Vector change = vector;
    // A ray runs one way only.
    if (has_ray()) put_on_ray(change, std::abs(vanished_.ray.dot(vector)));
    return scaled(std::move(change));
  }

  double objective(const Vector& step) const override {
    const Vector there = weights_ + as_weights(step);
    return backprop_.misfit(there, setup_.rows()).total + setup_.penalty(there);
  }
  bool has_kinks() const override { return setup_.traits.has_kinks; }

  void show_neurons(KinkSurvey& survey) const override {
    constexpr double most_numbers = 1 << 27;
    const Shape& shape = setup_.shape();
    if (std::ranges::count(vanished_.is_vanished, false) == 0) return;
    if (!setup_.flow.trains_both()) return survey.give_up("the kinks beside a frozen layer are not surveyed");
    if (product(setup_.rows().size(), shape.numbers_per_row) > most_numbers)
      return survey.give_up("the network has too many kinks to look at them all");
    std::vector<Index> first_neurons{0};
    for (const HiddenLayer& layer : shape.hidden_layers)
      first_neurons.push_back(first_neurons.back() + layer.width());
    Vector variables = weights_;
    setup_.scale_by_rates(variables, -0.5);
    // A backward pass shows each array's inputs, whatever its seed.
    const auto visit = [&](const WeightArray& array, const Jet& /*left*/, const Jet& right) {
      for (std::size_t l = 0; l < shape.hidden_layers.size(); ++l) {
        if (shape.hidden_layers[l].in.offset == array.offset)
          show_layer(shape.hidden_layers[l], first_neurons[l], right.value, variables, survey);
      }
    };
    const std::unique_ptr<Tape> tape = setup_.network->tape();
    tape->backward({weights_}, tape->forward_from({weights_}, setup_.rows().inputs), visit);
  }

 private:
  bool has_ray() const { return vanished_.ray.size() > 0; }
  void put_on_ray(Vector& vector, double along) const {
    vector(vanished_.places) = along * vanished_.ray(vanished_.places);
  }
  Vector scaled(Vector variables) const {
    setup_.scale_by_rates(variables, 0.5);
    return variables;
  }

  Vector uphill(const Vector* tangent) const {
    Vector velocity;
    backprop_.velocity({has_ray() ? on_ray_ : weights_, tangent}, setup_.rows(), setup_.flow.weight_decay,
                       velocity);
    setup_.scale_by_rates(velocity, -0.5);
    leave_out(velocity);
    return -velocity;
  }

  void show_layer(const HiddenLayer& layer, Index first, const Panel& signal, const Vector& variables,
                  KinkSurvey& survey) const {
    const auto factor = [](const WeightArray& array) { return array.multiplier * std::sqrt(array.rate); };
    Matrix inputs(signal.columns(), signal.rows() + (layer.biases ? 1 : 0));
    inputs.leftCols(signal.rows()) = factor(layer.in) * signal.in_place().transpose();
    if (layer.biases) inputs.rightCols(1).setConstant(factor(*layer.biases));
    const std::vector<double> knots = kinks_of(setup_.flow.activation);
    const double share = 1 / product(setup_.shape().neurons());
    for (Index j = 0; j < layer.width(); ++j) {
      if (vanished_.is_vanished[first + j]) continue;
      const std::vector<Index> incoming = layer.incoming(j), outgoing = layer.outgoing(j);
      survey.add({.inputs = inputs,
                  .heights = dense::times(inputs, variables(incoming)),
                  .share = share,
                  .incoming = incoming,
                  .outgoing = outgoing,
                  .outgoing_weights = variables(outgoing)},
                 knots);
    }
  }

  const Setup& setup_;
  Vector weights_;
  Vanished vanished_;
  Vector on_ray_;  ///< The weights that set the gates, if there is a ray.
  mutable Backprop backprop_;
};

}  // namespace

std::unique_ptr<HessianOperator> hessian_at(const Setup& setup, Vector weights, bool is_at_rest) {
  Vanished vanished{.is_vanished = std::vector<bool>(setup.shape().neurons()), .places = {}, .ray = {}};
  if (is_at_rest && setup.flow.activation.is_homogeneous() && setup.flow.activation.has_kink() &&
      setup.flow.trains_both())
    vanished = remove_vanished(setup, weights);
  return std::make_unique<DeepHessian>(setup, std::move(weights), std::move(vanished));
}

}  // namespace rhoflow::deep
