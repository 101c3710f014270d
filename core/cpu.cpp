#include "core/cpu.h"

#include <sys/resource.h>
#include <unistd.h>
#ifdef __x86_64__
#include <xmmintrin.h>
#endif

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <limits>
#include <string>

namespace bough::cpu {
namespace {

constexpr std::size_t unlimited = std::numeric_limits<std::size_t>::max();

InstructionSet best_instruction_set() {
#ifdef __x86_64__
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return InstructionSet::baseline;
  const bool avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
                      __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl");
  return avx512 ? InstructionSet::avx512 : InstructionSet::avx2;
#else
  return InstructionSet::baseline;
#endif
}

InstructionSet chosen_instruction_set() {
  const InstructionSet best = best_instruction_set();
  const char* wanted = std::getenv("BOUGH_ISA");
  for (const InstructionSet set : {InstructionSet::baseline, InstructionSet::avx2}) {
    if (wanted != nullptr && name_of(set) == wanted) return std::min(set, best);
  }
  return best;
}

// From a line such as "MemAvailable: 1024 kB"; zero if there is none.
std::size_t bytes_listed(const char* file, std::string_view label) {
  std::ifstream lines(file);
  for (std::string word; lines >> word;) {
    std::size_t kibibytes = 0;
    if (word == label && lines >> kibibytes) return kibibytes * 1024;
  }
  return 0;
}

std::size_t free_system_memory() {
  if (const std::size_t bytes = bytes_listed("/proc/meminfo", "MemAvailable:"); bytes > 0) return bytes;
  return static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES)) * static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
}

std::size_t limit_in(const std::filesystem::path& file) {
  std::size_t bytes = 0;
  return std::ifstream(file) >> bytes ? bytes : unlimited;
}

// Containers and Slurm jobs are capped by a control group, or by one of its ancestors.
std::size_t control_group_limit() {
  std::size_t limit = unlimited;
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const bool version2 = line.starts_with("0::");
    if (!version2 && line.find(":memory:") == std::string::npos) continue;
    std::filesystem::path folder = version2 ? "/sys/fs/cgroup" : "/sys/fs/cgroup/memory";
    const char* file = version2 ? "memory.max" : "memory.limit_in_bytes";
    limit = std::min(limit, limit_in(folder / file));
    for (const auto& part : std::filesystem::path(line.substr(line.rfind(':') + 1)).relative_path()) {
      folder /= part;
      limit = std::min(limit, limit_in(folder / file));
    }
  }
  return limit;
}

std::size_t address_space_limit() {
  rlimit limit{};
  return getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY ? limit.rlim_cur : unlimited;
}

}  // namespace

InstructionSet instruction_set() {
  static const InstructionSet set = chosen_instruction_set();
  return set;
}

std::string_view name_of(InstructionSet set) {
  return set == InstructionSet::avx512 ? "avx512" : set == InstructionSet::avx2 ? "avx2" : "baseline";
}

// getrusage() would count what the parent held before exec.
std::size_t peak_memory() { return bytes_listed("/proc/self/status", "VmHWM:"); }

std::size_t available_memory() {
  return std::min({free_system_memory(), control_group_limit(), address_space_limit()});
}

#ifdef __x86_64__
FlushDenormals::FlushDenormals() : saved_(_mm_getcsr()) {
  constexpr unsigned flush_results_and_inputs = 0x8040;
  _mm_setcsr(saved_ | flush_results_and_inputs);
}
FlushDenormals::~FlushDenormals() { _mm_setcsr(saved_); }
#else
FlushDenormals::FlushDenormals() = default;
FlushDenormals::~FlushDenormals() = default;
#endif

}  // namespace bough::cpu
