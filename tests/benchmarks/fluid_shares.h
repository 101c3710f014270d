#pragma once

#include <string_view>
#include <vector>

#include "fluid/flow.h"

namespace bough::bench {

inline constexpr double cell_size = 0.67;  // m

inline Wind gusty_wind() {
  return Wind({.speed = 10, .profile = Profile::log, .turbulence_intensity = 0.2, .convection_speed = 10});
}

// What one kind of kernel costs for each cell in a step.
struct KernelShare {
  std::string_view name;
  double nanoseconds = 0;
  double bytes = 0;  // each value that it reads or writes, once; 0 for kernels that touch only the sides
};

// The medians over some steps, on the GPU or on one thread. The last share holds all other kernels.
std::vector<KernelShare> kernel_shares(Flow& flow, int steps);

double median(std::vector<double> values);

}  // namespace bough::bench
