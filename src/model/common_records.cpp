#include "model/common_records.hpp"

#include <cmath>

#include "loss/loss.hpp"
#include "support/checksum.hpp"

namespace rhoflow {
namespace {

// By how much each row's own class leads the best of the others.
Vector margins_of(const Sample& sample, const Vector& function) {
  const Index outputs = sample.outputs();
  if (outputs == 1) return sample.targets.cwiseProduct(function);
  const MatrixView is_own(sample.targets.data(), sample.size(), outputs),
      f(function.data(), sample.size(), outputs);
  return is_own.cwiseProduct(f).rowwise().sum() -
         Matrix((is_own.array() > 0).select(-HUGE_VAL, f)).rowwise().maxCoeff();
}

// A margin of 0 decides nothing, and counts as wrong.
double accuracy_of(const Vector& margins) {
  return (margins.array() > 0).cast<double>().mean();
}

}  // namespace

void declare_kernel_points(Layout& layout, const Matrix& points) {
  for (const char* axis : {"point", "other_point", "eigenvalue"}) layout.set_axis(axis, points.rows());
  layout.refer("/kernels/points", {"point", "component"},
               "The inputs at which the kernels are evaluated, as the flow sees them", numbers_of(points));
}

void declare_classification(Layout& layout) {
  layout.reserve("/classification/accuracy", {"time"}, "The share of training rows whose margin is positive");
  layout.reserve("/classification/test_accuracy", {"time"},
                 "The share of test rows whose margin is positive; NaN without any");
  layout.reserve(
      "/classification/margin", {"time"},
      "The least margin of a training row: y f, or the lead of its own class's output over the others");
}

double record_classification(const Data& data, const Vector& on_rows, const Vector& on_test, Sink& sink) {
  const Vector margins = margins_of(data.train.value(), on_rows);
  sink.put("/classification/accuracy", accuracy_of(margins));
  sink.put("/classification/test_accuracy",
           on_test.size() > 0 ? accuracy_of(margins_of(data.test.value(), on_test)) : std::nan(""));
  sink.put("/classification/margin", margins.minCoeff());
  return margins.minCoeff();
}

void declare_fit(Layout& layout, const Data& data) {
  layout.set_axis("output", data.encoding.outputs());
  std::vector<std::string> axes{"time", "row"};
  if (data.encoding.outputs() > 1) axes.emplace_back("output");
  layout.reserve("/function/train", axes, "The network's output f on the training rows");
  layout.reserve("/diagnostics/loss", {"time"}, "The loss L: the mean of the training rows' losses");
  layout.reserve("/diagnostics/test_loss", {"time"}, "The loss on the test set; NaN without one");
  if (!data.encoding.classes.empty()) declare_classification(layout);
}

void record_fit(const Data& data, Loss loss, double training_loss, const Vector& on_rows,
                const Vector& on_test, Sink& sink) {
  sink.put("/function/train", numbers_of(on_rows));
  sink.put("/diagnostics/loss", training_loss);
  if (data.test && on_test.size() == 0) return;
  double test_loss = std::nan("");
  if (const std::optional<Sample>& test = data.test)
    test_loss =
        misfit_of(loss, test->targets, on_test, test->outputs()).total / static_cast<double>(test->size());
  sink.put("/diagnostics/test_loss", test_loss);
  if (!data.encoding.classes.empty()) record_classification(data, on_rows, on_test, sink);
}

double checksum_of_rows(const Data& data, double so_far) {
  if (!data.train) return so_far;
  return checksum(numbers_of(data.train->targets), checksum(numbers_of(data.train->inputs), so_far));
}

}  // namespace rhoflow
