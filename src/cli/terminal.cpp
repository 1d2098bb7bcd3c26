#include "cli/terminal.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>

#include "cli/ranks.hpp"
#include "support/parallel.hpp"
#include "support/simd/target.hpp"

namespace rhoflow::cli {
namespace {

constexpr double seconds_between_bars = 0.1, seconds_between_lines = 10;
constexpr Index bar_width = 20;

std::atomic<bool> stop_requested = false;
std::atomic<int> first_signal = 0;

void on_signal(int number) {
  if (!stop_requested.exchange(true)) first_signal = number;
}

std::string bar(const Progress& progress) {
  // Where the end is not known, one mark travels along the bar.
  const bool has_end = progress.planned_frames > 0;
  const Index marks = has_end ? progress.frames * bar_width / progress.planned_frames : 1;
  const Index lead = has_end ? 0 : progress.frames % bar_width;
  return fmt::format("[{0:.<{1}}{0:#<{2}}{0:.<{3}}] ", "", lead, marks, bar_width - lead - marks);
}

std::size_t terminal_width() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

// A closed pipe or terminal is no reason to lose a run, so failures are ignored.
void write_out(const std::string& text) {
  if (ranks().is_lead()) std::fputs(text.c_str(), stderr);
}

}  // namespace

const std::atomic<bool>* catch_stop_signals() {
  std::signal(SIGINT, on_signal);
  std::signal(SIGTERM, on_signal);
  // Job schedulers send these before they kill. A signal that is ignored, as SIGHUP is under nohup, stays so.
  for (const int number : {SIGHUP, SIGUSR1, SIGUSR2, SIGXCPU}) {
    if (std::signal(number, on_signal) == SIG_IGN) std::signal(number, SIG_IGN);
  }
  std::signal(SIGPIPE, SIG_IGN);
  return &stop_requested;
}

int caught_signal() {
  return first_signal;
}

bool hand_over_to_lead() {
  first_signal = static_cast<int>(ranks().max(first_signal));
  return ranks().is_lead();
}

Terminal::Terminal(bool quiet)
    : quiet_(quiet),
      is_interactive_(isatty(STDERR_FILENO) != 0),
      next_report_(is_interactive_ ? 0 : seconds_between_lines) {}

Monitor Terminal::monitor() {
  Monitor monitor;
  monitor.stop = catch_stop_signals();
  monitor.note = [this](const std::string& note) { say("note: " + note); };
  if (quiet_) return monitor;
  monitor.described = [this](const Data& /*data*/, const std::string& description,
                             const std::string& method) {
    const std::string on_ranks = ranks().size() > 1 ? fmt::format("{} ranks of ", ranks().size()) : "";
    say(fmt::format("{}; solver {} on {}{} thread{}, {}", description, method, on_ranks, thread_count(),
                    thread_count() == 1 ? "" : "s", simd::target_name()));
  };
  monitor.stepped = [this](const Progress& progress) { show(progress); };
  return monitor;
}

void Terminal::say(const std::string& line) {
  clear_bar();
  write_out(line + "\n");
}

void Terminal::clear_bar() {
  if (has_bar_) write_out("\r\033[K");
  has_bar_ = false;
}

void Terminal::show(const Progress& progress) {
  if (progress.seconds < next_report_) return;
  next_report_ =
      progress.seconds +
      (is_interactive_ ? seconds_between_bars : std::max(seconds_between_lines, progress.seconds / 10));
  const std::string line = fmt::format("t = {:<9.4g} loss {:<9.3e}  {} steps  {:.1f} s", progress.time,
                                       progress.loss, progress.steps, progress.seconds);
  if (!is_interactive_) return say(line);
  write_out("\r" + (bar(progress) + line).substr(0, terminal_width() - 1) + "\033[K");
  has_bar_ = true;
}

}  // namespace rhoflow::cli
