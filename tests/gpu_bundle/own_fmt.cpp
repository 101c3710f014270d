// Debian's fmt is shared only. This compiles the few functions that the bundle takes from it, so that the
// linker drops the library.

#undef FMT_SHARED
#define FMT_HEADER_ONLY
#include <fmt/format.h>

namespace bough {

// NOLINTNEXTLINE(misc-use-internal-linkage): the compiler must keep it
void instantiate_fmt(int number) { fmt::print("{}", fmt::format("{}", number)); }

}  // namespace bough
