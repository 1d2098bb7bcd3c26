#include "support/communicator.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <future>

#include "support/failure.hpp"
#include "support/parallel.hpp"

namespace rhoflow {
namespace {

constexpr Index piece_numbers = Index{1} << 19;
constexpr std::chrono::milliseconds between_polls{50};

std::span<double> span_of(Vector& values) {
  return {values.data(), static_cast<std::size_t>(values.size())};
}

}  // namespace

const Communicator& Communicator::alone() {
  static const Communicator one(nullptr, 0, 1, 1);
  return one;
}

void Communicator::reduce(std::span<double> values, Transport::Operation operation) const {
  bytes_sent_ += static_cast<double>(values.size_bytes());
  transport_->reduce(values, operation);
}

void Communicator::swap(std::span<const double> out, Index to, std::span<double> in, Index from) const {
  bytes_sent_ += static_cast<double>(out.size_bytes());
  transport_->swap(out, to, in, from);
}

void Communicator::share_failure(const std::exception_ptr& failure) const {
  double has_failed = failure ? 1 : 0;
  reduce({&has_failed, 1}, Transport::Operation::max);
  if (has_failed == 0) return;
  const std::string own = failure ? encode_failure(failure) : "";
  const std::string worst = std::ranges::max(transport_->gather(own));
  // Keep the original if it is this rank's, since decoding loses its derived type.
  shared_failure_ = worst == own ? failure : decode_failure(worst);
  std::rethrow_exception(shared_failure_);
}

void Communicator::meet() const {
  if (size_ > 1) share_failure(nullptr);
}

void Communicator::add_up(Vector& values) const {
  meet();
  if (size_ > 1) reduce(span_of(values), Transport::Operation::sum);
}

double Communicator::reduced(double value, Transport::Operation operation) const {
  meet();
  if (size_ > 1) reduce({&value, 1}, operation);
  return value;
}

std::vector<std::string> Communicator::gather(std::string_view own) const {
  if (size_ == 1) return {std::string(own)};
  meet();
  bytes_sent_ += static_cast<double>(own.size());
  return transport_->gather(own);
}

Vector Communicator::join(const Vector& own) const {
  if (size_ == 1) return own;
  std::string bytes;
  for (const std::string& part :
       gather({reinterpret_cast<const char*>(own.data()), own.size() * sizeof(double)})) {
    bytes += part;
  }
  Vector all(bytes.size() / sizeof(double));
  std::ranges::copy(bytes, reinterpret_cast<char*>(all.data()));
  return all;
}

Vector Communicator::pass_on(const Vector& values) const {
  if (size_ == 1) return values;
  const Index next = (rank_ + 1) % size_, previous = (rank_ + size_ - 1) % size_;
  const auto count = static_cast<double>(values.size());
  double arriving = 0;
  meet();
  swap({&count, 1}, next, {&arriving, 1}, previous);
  Vector arrived(static_cast<Index>(arriving));
  meet();
  swap({values.data(), static_cast<std::size_t>(values.size())}, next, span_of(arrived), previous);
  return arrived;
}

void Communicator::through_lead(std::span<const double> out, std::span<double> in, bool is_inward,
                                const std::function<void(Index, std::span<double>)>& handle) const {
  const Vector counts = join(Vector::Constant(1, static_cast<double>(out.size() + in.size())));
  Vector buffer(std::min(piece_numbers, static_cast<Index>(counts.maxCoeff())));
  // The other ranks are in mid-transfer, so a failure must wait for its end.
  std::exception_ptr failure;
  Index offset = 0;
  const auto handle_piece = [&](std::span<double> piece) {
    try {
      if (!failure) handle(offset, piece);
    } catch (...) {
      failure = std::current_exception();
    }
    offset += std::ssize(piece);
  };
  for (Index owner = rank_; owner < (is_lead() ? size_ : rank_ + 1); ++owner) {
    const Blocks pieces{static_cast<Index>(counts[owner]), piece_numbers};
    for (Index k = 0; k < pieces.count(); ++k) {
      const std::span<double> piece = span_of(buffer).first(pieces.length(k));
      const Index sender = is_inward ? owner : 0, receiver = is_inward ? 0 : owner;
      if (is_inward && owner == rank_)
        std::ranges::copy(out.subspan(pieces.first(k), piece.size()), piece.begin());
      if (!is_inward && is_lead()) handle_piece(piece);
      if (owner != 0 && rank_ == sender) swap(piece, receiver, {}, Transport::nobody);
      if (owner != 0 && rank_ == receiver) swap({}, Transport::nobody, piece, sender);
      if (is_inward && is_lead()) handle_piece(piece);
      if (!is_inward && owner == rank_) std::ranges::copy(piece, in.begin() + pieces.first(k));
    }
  }
  if (size_ > 1) return share_failure(failure);
  if (failure) std::rethrow_exception(failure);
}

void Communicator::collect(std::span<const double> own,
                           const std::function<void(Index, std::span<double>)>& take) const {
  through_lead(own, {}, true, take);
}

void Communicator::deal(std::span<double> own,
                        const std::function<void(Index, std::span<double>)>& fill) const {
  through_lead({}, own, false, fill);
}

void Communicator::together(const std::function<void()>& work) const {
  if (size_ == 1) return work();
  std::exception_ptr failure;
  try {
    work();
  } catch (...) {
    failure = std::current_exception();
    if (failure == shared_failure_) throw;
  }
  share_failure(failure);
}

void Communicator::apart(const std::atomic<bool>* stop,
                         const std::function<void(const std::atomic<bool>*)>& work) const {
  if (size_ == 1) return work(stop);
  meet();
  std::atomic<bool> all_stop = false;
  std::promise<void> ended;
  // While the work goes on, only this thread talks to the other ranks.
  std::future<void> watcher = std::async(std::launch::async, [&, end = ended.get_future()] {
    for (std::array<double, 2> stops_and_works{0, 1}; stops_and_works[1] > 0;) {
      stops_and_works[1] = end.wait_for(between_polls) == std::future_status::ready ? 0 : 1;
      stops_and_works[0] = all_stop || (stop != nullptr && *stop) ? 1 : 0;
      reduce(stops_and_works, Transport::Operation::max);
      if (stops_and_works[0] > 0) all_stop = true;
    }
  });
  std::exception_ptr failure;
  try {
    work(&all_stop);
  } catch (...) {
    failure = std::current_exception();
    all_stop = true;
  }
  ended.set_value();
  watcher.get();
  share_failure(failure);
}

}  // namespace rhoflow
