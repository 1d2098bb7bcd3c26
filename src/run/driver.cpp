// The loop of one pass: its steps, checks and frames. driver_start.cpp has the ways into it.
#include "run/driver.hpp"

#include <fmt/format.h>

#include <cmath>

#include "config/method.hpp"
#include "support/parallel.hpp"

namespace rhoflow {
namespace {

// Frames share one flush of the disk if they come faster than this, or than this many times the last flush.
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
  }
}

Driver::Stop Driver::step_to_end(double max_seconds) {
  if (!storage_.is_memory()) checkpoint();
  const CancelScope scope(monitor_.stop);
  double frame_wait = commit_seconds;
  while (!has_ended()) {
    if (monitor_.stop != nullptr && *monitor_.stop) throw Cancelled{};
    if (work() > pass_.most_work) return {Status::inexact, refinement_too_dear()};
    const Index frames = recorder_->frames();
    advance();
    if (monitor_.stepped) monitor_.stepped(progress());
    if (pace_check_ && recorder_->frames() > frames) {
      if (const auto objection = pace_check_->objection(solver_->statistics()))
        return {Status::budget, *objection};
    }
    const double wait = plan_.config.output.checkpoint_seconds;
    // Nothing in memory survives a kill.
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

// Does the next piece of work, which follows from the state alone: so a resumed run does the same.
void Driver::advance() {
  if (error_check_ && error_check_->frames() < recorder_->frames()) return check_kept_frame();
  if (rest_check_ && rest_check_->is_due(solver_->statistics())) return rest_check_->look(*solver_);
  const double time = next_frame_time();
  if (solver_->statistics().time < time) {
    if (solver_->attempt(time)) history_.add(solver_->statistics());
    return;
  }
  if (!error_check_) return record_frame(std::nan(""));
  const ErrorCheck::Frame frame{time, solver_->statistics().steps};
  if (!error_check_->has_reached(frame)) return error_check_->step_towards(frame);
  record_frame(error_check_->error_at(frame, solver_->state()));
  error_check_->pass(frame);
}

// An extension can amplify errors that were made before it, so the companion goes through the kept frames
// too. So does one that takes over from a stricter one.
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

void Driver::record_frame(double error) {
  // A frame is finished even on a request to stop, since the run would have to store it then anyway.
  const CancelScope scope(recorder_->frames() == 0 ? monitor_.stop : nullptr);
  recorder_->add_frame(solver_->state(), solver_->statistics());
  accuracy_.times.push_back(solver_->statistics().time);
  accuracy_.errors.push_back(error);
  steps_.push_back(static_cast<double>(solver_->statistics().steps));
  model_.show_frame(monitor_, progress(), solver_->state());
}

void Driver::commit() {
  RunWriter& writer = recorder_->writer();
  history_.write(writer, solver_->statistics());
  writer.put(error_dataset, 0, accuracy_.errors);
  writer.put(tolerance_dataset, 0, pass_.tolerance);
  writer.put(reliable_dataset, 0, accuracy_.reliable_until());
  recorder_->set_status(Status::running, "", method());
  recorder_->commit();
  since_commit_.restart();
}

void Driver::save() {
  commit();
  checkpoint();
}

// The checkpoint comes before the closing frame, which an unbroken run would not have.
Summary Driver::close(const Stop& stop) {
  const bool is_done = rhoflow::has_ended(stop.status);
  ranks_.together([&] {
    if (!is_done) save();
    if (recorder_->times().back() < solver_->statistics().time) record_frame(std::nan(""));
    recorder_->finish_kernels(is_done, solver_->state());
    commit();
    recorder_->trim();
    recorder_->set_status(stop.status, stop.reason, method());
    recorder_->writer().sync();
    if (is_done && ranks_.is_lead()) remove_working_files(output_, storage_);
  });
  return summary(stop, stop.status == Status::interrupted || stop.status == Status::budget);
}

Summary Driver::abandon(const StorageError& error) {
  const Stop stop{
      Status::failed,
      fmt::format("{}; the frames up to now are kept, so resume once that is mended", error.what())};
  commit();
  recorder_->set_status(stop.status, stop.reason, method());
  return summary(stop, true);
}

Summary Driver::summary(const Stop& stop, bool can_resume) const {
  return {stop.status,
          stop.reason,
          progress(),
          can_resume,
          accuracy_.largest_error(),
          accuracy_.reliable_until()};
}

double Driver::work() const {
  return solver_->statistics().work + (error_check_ ? error_check_->work() : 0) +
         (rest_check_ ? rest_check_->work() : 0);
}

std::string Driver::method() const {
  const std::string_view present = solver_->present_method();
  std::string method = present.empty() ? settings_.method : std::string(present);
  // It keeps the balance that it is handed, so its name alone would promise too much.
  const bool took_over =
      method_named(method).keeps_balance && (settings_.method != method || has_other_past_);
  return took_over ? "explicit+" + method : method;
}

std::string Driver::place() const {
  const double end = plan_.config.solver.until;
  return fmt::format("at t = {:.6g}{}, with loss {:.6g}", solver_->statistics().time,
                     std::isinf(end) ? ", not yet stationary" : fmt::format(" of {:g}", end),
                     solver_->statistics().loss);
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
