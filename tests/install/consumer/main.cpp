#include <iostream>
#include <rhoflow/rhoflow.hpp>

int main() {
  const rhoflow::Config config = rhoflow::parse_config("particles.count = 50");
  rhoflow::run(config, "consumer.h5", rhoflow::Existing::replace);
  const rhoflow::RunFile file("consumer.h5");
  const rhoflow::Vector loss = file.values("/diagnostics/loss");
  std::cout << "the loss falls from " << loss[0] << " to " << loss[loss.size() - 1] << '\n';
  return rhoflow::verify(file).passed() ? 0 : 1;
}
