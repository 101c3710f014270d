#include "core/buffer.h"

#include <stdexcept>
#include <thread>

#include "tests/support/allocations.h"
#include "tests/support/backends.h"

namespace bough {
namespace {

class Buffers : public test::OnEachBackend {};
BOUGH_TEST_ON_EACH_BACKEND(Buffers);

TEST_P(Buffers, StartAsZeroAndAreCountedUntilFreed) {
  const std::size_t before = buffer_bytes_in_use();
  for (const std::size_t size : {0, 3, 1 << 20, 1 << 20}) {
    const Buffer<float> buffer(backend(), size);
    EXPECT_EQ(buffer_bytes_in_use() - before, 4 * size);
    EXPECT_EQ(buffer.to_host(), std::vector<float>(size));
  }
  EXPECT_EQ(buffer_bytes_in_use(), before);
}

TEST_P(Buffers, CopyTheFirstElementsAndRefuseTooMany) {
  Buffer<int> buffer(backend(), std::vector{1, 2, 3});
  buffer.upload(std::vector{7, 8});
  EXPECT_EQ(buffer.to_host(), (std::vector{7, 8, 3}));
  std::vector<int> four(4);
  EXPECT_THROW(buffer.upload(four), std::length_error);
  EXPECT_THROW(buffer.download(four), std::length_error);
}

TEST(AllocationCounter, SeesNewMallocAndOtherThreads) {
  std::vector<int> kept;
  Buffer<int> aligned;
  EXPECT_EQ(test::allocations_during([] {}), 0);
  EXPECT_EQ(test::allocations_during([&] { kept.resize(10); }), 1);
  EXPECT_EQ(test::allocations_during([&] { aligned = {Backend::cpu, 10}; }), 1);
  std::vector<std::vector<int>> many(50);
  const auto fill = [&] {
    for (auto& one : many) one.resize(10);
  };
  EXPECT_GE(test::allocations_during([&] { std::thread(fill).join(); }), 50);
}

}  // namespace
}  // namespace bough
