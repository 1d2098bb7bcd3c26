#include "observers/observer.hpp"

namespace rhoflow {

Observers make_observers(Instruments& instruments) {
  Observers observers;
  for (const auto& make : {observe_measure, observe_diagnostics, observe_field, observe_spectra}) {
    observers.push_back(make(instruments));
  }
  return observers;
}

}  // namespace rhoflow
