#include "commands/limit/batch.hpp"

#include <cmath>

#include "cuda/scope.hpp"
#include "support/members.hpp"

namespace rhoflow {
namespace {

// What the lead tells the other ranks.
struct Order {
  LimitLevel level;
  Runner::Result result;
  std::vector<Draw> draws;

  // The level and the result, and then a row for each draw.
  Vector packed() const {
    Matrix rows(draws.size() + 1, 3);
    rows.row(0) << product(level.width), level.tolerance, static_cast<int>(result);
    for (Index k = 0; k < std::ssize(draws); ++k)
      rows.row(k + 1) << product(draws[k].width), product(draws[k].index), static_cast<int>(draws[k].role);
    return VectorView(rows.data(), rows.size());
  }

  static Order unpack(const Vector& packed) {
    const MatrixView rows(packed.data(), packed.size() / 3, 3);
    Order order{{.width = std::llround(rows(0, 0)), .tolerance = rows(0, 1)},
                static_cast<Runner::Result>(std::lround(rows(0, 2))),
                {}};
    for (Index k = 1; k < rows.rows(); ++k) {
      order.draws.push_back({std::llround(rows(k, 0)), order.level.tolerance, std::llround(rows(k, 1)),
                             static_cast<Role>(std::lround(rows(k, 2)))});
    }
    return order;
  }
};

// Stops every rank if one gives up, and then throws its reason on all.
void work_apart(const Study& study, const std::function<void()>& work) {
  std::string reason;
  try {
    study.ranks.apart(study.stop, [&](const std::atomic<bool>* stop) {
      const CancelScope scope(stop);
      try {
        work();
      } catch (const GiveUp& end) {
        reason = static_cast<char>(end.status) + end.reason;
        throw Cancelled{};
      }
    });
  } catch (const Cancelled&) {
    reason = std::ranges::max(study.ranks.gather(reason));
    if (reason.empty()) throw;
    throw GiveUp{static_cast<Status>(reason.front()), reason.substr(1)};
  }
}

// A draw always goes to the same rank, which may have kept its run.
std::vector<Vector> carry_out(const Study& study, Runner& runner, const Order& order) {
  const Communicator& ranks = study.ranks;
  std::vector<Index> own;
  for (Index k = 0; k < std::ssize(order.draws); ++k) {
    const Draw& draw = order.draws[k];
    if ((draw.index + 2 * static_cast<Index>(draw.role)) % ranks.size() == ranks.rank()) own.push_back(k);
  }
  if (order.result == Runner::Result::curves) runner.begin_level(order.level);
  std::vector<Vector> results(order.draws.size());
  work_apart(study, [&] {
    const cuda::Scope device(study.config);
    for_each_member(std::ssize(own), runner.family().fit(order.level, thread_count(), ranks),
                    [&](Index k) { results[own[k]] = runner.run(order.draws[own[k]], order.result); });
  });
  for (Vector& result : results) {
    if (ranks.size() > 1) result = ranks.join(result);
  }
  return results;
}

}  // namespace

std::vector<Vector> run_batch(const Study& study, Runner& runner, const LimitLevel& level,
                              const std::vector<Draw>& draws, Runner::Result result) {
  return carry_out(study, runner, Order::unpack(study.ranks.join(Order{level, result, draws}.packed())));
}

void serve_batches(const Study& study, Runner& runner) {
  for (Vector order; (order = study.ranks.join({})).size() > 0;) {
    // The lead has the same exception, and says what follows.
    try {
      carry_out(study, runner, Order::unpack(order));
    } catch (const GiveUp&) {
    } catch (const Cancelled&) {
    }
  }
}

void dismiss_ranks(const Study& study) {
  study.ranks.join({});
}

}  // namespace rhoflow
