#include "models/own/identity.hpp"

#include <fmt/format.h>

#include <cmath>

#include "config/model_kind.hpp"
#include "model/own_code.hpp"
#include "store/data_layout.hpp"
#include "support/random.hpp"
#include "support/text.hpp"

namespace rhoflow::own {
namespace {

// Every call here has these sizes, so that JAX compiles only once.
constexpr Index probe_count = 16, most_inputs = 8;
// The probes are also moved by these multiples of a Gaussian vector, since a flow leaves its start.
constexpr std::array distances{0.0, 0.3, 3.0};

Matrix offsets(Index size, Index round) {
  Matrix all(probe_count, size);
  for (Index j = 0; j < probe_count; ++j)
    all.row(j) = Random(0, Purpose::directions, j, round).normal_vector(size);
  return all;
}

// What the model makes of some particles: a gradient for each, and some values.
struct Response {
  Matrix gradients;
  Vector values;
};

// A MeanField's particles interact with `sources`.
Response respond(const Calls& calls, const Data& data, const Matrix& at, const Matrix& sources) {
  const MatrixView particles(at.data(), at.rows(), at.cols());
  const Vector mass = Vector::LinSpaced(at.rows(), 1, 2) / at.rows();
  Response found{Matrix::Zero(at.rows(), at.cols()), {}};
  const MatrixSpan gradients(found.gradients.data(), at.rows(), at.cols());
  call_own(calls.title(), [&] {
    if (const Neuron* neuron = calls.neuron()) {
      const Sample& rows = data.train.value();
      const MatrixView inputs(rows.inputs.data(), std::min(rows.size(), most_inputs), rows.inputs.cols());
      const Vector weights = Vector::LinSpaced(inputs.rows() * rows.outputs(), 1, 2);
      found.values.setZero(weights.size());
      neuron->outputs(particles, {mass.data(), mass.size()}, inputs, {found.values.data(), weights.size()});
      neuron->gradients(particles, inputs, {weights.data(), weights.size()}, gradients);
      return;
    }
    Matrix of_pairs = found.gradients;
    found.values.setZero(2 * at.rows());
    calls.mean_field()->potential(particles, {found.values.data(), at.rows()}, gradients);
    calls.mean_field()->interaction(particles, {sources.data(), sources.rows(), sources.cols()},
                                    {mass.data(), mass.size()}, {found.values.data() + at.rows(), at.rows()},
                                    {of_pairs.data(), at.rows(), at.cols()});
    found.gradients += of_pairs;
  });
  return found;
}

// The second half of the probes are a MeanField's sources, so that no particle meets itself.
Matrix signature_of(const Calls& calls, const Data& data, const Matrix& probes) {
  const Index size = probes.cols();
  Matrix signature;
  for (Index k = 0; k < std::ssize(distances); ++k) {
    try {
      const auto [gradients, values] =
          respond(calls, data, probes.topRows(probe_count) + distances[k] * offsets(size, 0),
                  probes.bottomRows(probe_count) + distances[k] * offsets(size, 1));
      if (k == 0) signature.setConstant(std::ssize(distances), values.size() + probe_count + 1, std::nan(""));
      const bool has_self = calls.mean_field() != nullptr && calls.mean_field()->has_self_interaction();
      signature.row(k) << values.transpose(),
          gradients.cwiseProduct(offsets(size, 2)).rowwise().sum().transpose(), has_self ? 1 : 0;
    } catch (const ModelFailure&) {
      // Away from the start the model need not be defined.
      if (k == 0) throw;
    }
  }
  return signature;
}

// Zooms in on the largest second difference of the gradient along a line. That shrinks with the spacing of
// the points, unless the gradient jumps.
bool jumps_along(const Calls& calls, const Data& data, const Matrix& sources, Vector first, Vector last) {
  constexpr int rounds = 7;
  Vector changes(rounds);
  double size = 0;
  for (int round = 0; round < rounds; ++round) {
    const Vector shares = Vector::LinSpaced(probe_count, 0, 1);
    const Matrix line = (shares * (last - first).transpose()).rowwise() + first.transpose();
    const Matrix gradients = respond(calls, data, line, sources).gradients;
    if (!gradients.allFinite()) return false;
    // Second differences leave out the smooth part, which may be the larger.
    const Index inner = probe_count - 2;
    Index place = 0;
    changes[round] =
        (gradients.topRows(inner) - 2 * gradients.middleRows(1, inner) + gradients.bottomRows(inner))
            .rowwise()
            .norm()
            .maxCoeff(&place);
    size = std::max(size, gradients.rowwise().norm().maxCoeff());
    first = line.row(place);
    last = line.row(place + 2);
  }
  // At a pole of U, which particles avoid, the change grows. It can pause for one round, so three are
  // compared.
  const auto late = changes.tail(3);
  return changes[rounds - 1] > 1e-5 * size && late.maxCoeff() < 2 * late.minCoeff();
}

bool finds_kinks(const Calls& calls, const Data& data, const Matrix& probes) {
  constexpr Index lines = 4;
  const Matrix sources = probes.bottomRows(probe_count), directions = offsets(probes.cols(), 3);
  const double reach = std::max(probes.norm() / std::sqrt(probes.size()), 1.0);
  for (Index k = 0; k < lines; ++k) {
    try {
      const Vector centre = probes.row(k), step = reach * directions.row(k);
      if (jumps_along(calls, data, sources, centre - step, centre + step)) return true;
    } catch (const ModelFailure&) {
      continue;
    }
  }
  return false;
}

}  // namespace

Identity::Identity(const Calls& calls, const Data& data, const Matrix& start)
    : name(calls.model().name()),
      probes(Matrix::NullaryExpr(2 * probe_count, start.cols(),
                                 [&](Index j, Index k) { return start(j % start.rows(), k); })),
      signature(signature_of(calls, data, probes)),
      has_kinks(finds_kinks(calls, data, probes)) {}

Identity::Identity(const OutputFile& file)
    : name(file.text("/network/name")),
      probes(file.matrix("/network/probes")),
      signature(file.matrix("/network/signature")),
      has_kinks(file.values("/network/has_kinks").sum() != 0) {
  if (probes.rows() != 2 * probe_count || probes.cols() < 1 || !probes.allFinite())
    file.damaged("/network/probes");
  if (signature.rows() != std::ssize(distances)) file.damaged("/network/signature");
}

void Identity::declare(Layout& layout) const {
  layout.set_axis("probe", probes.rows());
  layout.set_axis("coordinate", probes.cols());
  layout.set_axis("probe_distance", signature.rows());
  layout.set_axis("probe_value", signature.cols());
  layout.hold_text("/network/name", {}, "The name of the user's model", {name});
  layout.refer("/network/probes", {"probe", "coordinate"},
               "The particles around which the signature is taken", numbers_of(probes));
  layout.refer("/network/signature", {"probe_distance", "probe_value"},
               "Values and gradients of the user's model, by which it is known again", numbers_of(signature));
  layout.hold("/network/has_kinks", {}, "1 if the gradient of the user's model was seen to jump, and else 0",
              Vector::Constant(1, has_kinks ? 1 : 0));
}

void require_same(const OutputFile& file) {
  const Identity stored(file);
  if (!file.own().model) throw needs_model(file.path().string(), stored.name);
  const Calls calls(file.own().model);
  const auto refusal = [&](const std::string& difference) {
    return InputError(fmt::format("{}: it was made with a different model, {}: {}", file.path().string(),
                                  quote(stored.name), difference));
  };
  if (const ModelKind& kind = kind_of(file.config()); kind.has.data != (calls.neuron() != nullptr))
    throw refusal(fmt::format("that is {}", kind.noun));
  if (calls.model().size() != stored.probes.cols())
    throw refusal(
        fmt::format("its particles have {} numbers, not {}", stored.probes.cols(), calls.model().size()));
  const Matrix fresh = signature_of(calls, read_data(file), stored.probes);
  for (Index k = 0; k < fresh.rows(); ++k) {
    if (fresh.cols() == stored.signature.cols()) {
      Vector expected = stored.signature.row(k);
      const Vector found = fresh.row(k);
      // Away from the start the new model need not be defined.
      if (k > 0) expected = found.array().isFinite().select(expected, std::nan(""));
      if (agree(expected, found)) continue;
    }
    throw refusal(fmt::format("{} has other values at the same particles", calls.title()));
  }
}

InputError needs_model(const std::string& place, const std::string& name) {
  return InputError{
      fmt::format("{}: this needs the model {}, and a file holds no code; give it as model= in "
                  "Python, or as Own::model in C++",
                  place, quote(name))};
}

}  // namespace rhoflow::own
