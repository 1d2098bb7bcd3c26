#include "run/passes.hpp"

#include <fmt/format.h>

#include "support/parallel.hpp"

namespace rhoflow {
namespace {

Driver::Stop inexact(const Accuracy& accuracy, const std::string& obstacle) {
  return {Status::inexact, fmt::format("{}: {}", accuracy.describe(), obstacle)};
}

// Replaces `driver` by the tighter pass if that ends. Otherwise returns how the run is to stop.
std::optional<Driver::Stop> tighten(std::unique_ptr<Driver>& driver, const Pass& pass,
                                    const Communicator& ranks, const Monitor& monitor, double max_seconds) {
  std::unique_ptr<Driver> tighter;
  try {
    ranks.together([&] {
      driver->save();
      if (monitor.note) {
        monitor.note(fmt::format("{}, so the run is made again at a tolerance of {:.2g}",
                                 driver->accuracy().describe(), pass.tolerance));
      }
      const CancelScope scope(monitor.stop);
      tighter = driver->again(pass);
    });
  } catch (const Cancelled&) {
    return Driver::Stop{Status::interrupted, "stopped on request before a tighter pass"};
  }
  const Driver::Stop stop = tighter->drive(max_seconds);
  if (is_complete(stop.status)) {
    ranks.together([&] { tighter->replace(*driver); });
    driver = std::move(tighter);
    return std::nullopt;
  }
  if (stop.status == Status::inexact) return inexact(driver->accuracy(), stop.reason);
  const std::string reason =
      fmt::format("in a pass at a tolerance of {:.2g}, {}", pass.tolerance, stop.reason);
  if (stop.status == Status::failed) return inexact(driver->accuracy(), reason);
  ranks.together([&] { tighter->save(); });
  return Driver::Stop{stop.status, reason};
}

}  // namespace

Summary drive_passes(std::unique_ptr<Driver> driver, const Model& model, const Monitor& monitor,
                     double max_seconds) {
  try {
    for (;;) {
      const Driver::Stop stop = driver->drive(max_seconds);
      const bool is_early = stop.status == Status::running;
      if (!is_early && (!is_complete(stop.status) || !driver->accuracy().misses()))
        return driver->close(stop);
      const Refinement refinement =
          refine(driver->pass(), driver->accuracy(), driver->forecast_work(),
                 budget::trifling / model.traits().velocity_cost, driver->solver_plan().steps_over_kinks);
      const auto short_stop = refinement.next
                                  ? tighten(driver, *refinement.next, model.ranks(), monitor, max_seconds)
                                  : inexact(driver->accuracy(), refinement.obstacle);
      if (!short_stop) continue;
      if (!is_early || short_stop->status != Status::inexact) return driver->close(*short_stop);
      // Refinement failed while the first pass was suspended. Finish that pass, so that the file has every
      // frame.
      driver->force_completion();
    }
  } catch (const StorageError& error) {
    return driver->abandon(error);
  }
}

}  // namespace rhoflow
