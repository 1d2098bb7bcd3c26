#pragma once

#include <atomic>
#include <exception>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "rhoflow/arrays.hpp"

namespace rhoflow {

/// What a Communicator needs of MPI.
class Transport {
 public:
  enum class Operation { sum, max };
  static constexpr Index nobody = -1;

  virtual ~Transport() = default;
  virtual void reduce(std::span<double> values, Operation operation) = 0;
  /// Every rank's bytes, on every rank.
  virtual std::vector<std::string> gather(std::string_view own) = 0;
  /// Sends and receives at once. Either partner may be `nobody`.
  virtual void swap(std::span<const double> out, Index to, std::span<double> in, Index from) = 0;
};

/// The processes, or ranks, that share a piece of work. All must make the same calls in the same order, and
/// never from a task of parallel_for. Rank 0 is the lead, which alone writes and reports.
///
/// Each call begins with an all-reduce of a failure flag. A rank that has thrown joins that from the
/// enclosing together(), and the others then throw the same exception from their call. So a failure cannot
/// cause a deadlock.
class Communicator {
 public:
  /// One rank, for which every call is trivial.
  static const Communicator& alone();
  Communicator(std::unique_ptr<Transport> transport, Index rank, Index size, Index neighbours)
      : transport_(std::move(transport)), rank_(rank), size_(size), neighbours_(neighbours) {}

  Index rank() const { return rank_; }
  Index size() const { return size_; }
  bool is_lead() const { return rank_ == 0; }
  /// The ranks that share this machine, with this one.
  Index neighbours() const { return neighbours_; }
  /// The bytes that this rank has sent so far.
  double bytes_sent() const { return bytes_sent_; }

  /// A barrier.
  void meet() const;
  void add_up(Vector& values) const;
  double sum(double value) const { return reduced(value, Transport::Operation::sum); }
  double max(double value) const { return reduced(value, Transport::Operation::max); }
  bool any(bool holds) const { return max(holds ? 1 : 0) > 0; }
  std::vector<std::string> gather(std::string_view own) const;
  /// Every rank's numbers, end to end.
  Vector join(const Vector& own) const;
  /// Gives `values` to the next rank round the ring, and returns those of the one before.
  Vector pass_on(const Vector& values) const;

  /// A gather: the lead's `take(offset, piece)` sees every rank's numbers in order, a few megabytes at a
  /// time.
  void collect(std::span<const double> own, const std::function<void(Index, std::span<double>)>& take) const;
  /// A scatter: the lead's `fill(offset, piece)` supplies them.
  void deal(std::span<double> own, const std::function<void(Index, std::span<double>)>& fill) const;

  /// If `work` throws on any rank, this throws the most severe such exception on all.
  void together(const std::function<void()>& work) const;
  /// The same for a `work(stop)` that does not communicate. Its flag is raised once any rank has thrown, or
  /// has seen its own `stop`, which may be null.
  void apart(const std::atomic<bool>* stop, const std::function<void(const std::atomic<bool>*)>& work) const;

 private:
  void share_failure(const std::exception_ptr& failure) const;
  void reduce(std::span<double> values, Transport::Operation operation) const;
  double reduced(double value, Transport::Operation operation) const;
  void swap(std::span<const double> out, Index to, std::span<double> in, Index from) const;
  void through_lead(std::span<const double> out, std::span<double> in, bool is_inward,
                    const std::function<void(Index, std::span<double>)>& handle) const;

  std::unique_ptr<Transport> transport_;
  Index rank_, size_, neighbours_;
  mutable std::exception_ptr shared_failure_;  ///< The last exception thrown on all the ranks.
  mutable double bytes_sent_ = 0;
};

}  // namespace rhoflow
