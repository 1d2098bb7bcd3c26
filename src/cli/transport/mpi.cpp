// All of MPI. Its own errors abort every rank, which is its default.
#include <fmt/format.h>
#include <mpi.h>

#include <boost/numeric/conversion/cast.hpp>
#include <numeric>

#include "cli/ranks.hpp"
#include "rhoflow/errors.hpp"

namespace rhoflow::cli {
namespace {

template <class Count>
int as_int(Count count) {
  return boost::numeric_cast<int>(count);
}

int size_of(MPI_Comm group) {
  int size = 0;
  MPI_Comm_size(group, &size);
  return size;
}

class Mpi : public Transport {
 public:
  Mpi() {
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided);
  }
  Mpi(const Mpi&) = delete;
  Mpi& operator=(const Mpi&) = delete;
  ~Mpi() override { MPI_Finalize(); }

  void reduce(std::span<double> values, Operation operation) override {
    MPI_Allreduce(MPI_IN_PLACE, values.data(), as_int(values.size()), MPI_DOUBLE,
                  operation == Operation::sum ? MPI_SUM : MPI_MAX, MPI_COMM_WORLD);
  }

  std::vector<std::string> gather(std::string_view own) override {
    const int length = as_int(own.size());
    std::vector<int> lengths(size_of(MPI_COMM_WORLD)), starts(lengths.size());
    MPI_Allgather(&length, 1, MPI_INT, lengths.data(), 1, MPI_INT, MPI_COMM_WORLD);
    std::string all(as_int(std::reduce(lengths.begin(), lengths.end(), Index{0})), '\0');
    std::exclusive_scan(lengths.begin(), lengths.end(), starts.begin(), 0);
    MPI_Allgatherv(own.data(), length, MPI_CHAR, all.data(), lengths.data(), starts.data(), MPI_CHAR,
                   MPI_COMM_WORLD);
    std::vector<std::string> parts(lengths.size());
    for (std::size_t rank = 0; rank < parts.size(); ++rank)
      parts[rank] = all.substr(starts[rank], lengths[rank]);
    return parts;
  }

  void swap(std::span<const double> out, Index to, std::span<double> in, Index from) override {
    const auto partner = [](Index rank) { return rank == nobody ? MPI_PROC_NULL : as_int(rank); };
    MPI_Sendrecv(out.data(), as_int(out.size()), MPI_DOUBLE, partner(to), 0, in.data(), as_int(in.size()),
                 MPI_DOUBLE, partner(from), 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
};

}  // namespace

std::unique_ptr<Communicator> connect_ranks(const Launch& launch) {
  auto transport = std::make_unique<Mpi>();
  if (size_of(MPI_COMM_WORLD) != launch.size) {
    throw InputError(
        fmt::format("started on {} ranks, but MPI sees {}; use the mpirun of the MPI that built it",
                    launch.size, size_of(MPI_COMM_WORLD)));
  }
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm machine = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
  const int neighbours = size_of(machine);
  MPI_Comm_free(&machine);
  return std::make_unique<Communicator>(std::move(transport), rank, launch.size, neighbours);
}

}  // namespace rhoflow::cli
