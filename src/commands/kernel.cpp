#include "rhoflow/kernel.hpp"

#include <fmt/format.h>

#include "data/new_inputs.hpp"
#include "rhoflow/accuracy.hpp"
#include "rhoflow/errors.hpp"
#include "run/any_time.hpp"
#include "store/data_layout.hpp"
#include "support/limits.hpp"
#include "support/parallel.hpp"
#include "support/text.hpp"

namespace rhoflow {

KernelMatrix kernel_matrix(const RunFile& file, const std::string& name, const KernelOptions& options) {
  require_function(file, "a kernel");
  const auto model = load_model(file);
  const Data& data = model->data();
  const Matrix points = options.points ? encode_complete(*options.points, data.encoding) : data.points;
  const Matrix other = options.other ? encode_complete(*options.other, data.encoding) : points;
  require_memory(product(points.rows(), other.rows(), sizeof(double)),
                 fmt::format("a kernel of {} × {}", points.rows(), other.rows()), "ask for it in parts");
  const auto [time, weights] = weights_at(file, *model, options.time);
  std::optional<Matrix> values = model->kernel(name, weights, points, other);
  if (!values)
    throw InputError(fmt::format("{}: its model has no kernel named {}", file.path().string(), quote(name)));
  KernelMatrix kernel{std::move(*values)};
  if (const auto doubt = read_accuracy(file).doubt_at(time)) kernel.notes.push_back(*doubt);
  return kernel;
}

}  // namespace rhoflow
