#include "core/timers.h"

#include <cxxabi.h>
#include <cstdlib>
#include <string_view>

#include "core/error.h"

namespace bough {
namespace {

std::string source_name(const std::type_info& type) {
  char* demangled = abi::__cxa_demangle(type.name(), nullptr, nullptr, nullptr);
  std::string name = demangled != nullptr ? demangled : type.name();
  std::free(demangled);
  constexpr std::string_view prefix = "bough::";
  for (auto at = name.find(prefix); at != std::string::npos; at = name.find(prefix))
    name.erase(at, prefix.size());
  return name;
}

}  // namespace

void KernelTimer::Launch::begin(Backend backend, const std::type_info& kernel) {
  synchronize(backend);
  backend_ = backend;
  entry_ = &active->entries_[&kernel];
  ++entry_->launches;
  watch_.emplace();
}

void KernelTimer::Launch::end() noexcept {
  try {
    synchronize(backend_);
  } catch (const RunError&) {
    return;  // A GPU that has failed fails the next call too, which can throw.
  }
  if (watch_) entry_->seconds += watch_->seconds();
}

std::map<std::string, KernelTimer::Entry> KernelTimer::entries() const {
  std::map<std::string, Entry> named;
  for (const auto& [type, entry] : entries_) named[source_name(*type)] = entry;
  return named;
}

}  // namespace bough
