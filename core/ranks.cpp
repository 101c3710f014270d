#include "core/ranks.h"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>

namespace bough {

void Ranks::exchange(std::span<const Outgoing> outgoing, std::span<const Incoming> incoming) const {
  if (outgoing.empty() && incoming.empty()) return;
  for (const Outgoing& message : outgoing) network_->sent.bytes += std::ssize(message.bytes);
  network_->sent.messages += std::ssize(outgoing);
  network_->exchange(outgoing, incoming);
}

void Ranks::send(int to, std::span<const std::byte> bytes) const {
  if (!bytes.empty()) exchange(std::array{Outgoing{to, bytes}}, {});
}

void Ranks::receive(int from, std::span<std::byte> bytes) const {
  if (!bytes.empty()) exchange({}, std::array{Incoming{from, bytes}});
}

void Ranks::abort(const std::string& cause) const {
  if (network_ != nullptr) network_->abort(cause);
  throw RunError(cause);
}

std::vector<Partition> Ranks::partition(std::span<const Batches> lists) const {
  std::vector<double> loads(count());
  std::vector<int> idlest(count());
  std::vector<Partition> partitions;
  for (const auto& [items, batch, batch_cost] : lists) {
    const std::size_t batches = (items + batch - 1) / batch;
    std::vector<std::size_t> shares(count(), batches / count());
    std::iota(idlest.begin(), idlest.end(), 0);
    std::ranges::stable_sort(idlest, {}, [&](int rank) { return loads[rank]; });
    for (const int rank : std::span(idlest).first(batches % count())) {
      ++shares[rank];
      loads[rank] += batch_cost;
    }
    Partition& parts = partitions.emplace_back();
    for (const std::size_t share : shares) {
      const std::size_t first = parts.empty() ? 0 : parts.back().end();
      parts.push_back({first, std::min(share * batch, items - first)});
    }
  }
  return partitions;
}

// Down a binomial tree.
void Ranks::broadcast_bytes(std::span<std::byte> bytes, int from) const {
  const auto rank_at = [&](int distance) { return (from + distance) % count(); };
  const int distance = (own() - from + count()) % count();
  const auto last_hop = static_cast<int>(std::bit_floor(static_cast<unsigned>(distance)));
  if (distance > 0) receive(rank_at(distance - last_hop), bytes);
  for (int hop = std::max(2 * last_hop, 1); distance + hop < count(); hop *= 2)
    send(rank_at(distance + hop), bytes);
}

void Ranks::all_gather_bytes(std::span<const std::byte> own_bytes, std::span<std::byte> all) const {
  if (is_alone()) return;
  network_->sent.bytes += std::ssize(own_bytes);
  ++network_->sent.messages;
  network_->all_gather(own_bytes, all);
}

void Ranks::share_bytes(std::span<std::byte> all, const Partition& parts, std::size_t item_bytes) const {
  std::vector<Outgoing> outgoing;
  std::vector<Incoming> incoming;
  for (int rank = 0; rank < count() && item_bytes > 0; ++rank) {
    if (rank == own()) continue;
    if (parts[own()].count > 0) outgoing.push_back({rank, parts[own()].of(all, item_bytes)});
    if (parts[rank].count > 0) incoming.push_back({rank, parts[rank].of(all, item_bytes)});
  }
  exchange(outgoing, incoming);
}

std::pair<int, std::string> Ranks::first_said(std::string own_text) const {
  const int first = reduce(own_text.empty() ? count() : own(), std::ranges::min);
  if (first < count()) broadcast_list(own_text, first);
  return {first, own_text};
}

int owner_of(const Partition& parts, std::size_t item) {
  return static_cast<int>(std::ranges::upper_bound(parts, item, {}, &Portion::end) - parts.begin());
}

}  // namespace bough
