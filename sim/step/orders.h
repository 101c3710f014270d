#pragma once

// The first rank reads the command line and writes every file. It tells the others each thing that they must
// do with it.

#include "core/ranks.h"

namespace bough {

enum class Order : std::uint8_t {
  quit,
  compare_inputs,
  start,
  vote,
  advance,
  flush,
  take_volume,
  save,
  load,
  summarise,
  play_models,
  report,
  assess
};

inline Order next_order(const Ranks& ranks) {
  Order order{};
  ranks.broadcast(std::span(&order, 1));
  return order;
}

// Work that the ranks do together. They all meet a Divergence at once. Any other failure would leave the rest
// waiting, so it ends the job.
template <class Work>
auto together(const Ranks& ranks, const Work& work) {
  if (ranks.is_alone()) return work();
  try {
    return work();
  } catch (const Divergence&) {
    throw;
  } catch (const std::bad_alloc&) {
    ranks.abort("its machine ran out of memory");
  } catch (const std::exception& error) {
    ranks.abort(error.what());
  }
}

// On the first rank.
template <class Work>
auto lead(const Ranks& ranks, Order order, const Work& work) {
  ranks.broadcast(std::span(&order, 1));
  return together(ranks, work);
}

// On the others, until they are told to quit. A Divergence is the first rank's to report.
template <class Obey>
void follow(const Ranks& ranks, const Obey& obey) {
  for (Order order = next_order(ranks); order != Order::quit; order = next_order(ranks)) {
    try {
      together(ranks, [&] { obey(order); });
    } catch (const Divergence&) {
      continue;
    }
  }
}

}  // namespace bough
