#include "observers/observer.hpp"

namespace rhoflow {

void MemorySink::put(const std::string& dataset, Numbers values) {
  datasets[dataset] = VectorView(values.data(), std::ssize(values));
}

Observers make_observers(Instruments& instruments) {
  Observers observers;
  for (const auto& make : {observe_measure, observe_diagnostics, observe_field, observe_stationarity,
                           observe_peak, observe_representation, observe_density, observe_checksum}) {
    observers.push_back(make(instruments));
  }
  const Problem& problem = instruments.problem;
  if (problem.flow.loss == Loss::logistic) observers.push_back(observe_classification(instruments));
  if (problem.records_linearised) observers.push_back(observe_linearised(instruments));
  return observers;
}

}  // namespace rhoflow
