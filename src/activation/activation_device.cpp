// As Highway does for each instruction set, this includes the activations' own files, for one lane.
#include <map>
#include <mutex>
#include <span>

#include "activation/on_device.hpp"
#include "cuda/launch.hpp"

// NOLINTBEGIN(bugprone-suspicious-include)
#include "activation/blob_kernels.cpp"
#include "activation/erf_kernels.cpp"
#include "activation/gelu_kernels.cpp"
#include "activation/leaky_kernels.cpp"
#include "activation/relu_kernels.cpp"
#include "activation/sigmoid_kernels.cpp"
#include "activation/softplus_kernels.cpp"
#include "activation/table_kernels.cpp"
#include "activation/tanh_kernels.cpp"
// NOLINTEND(bugprone-suspicious-include)

namespace rhoflow {

// Declared here, because its header includes Eigen.
const ActivationFunction& function_of(const Activation& activation);

}  // namespace rhoflow

namespace rhoflow::cuda {
namespace {

namespace lane = simd::HWY_NAMESPACE;

struct Panel {
  double *values, *slopes;
  const double* spreads;
  Size count, columns;
};

template <class Function>
void apply_to(const Panel& panel, const Function& function) {
  for_each(panel.count, [=] RHOFLOW_SHARED(Size i) {
    double value = panel.values[i];
    const double slope = function(value, panel.spreads != nullptr ? panel.spreads[i % panel.columns] : 0);
    panel.values[i] = value;
    if (panel.slopes != nullptr) panel.slopes[i] = slope;
  });
}

void apply_table(const Panel& panel, const ActivationTable& table, const double* rows) {
  const auto [below, most] = reduce<2>(Fold::largest, panel.count, [=] RHOFLOW_SHARED(Size i, double* range) {
    range[0] = std::fmax(range[0], -panel.values[i]);
    range[1] = std::fmax(range[1], panel.values[i]);
  });
  ActivationTable::Window window = table.window(-below, most);
  window.rows = rows + (window.rows - table.rows().data());
  apply_to(panel, lane::Tabulated{window});
}

// The numbers must stay where they are for as long as their copy lives.
std::shared_ptr<const Buffer<double>> shared_copy(std::span<const double> numbers) {
  static std::mutex mutex;
  static std::map<const double*, std::weak_ptr<const Buffer<double>>> copies;
  const std::scoped_lock lock(mutex);
  if (auto known = copies[numbers.data()].lock()) return known;
  const auto copy = std::make_shared<Buffer<double>>();
  copy->upload(numbers.data(), std::ssize(numbers));
  copies[numbers.data()] = copy;
  return copy;
}

}  // namespace

DeviceActivation::DeviceActivation(Activation activation)
    : activation_(std::move(activation)),
      numbers_(activation_.table ? shared_copy(activation_.table->rows())
                                 : shared_copy(simd::erfc_series::coefficients())) {}

void DeviceActivation::apply(double* values, double* slopes, Size count, const double* spreads,
                             Size columns) const {
  const Panel panel{values, slopes, spreads, count, columns};
  const double* numbers = numbers_->data();
  if (activation_.table) return apply_table(panel, *activation_.table, numbers);
  if (activation_.is_relu()) return apply_to(panel, lane::Relu{});
  if (activation_.is_homogeneous()) return apply_to(panel, lane::Leaky{activation_.leak});
  const std::string_view name = function_of(activation_).name;
  if (name == "tanh") return apply_to(panel, lane::HyperbolicTangent{});
  if (name == "erf") return apply_to(panel, lane::ErrorFunction{{numbers, nullptr}});
  if (name == "sigmoid") return apply_to(panel, lane::Sigmoid{});
  if (name == "softplus") return apply_to(panel, lane::Softplus{});
  if (name == "gelu") return apply_to(panel, lane::Gelu{{numbers, nullptr}});
  if (name == "silu") return apply_to(panel, lane::Silu{});
  if (name == "blob") return apply_to(panel, lane::Blob{{numbers, nullptr}});
  throw InputError("the activation " + std::string(name) + " has no code for the GPU");
}

}  // namespace rhoflow::cuda
