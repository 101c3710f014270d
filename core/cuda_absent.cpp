// The CUDA layer of a build made without nvcc.

#include "core/cuda.h"
#include "core/error.h"

namespace bough::cuda {
namespace {

constexpr const char* reason =
    "this build has no CUDA back end (nvcc 12 or later was not found, or BOUGH_CUDA is off)";

}  // namespace

void prefer_device(int /*index*/) {}
std::optional<std::string> why_unavailable() { return reason; }
std::string device_name() { throw RunError(reason); }
std::size_t available_memory() { throw RunError(reason); }
void* allocate(std::size_t /*bytes*/) { throw RunError(reason); }
void release(void* /*memory*/) noexcept {}
void zero(void* /*memory*/, std::size_t /*bytes*/) { throw RunError(reason); }
void upload(void* /*device*/, const void* /*host*/, std::size_t /*bytes*/) { throw RunError(reason); }
void download(void* /*host*/, const void* /*device*/, std::size_t /*bytes*/) { throw RunError(reason); }
void synchronize() { throw RunError(reason); }
std::shared_ptr<Transfer> make_transfer(std::size_t /*bytes*/) { throw RunError(reason); }
void begin(Transfer& /*transfer*/, const void* /*device*/) { throw RunError(reason); }
const void* finish(Transfer& /*transfer*/) { throw RunError(reason); }
std::shared_ptr<Graphs> make_graphs() { throw RunError(reason); }
void begin(Graphs& /*graphs*/) { throw RunError(reason); }
void finish(Graphs& /*graphs*/, bool /*replays*/) { throw RunError(reason); }

}  // namespace bough::cuda
