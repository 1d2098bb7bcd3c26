#include "run/driver.hpp"

#include <fmt/format.h>

#include <cmath>

#include "analysis/diagnostics.hpp"
#include "measure/shard.hpp"
#include "store/checkpoint.hpp"
#include "support/checksum.hpp"
#include "support/parallel.hpp"

namespace rhoflow {
namespace {

// Frames that come faster than this share one flush of the disk.
constexpr double commit_seconds = 0.25;
// In units of 1/ω.
constexpr double longest_wait_for_rest = 1e30;

}  // namespace

Driver::Driver(const Problem& problem, std::filesystem::path output, const Monitor& monitor,
               Stopwatch since_call)
    : problem_(problem),
      ranks_(ranks_of(problem.start)),
      scales_(problem.scales()),
      output_(std::move(output)),
      monitor_(monitor),
      instruments_(problem),
      observers_(make_observers(instruments_)),
      since_call_(since_call) {}

void Driver::begin(const Config& config) {
  plan_ = plan_run(config, problem_, observers_, monitor_.note);
  recorder_.emplace(output_, plan_, instruments_, observers_);
  settings_ = choose_solver(config, problem_);
  if (monitor_.started) monitor_.started(problem_, settings_.method);
  solver_ = make_solver(problem_, settings_, problem_.start);
  history_.add(solver_->tally());
  record_frame();
  commit();
  drop_checkpoint();
}

void Driver::go_on(const Config& config, const RunFile& earlier) {
  settings_ = choose_solver(config, problem_);
  if (monitor_.started) monitor_.started(problem_, settings_.method);
  const std::optional<Index> checkpointed = restore(earlier, config.solver.until);
  const Index frames = checkpointed.value_or(earlier.frames()), last = frames - 1;
  if (!checkpointed) {
    const Tally tally{.time = earlier.times()[last],
                      .steps = std::llround(earlier.slab("/solver/steps", last)[0]),
                      .evaluations = std::llround(earlier.slab("/solver/evaluations", last)[0])};
    solver_ = make_solver(problem_, settings_, earlier.particles(last), tally);
    history_ = History(earlier, tally);
    drop_checkpoint();
    if (!is_complete(earlier.status()) && monitor_.note) {
      monitor_.note(
          fmt::format("the checkpoint is missing or damaged, so the run goes on from its last frame, at "
                      "t = {:.6g}; it will match an unbroken run to the tolerance, not to the bit",
                      tally.time));
    }
  }
  plan_ = plan_resumption(config, problem_, observers_,
                          {earlier.times().begin(), earlier.times().begin() + frames}, solver_->tally().time);
  recorder_.emplace(output_, plan_, instruments_, observers_);
  recorder_->adopt(earlier, frames);
  commit();
}

// Returns how many of the file's frames precede the checkpoint. Later ones will be made again, the same.
std::optional<Index> Driver::restore(const RunFile& earlier, double until) {
  std::optional<Archive> archive = load_checkpoint(output_, problem_.start);
  if (!archive || is_complete(earlier.status())) return std::nullopt;
  try {
    Index frames = 0;
    double print = 0;
    (*archive)("frames", frames);
    (*archive)("fingerprint", print);
    // An extension can change what "auto" picks, and one method cannot take up another's state.
    if (frames < 1 || frames > earlier.frames() ||
        choose_solver(earlier.config(), problem_).method != settings_.method ||
        print != fingerprint(earlier.slab(checksum_dataset, frames - 1),
                             fingerprint(earlier.slab("/field/potential", 0)))) {
      return std::nullopt;
    }
    solver_ = make_solver(problem_, settings_, problem_.start);
    solver_->exchange(*archive);
    history_.exchange(*archive);
    return solver_->tally().time <= until ? std::optional(frames) : std::nullopt;
  } catch (const std::out_of_range&) {
    return std::nullopt;
  }
}

void Driver::checkpoint() {
  Index frames = recorder_->frames();
  double print = fingerprint(recorder_->writer().get(checksum_dataset, frames - 1),
                             fingerprint(recorder_->writer().get("/field/potential", 0)));
  Archive archive;
  archive("frames", frames);
  archive("fingerprint", print);
  solver_->exchange(archive);
  history_.exchange(archive);
  save_checkpoint(output_, archive, problem_.start);
}

void Driver::drop_checkpoint() const {
  if (ranks_.is_lead()) remove_checkpoint(output_);
}

Summary Driver::drive(double max_seconds) {
  Stop stop;
  try {
    stop = step_until_stop(max_seconds);
    ranks_.together([&] { close(stop); });
  } catch (const StorageError& error) {
    stop = {Status::failed,
            fmt::format("{}; the frames up to now are kept, so resume once that is mended", error.what())};
    recorder_->commit();
    recorder_->set_status(stop.status, stop.reason, method());
    return {stop.status, stop.reason, progress(), true};
  }
  return {stop.status, stop.reason, progress(),
          stop.status == Status::interrupted || stop.status == Status::budget};
}

Driver::Stop Driver::step_until_stop(double max_seconds) {
  try {
    Stop stop;
    ranks_.together([&] { stop = step_to_end(max_seconds); });
    return stop;
  } catch (const Cancelled&) {
    return {Status::interrupted, "stopped on request " + place()};
  } catch (const SolverFailure& failure) {
    return {Status::failed, failure.what()};
  }
}

Driver::Stop Driver::step_to_end(double max_seconds) {
  checkpoint();
  const CancelScope scope(monitor_.stop);
  for (bool has_moved = true;;) {
    if (const auto end = has_moved ? reached_end() : std::nullopt) return *end;
    if (monitor_.stop != nullptr && *monitor_.stop) throw Cancelled{};
    has_moved = advance();
    if (monitor_.stepped) monitor_.stepped(progress());
    const double wait = plan_.config.output.checkpoint_seconds;
    if (ranks_.any(since_commit_.seconds() >=
                   (recorder_->has_pending_frames() ? std::min(wait, commit_seconds) : wait))) {
      commit();
      checkpoint();
    }
    if (ranks_.any(since_call_.seconds() > max_seconds) && recorder_->frames() < std::ssize(plan_.times)) {
      return {Status::budget,
              fmt::format("the limit of {:g} s ran out {}; resume it, or raise solver.max_seconds",
                          max_seconds, place())};
    }
  }
}

bool Driver::advance() {
  const double next_frame = plan_.times[recorder_->frames()];
  const bool has_moved = solver_->tally().time < next_frame && solver_->attempt(next_frame);
  if (has_moved) history_.add(solver_->tally());
  if (solver_->tally().time < next_frame) return has_moved;
  record_frame();
  return true;
}

std::optional<Driver::Stop> Driver::reached_end() {
  const Tally& tally = solver_->tally();
  if (!plan_.config.until_stationary()) {
    if (recorder_->frames() < std::ssize(plan_.times)) return std::nullopt;
    return Stop{Status::finished, fmt::format("reached t = {:g}", tally.time)};
  }
  if (tally.time * scales_.rate() > longest_wait_for_rest) {
    return Stop{Status::failed,
                fmt::format("still not stationary at t = {:.3g}; loosen solver.stationary_tolerance, "
                            "or give solver.until a time",
                            tally.time)};
  }
  const Unrest allowed = Unrest::allowed(scales_, settings_.stationary_tolerance);
  if (tally.speed > 10 * allowed.speed) return std::nullopt;
  const Particles& particles = solver_->particles();
  const Unrest unrest = measure_unrest(particles, instruments_.meter.measure(particles), problem_.flow);
  if (!unrest.within(allowed)) return std::nullopt;
  return Stop{
      Status::stationary,
      fmt::format("at rest at t = {:.6g}: speed {:.2g} <= {:.2g}, growth {:.2g} and turning {:.2g} <= {:.2g}",
                  tally.time, unrest.speed, allowed.speed, unrest.growth, unrest.turning, allowed.growth)};
}

void Driver::record_frame() {
  // A frame is finished even on a request to stop, since the run would have to store it then anyway.
  const CancelScope scope(recorder_->frames() == 0 ? monitor_.stop : nullptr);
  recorder_->add_frame(solver_->particles(), solver_->tally());
  if (monitor_.framed) monitor_.framed(progress(), solver_->particles());
}

void Driver::commit() {
  history_.write(recorder_->writer(), solver_->tally());
  recorder_->set_status(Status::running, "", method());
  recorder_->commit();
  since_commit_.restart();
}

// The checkpoint comes before the closing frame, which an unbroken run would not have.
void Driver::close(const Stop& stop) {
  const bool is_done = is_complete(stop.status);
  if (!is_done) {
    commit();
    checkpoint();
  }
  if (recorder_->times().back() < solver_->tally().time) record_frame();
  recorder_->finish_kernels(is_done);
  commit();
  recorder_->trim();
  recorder_->set_status(stop.status, stop.reason, method());
  recorder_->writer().sync();
  if (is_done) drop_checkpoint();
}

std::string Driver::method() const {
  const std::string_view present = solver_->present_method();
  return present.empty() ? settings_.method : std::string(present);
}

std::string Driver::place() const {
  const double end = plan_.config.solver.until;
  return fmt::format("at t = {:.6g}{}, with loss {:.6g}", solver_->tally().time,
                     std::isinf(end) ? ", not yet stationary" : fmt::format(" of {:g}", end),
                     solver_->tally().loss);
}

Progress Driver::progress() const {
  const Tally& tally = solver_->tally();
  return {tally.time,
          tally.loss,
          tally.steps,
          recorder_->frames(),
          plan_.config.until_stationary() ? 0 : std::ssize(plan_.times),
          since_call_.seconds()};
}

}  // namespace rhoflow
