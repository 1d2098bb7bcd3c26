#include "models/two_layer/kinks/path.hpp"

#include <algorithm>
#include <cmath>

#include "models/two_layer/measure/size.hpp"

namespace rhoflow {
namespace {

constexpr int most_zeros = 8;

enum class Ending { on_time, at_zero, lost };

template <class Arc>
Ending follow_arcs(Walker& walker, Lengths& lengths, double weight_decay, double& remaining) {
  while (walker.settle()) {
    Arc arc(lengths, walker.slope(), weight_decay);
    const double to_zero = arc.time_to_zero();
    const double span = std::min(remaining, to_zero);
    const double wanted = arc.turn_after(span);
    if (std::isnan(wanted)) return Ending::lost;
    const double turn = walker.turn(wanted);
    double time = span;
    // A plane at the limiting direction of the arc is approached asymptotically, and never reached.
    const bool is_cut = turn < wanted && turn * walker.slope().radial < walker.slope().tangent;
    const Lengths at_kink = is_cut ? arc.after_turn(turn, time) : lengths;
    if (!(time < span)) {
      lengths = arc.lengths_then();
      remaining -= span;
      return span == to_zero ? Ending::at_zero : Ending::on_time;
    }
    lengths = at_kink;
    remaining -= time;
    if (std::max(lengths.inner, lengths.outer) <= least_living) return Ending::on_time;
  }
  return Ending::lost;
}

void decay(Lengths& lengths, const Flow& flow, double time) {
  const double factor = std::exp(-flow.weight_decay * time);
  if (lengths.inner > 0) lengths.inner = std::max(lengths.inner * factor, least_living);
  lengths.excess *= factor;
  if (flow.trains_outer) lengths.outer *= factor;
}

}  // namespace

bool follow_path(Walker& walker, Lengths& lengths, double& sign, const FrozenResidual& residual,
                 const Flow& flow, double time) {
  if (!flow.trains_outer && lengths.outer == 0) {
    decay(lengths, flow, time);
    return true;
  }
  // A true path meets θ = 0 or Θ = 0 only a few times. More than `most_zeros` means that Φ is 0 to rounding
  // here, and only weight decay acts.
  for (int zeros = 0; zeros < most_zeros; ++zeros) {
    if (lengths.inner == 0) {
      const Vector* way_out = residual.way_out(sign);
      if (way_out == nullptr) break;
      walker.start(*way_out, residual.pulls(sign));
    }
    const Ending ending = flow.trains_outer
                              ? follow_arcs<CoupledArc>(walker, lengths, flow.weight_decay, time)
                              : follow_arcs<InnerArc>(walker, lengths, flow.weight_decay, time);
    walker.finish();
    if (ending != Ending::at_zero) return ending == Ending::on_time;
    if (flow.trains_outer && lengths.excess < 0) {
      lengths = {-lengths.excess, 0, lengths.excess};
      sign = -sign;
      walker.start(walker.direction(), residual.pulls(sign));
    } else {
      lengths = {0, flow.trains_outer ? lengths.excess : lengths.outer, lengths.excess};
      if (lengths.outer == 0) return true;
    }
  }
  decay(lengths, flow, time);
  return true;
}

}  // namespace rhoflow
