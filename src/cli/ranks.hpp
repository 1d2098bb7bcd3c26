#pragma once

#include <memory>

#include "support/communicator.hpp"

namespace rhoflow::cli {

/// What mpirun or srun has told this process through its environment.
struct Launch {
  Index rank = 0, size = 1;
};
Launch find_launch();

/// Starts MPI, or in a build without it throws InputError. One of the files in transport/ defines it.
std::unique_ptr<Communicator> connect_ranks(const Launch& launch);

/// While it lives, ranks() are the launcher's processes, and they divide each machine's cores.
class RankScope {
 public:
  explicit RankScope(const Launch& launch);
  RankScope(const RankScope&) = delete;
  RankScope& operator=(const RankScope&) = delete;
  ~RankScope();

 private:
  std::unique_ptr<Communicator> connected_;
};

const Communicator& ranks();

/// Each rank repeats the small computations that steer a run, and all must get the same bits.
void require_like_ranks();

}  // namespace rhoflow::cli
