#pragma once

#include <memory>

#include "cuda/array.hpp"
#include "solvers/system.hpp"
#include "support/archive.hpp"

// What differs between a stepper's two kinds of state: a Vector on the host, and an Array on the device.
namespace rhoflow {

/// The state itself, or `copy` made equal to it.
inline const Vector& on_host(const Vector& state, Vector& /*copy*/) {
  return state;
}
inline const Vector& on_host(const cuda::Array& state, Vector& copy) {
  copy.resize(state.size());
  state.download(copy.data());
  return copy;
}

/// Checkpoints have one format for both, so a run can be resumed on another device.
inline void serialise_state(Archive& archive, const std::string& name, Vector& state) {
  archive.of_state(name, state);
}
inline void serialise_state(Archive& archive, const std::string& name, cuda::Array& state) {
  Vector values = archive.restoring() ? Vector() : state.on_host();
  archive.of_state(name, values);
  if (archive.restoring()) state = cuda::Array(values);
}

/// out = state + size · direction. It is threaded, since with many weights and few rows such updates take
/// much of a step's time.
void move_along(const Vector& state, double size, const Vector& direction, Vector& out);
inline void move_along(const cuda::Array& state, double size, const cuda::Array& direction,
                       cuda::Array& out) {
  out = state + size * direction;
}

void scale(Vector& state, double factor);
inline void scale(cuda::Array& state, double factor) {
  state *= factor;
}

/// Scales only the `size` entries from `first` on.
inline void scale_part(Vector& state, Index first, Index size, double factor) {
  if (factor != 1) state.segment(first, size) *= factor;
}
inline void scale_part(cuda::Array& state, Index first, Index size, double factor) {
  if (factor != 1) cuda::combine({1, {factor}, {state.data() + first}}, size, state.data() + first);
}

/// The `Method<State>` for this system's kind of state.
template <class Base, template <class> class Method, class... Arguments>
std::unique_ptr<Base> make_on(AnySystem& system, const Arguments&... arguments) {
  if (auto* on_device = dynamic_cast<DeviceSystem*>(&system))
    return std::make_unique<Method<cuda::Array>>(*on_device, arguments...);
  return std::make_unique<Method<Vector>>(dynamic_cast<System&>(system), arguments...);
}

}  // namespace rhoflow
