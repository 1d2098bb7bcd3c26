#include "commands/sweep/escape_time.hpp"

#include <algorithm>
#include <cmath>

namespace rhoflow {

EscapeTime escape_time(const Vector& times, const Vector& losses, const Vector& errors) {
  constexpr double level = 0.95;
  const Index frames = times.array().isFinite().count();
  // The first frame that is below the level, once each loss has moved by this many of its errors.
  const auto first_below = [&](double shift) {
    Index frame = 1;
    while (frame < frames &&
           !(losses[frame] + shift * errors[frame] < level * (losses[0] - shift * errors[0])))
      ++frame;
    return frame;
  };
  const Index after = first_below(0);
  if (after >= frames) return {std::nan(""), std::nan("")};
  const double time =
      std::lerp(times[after - 1], times[after],
                (losses[after - 1] - level * losses[0]) / (losses[after - 1] - losses[after]));
  const Index latest = first_below(1);
  if (latest == frames) return {time, HUGE_VAL};
  return {time, std::max(time - times[first_below(-1) - 1], times[latest] - time)};
}

}  // namespace rhoflow
