// The main loop of one pass: its steps, checks and frames. driver_start.cpp sets up or restores its state.
#include "run/driver.hpp"

#include <fmt/format.h>

#include <cmath>

#include "config/method.hpp"
#include "support/parallel.hpp"

namespace rhoflow {
namespace {

// New frames are flushed to disk at most every `commit_seconds`, and at most every `flushes_between_commits`
// times the duration of the last flush. Longer waits lose more frames to a kill; shorter ones spend more of
// the run waiting for the disk.
constexpr double commit_seconds = 0.25, flushes_between_commits = 30;

}  // namespace

Driver::Stop Driver::drive(double max_seconds) {
  try {
    Stop stop;
    ranks_.together([&] { stop = step_to_end(max_seconds); });
    return stop;
  } catch (const Cancelled&) {
    return {Status::interrupted, "stopped on request " + place()};
  } catch (const SolverFailure& failure) {
    return {Status::failed, failure.what()};
  } catch (const ModelFailure& failure) {
    return {Status::failed, fmt::format("after t = {:.6g}, {}", solver_->statistics().time, failure.what())};
  }
}

Driver::Stop Driver::step_to_end(double max_seconds) {
  if (!storage_.is_memory()) checkpoint();
  const CancelScope scope(monitor_.stop);
  double frame_wait = commit_seconds;
  while (!has_ended()) {
    if (monitor_.stop != nullptr && *monitor_.stop) throw Cancelled{};
    if (work() > pass_.most_work) return {Status::inexact, refinement_too_costly()};
    if (!is_worth_ending()) return {Status::running, ""};
    const Index frames = recorder_->frames();
    advance();
    if (monitor_.stepped) monitor_.stepped(progress());
    if (pace_check_ && recorder_->frames() > frames) {
      if (const auto objection = pace_check_->objection(solver_->statistics()))
        return {Status::budget, *objection};
    }
    const double wait = plan_.config.output.checkpoint_seconds;
    // A run in memory cannot survive a kill, so it needs no periodic checkpoint.
    if (!storage_.is_memory() &&
        ranks_.any(since_commit_.seconds() >=
                   (recorder_->has_pending_frames() ? std::min(wait, frame_wait) : wait))) {
      const Stopwatch flush;
      save();
      frame_wait = std::max(commit_seconds, flushes_between_commits * flush.seconds());
    }
    if (ranks_.any(since_call_.seconds() > max_seconds) && !has_ended()) {
      return {Status::budget,
              fmt::format("the time budget of {:g} s ran out {}; resume it, or raise solver.max_seconds",
                          max_seconds, place())};
    }
  }
  return ending();
}

// Does the next unit of work. The choice depends only on checkpointed state, so a resumed run repeats an
// unbroken one exactly.
void Driver::advance() {
  if (error_check_ && error_check_->frames() < recorder_->frames()) return check_kept_frame();
  if (rest_check_ && rest_check_->is_due(solver_->statistics())) return rest_check_->look(*solver_);
  const double time = next_frame_time();
  if (solver_->statistics().time < time) {
    // Step past frames and interpolate them where possible. Not in a limit, whose check of the time stepping
    // forces shorter steps by adding frames.
    const bool passes_frames = !rest_check_ && !plan_.config.limit.is_sought && solver_->has_dense_output();
    if (solver_->attempt(passes_frames ? plan_.times.back() : time)) history_.add(solver_->statistics());
    return;
  }
  if (!error_check_) return record_frame(time, solver_->state_at(time), std::nan(""));
  const ErrorCheck::Frame frame{time, solver_->statistics().steps};
  if (!error_check_->has_reached(frame)) return error_check_->step_towards(frame);
  const Vector weights = solver_->state_at(time);
  record_frame(time, weights, error_check_->error_at(frame, weights));
  error_check_->pass(frame);
}

// Advances the companion through a frame that is already recorded. This is needed when a run is extended,
// since the flow can amplify errors made before the old end, and when the cheap companion restarts from t =
// 0.
void Driver::check_kept_frame() {
  const Index index = error_check_->frames();
  const ErrorCheck::Frame frame{recorder_->times()[index], std::llround(steps_[index])};
  if (!error_check_->has_reached(frame)) return error_check_->step_towards(frame);
  if (recorder_->has_weights(index) && !error_check_->is_catching_up())
    accuracy_.errors[index] = error_check_->error_at(frame, recorder_->weights(index));
  error_check_->pass(frame);
}

double Driver::next_frame_time() const {
  const bool is_decided = rest_check_ && rest_check_->verdict() != RestCheck::Verdict::none;
  return is_decided ? solver_->statistics().time : plan_.times[recorder_->frames()];
}

bool Driver::has_ended() const {
  if (error_check_ && error_check_->frames() < recorder_->frames()) return false;
  if (!rest_check_) return recorder_->frames() == std::ssize(plan_.times);
  return rest_check_->verdict() != RestCheck::Verdict::none &&
         recorder_->times().back() == solver_->statistics().time;
}

Driver::Stop Driver::ending() {
  if (!rest_check_) return {Status::finished, fmt::format("reached t = {:g}", solver_->statistics().time)};
  const CancelScope scope(nullptr);
  return {rest_check_->verdict() == RestCheck::Verdict::at_rest ? Status::stationary : Status::failed,
          rest_check_->reason(*solver_)};
}

// A costly first pass is suspended once its errors show that a tighter pass will replace it.
bool Driver::is_worth_ending() const {
  return pass_.index > 0 || pass_.must_end || !error_check_ || error_check_->frames() < recorder_->frames() ||
         work() * model_.traits().velocity_cost < budget::telling || !has_clearly_missed(accuracy_);
}

// Frames are evenly spaced in log t, and each interval takes roughly the same work.
double Driver::forecast_work() const {
  return rest_check_ ? work() : work() * product(plan_.times.size()) / product(recorder_->frames());
}

void Driver::record_frame(double time, const Vector& weights, double error) {
  // Only the first frame can be cancelled. On a later stop request, close() would have to record it anyway.
  const CancelScope scope(recorder_->frames() == 0 ? monitor_.stop : nullptr);
  Statistics statistics = solver_->statistics();
  statistics.time = time;
  recorder_->add_frame(weights, statistics);
  accuracy_.times.push_back(time);
  accuracy_.errors.push_back(error);
  steps_.push_back(static_cast<double>(statistics.steps));
  if (monitor_.framed || monitor_.framed_arrays) model_.show_frame(monitor_, progress_at_frame(), weights);
}

// The time of the last frame of a run that stops early: the solver's time, but no later than the next planned
// frame. If the last step already contains a frame, that frame is the last.
double Driver::closing_time() const {
  const double last = recorder_->times().back(), now = solver_->statistics().time;
  if (last > solver_->earliest_time()) return last;
  return recorder_->frames() < std::ssize(plan_.times) ? std::min(now, plan_.times[recorder_->frames()])
                                                       : now;
}

// Takes the loss from the frame: the solver's may be that of a minibatch, or of a later time.
Progress Driver::progress_at_frame() const {
  Progress then = progress();
  then.time = recorder_->times().back();
  if (ranks_.is_lead()) then.loss = recorder_->writer().get("/diagnostics/loss", recorder_->frames() - 1)[0];
  return then;
}

void Driver::commit() {
  RunWriter& writer = recorder_->writer();
  history_.write(writer, solver_->statistics());
  writer.put(error_dataset, 0, accuracy_.errors);
  writer.put(tolerance_dataset, 0, pass_.tolerance);
  writer.put(reliable_dataset, 0, accuracy_.reliable_until());
  recorder_->set_status(Status::running, "", methods());
  recorder_->commit();
  since_commit_.restart();
}

void Driver::save() {
  commit();
  checkpoint();
}

// The checkpoint is saved before the closing frame, which an unbroken run would not have and a resumed run
// must therefore drop.
Summary Driver::close(const Stop& stop) {
  const bool is_done = rhoflow::has_ended(stop.status);
  ranks_.together([&] {
    if (!is_done) save();
    try {
      const double end = closing_time();
      const Vector weights = solver_->state_at(end);
      if (recorder_->times().back() < end) record_frame(end, weights, std::nan(""));
      recorder_->finish_kernels(is_done, weights);
    } catch (const ModelFailure&) {
      // If the user's model stopped the run by throwing, it may throw again here. Keep the earlier frames.
      if (is_done) throw;
    }
    commit();
    recorder_->trim();
    recorder_->set_status(stop.status, stop.reason, methods());
    recorder_->writer().sync();
    if (is_done && ranks_.is_lead()) remove_working_files(output_, storage_);
  });
  return summary(stop, stop.status == Status::interrupted || stop.status == Status::budget);
}

Summary Driver::abandon(const StorageError& error) {
  const Stop stop{
      Status::failed,
      fmt::format("{}; the frames up to now are kept, so resume once that is fixed", error.what())};
  commit();
  recorder_->set_status(stop.status, stop.reason, methods());
  return summary(stop, true);
}

Summary Driver::summary(const Stop& stop, bool can_resume) const {
  return {stop.status,
          stop.reason,
          progress_at_frame(),
          can_resume,
          accuracy_.largest_error(),
          accuracy_.reliable_until()};
}

double Driver::work() const {
  return solver_->statistics().work + (error_check_ ? error_check_->work() : 0) +
         (rest_check_ ? rest_check_->work() : 0);
}

Methods Driver::methods() const {
  const SolverSettings& settings = solver_plan_.solver;
  const std::string_view present = solver_->present_method();
  const std::string last = present.empty() ? settings.method : std::string(present);
  if (!method_named(last).keeps_balance) return {last, "", settings.precision};
  return {last, last != settings.method ? settings.method : earlier_method_, settings.precision};
}

std::string Driver::place() const {
  const double end = plan_.config.solver.until;
  const Statistics& now = solver_->statistics();
  return fmt::format("at t = {:.6g}{}{}", closing_time(),
                     std::isinf(end) ? ", not yet stationary" : fmt::format(" of {:g}", end),
                     closing_time() == now.time ? fmt::format(", with loss {:.6g}", now.loss) : "");
}

Progress Driver::progress() const {
  const Statistics& statistics = solver_->statistics();
  return {statistics.time,
          statistics.loss,
          statistics.steps,
          recorder_->frames(),
          plan_.config.until_stationary() ? 0 : std::ssize(plan_.times),
          since_call_.seconds(),
          pass_.index};
}

}  // namespace rhoflow
