#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/ranks.h"
#include "core/view.h"
#include "fluid/grid.h"

namespace bough {

template <class T>
struct CopyBlock {
  View<T> from, to;

  BOUGH_KERNEL void operator()(int i, int j, int k) const { to(i, j, k) = from(i, j, k); }
};

struct AddBlock {
  View<std::int64_t> from, to;

  BOUGH_KERNEL void operator()(int i, int j, int k) const { to(i, j, k) += from(i, j, k); }
};

// Gives each rank the cells of a grid that it wants, from the ranks that hold them. Floats replace what is
// there. Integers are added to it, so several ranks may hold a cell. A GPU's cells go through the host.
template <class T>
class BlockTransfer {
 public:
  // One view for each channel, whose element (0, 0, 0) is the grid's cell `first`.
  struct Block {
    std::span<const View<T>> channels;
    Index3 first;
  };

  BlockTransfer(Backend backend, const Ranks& ranks, const Region& held, const Region& wanted, int channels);

  void run(const Block& from, const Block& to);
  // For ghost cells: what a rank both holds and wants is in place already.
  void run_within(const Block& block);

 private:
  struct Message {
    int rank;
    Region region;
    Buffer<T> packed;
    std::vector<T> on_host;

    View<T> channel(std::size_t index) const;
    std::span<T> room() { return on_host.empty() ? std::span(packed.data(), packed.size()) : on_host; }
  };

  void take(const View<T>& from, const View<T>& to, Extent cells) const;
  void exchange(const Block& from, const Block& to);

  Backend backend_;
  Ranks ranks_;
  Region own_;
  std::vector<Message> sent_, received_;
  std::vector<Outgoing> outgoing_;
  std::vector<Incoming> incoming_;
};

}  // namespace bough
