#pragma once

// The processes that share one run. Unless it says otherwise, every rank must make each call, in the same
// order. A process that is alone is one rank, for which they all do nothing.

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "core/error.h"

namespace bough {

struct Outgoing {
  int rank;
  std::span<const std::byte> bytes;
};
struct Incoming {
  int rank;
  std::span<std::byte> bytes;
};

// What one rank has sent. An all-gather counts as one message.
struct Traffic {
  std::int64_t bytes = 0, messages = 0;
};

// What carries messages between ranks: MPI, or in tests the memory of threads.
class Network {
 public:
  struct Place {
    int rank = 0, ranks = 1;
    int ranks_on_machine = 1;
  };

  explicit Network(const Place& own) : place(own) {}
  Network(const Network&) = delete;
  Network& operator=(const Network&) = delete;
  virtual ~Network() = default;

  // Returns once all have gone and come. Those from one rank to another keep their order.
  virtual void exchange(std::span<const Outgoing> outgoing, std::span<const Incoming> incoming) = 0;
  virtual void all_gather(std::span<const std::byte> own, std::span<std::byte> all) = 0;
  // Ends every rank, from this one alone.
  [[noreturn]] virtual void abort(const std::string& cause) = 0;

  const Place place;
  Traffic sent;
};

// Consecutive items.
struct Portion {
  std::size_t first = 0, count = 0;

  std::size_t end() const { return first + count; }
  bool holds(std::size_t item) const { return item >= first && item < end(); }
  template <class T>
  std::span<T> of(std::span<T> all, std::size_t each = 1) const {
    return all.subspan(first * each, count * each);
  }
};

// The items of each rank in turn. Some may have none.
using Partition = std::vector<Portion>;

// Items that go to ranks in batches.
struct Batches {
  std::size_t items = 0, batch = 1;
  double batch_cost = 1;
};

class Ranks {
 public:
  Ranks() = default;
  // It must outlive this. Null for one rank.
  explicit Ranks(Network* network) : network_(network) {}

  int own() const { return place().rank; }
  int count() const { return place().ranks; }
  int count_on_machine() const { return place().ranks_on_machine; }
  bool is_first() const { return own() == 0; }
  bool is_alone() const { return count() == 1; }
  Traffic sent() const { return network_ != nullptr ? network_->sent : Traffic{}; }

  // These five are between just the ranks that they name.
  void exchange(std::span<const Outgoing> outgoing, std::span<const Incoming> incoming) const;
  void send(int to, std::span<const std::byte> bytes) const;
  void receive(int from, std::span<std::byte> bytes) const;
  [[noreturn]] void abort(const std::string& cause) const;
  // Splits each list evenly, and gives the batches that are left over to the ranks with least to do.
  std::vector<Partition> partition(std::span<const Batches> lists) const;

  template <class T>
  void broadcast(std::span<T> values, int from = 0) const {
    static_assert(std::is_trivially_copyable_v<T>);
    broadcast_bytes(std::as_writable_bytes(values), from);
  }
  // A string or a vector, whose length only that rank knows.
  template <class List>
  void broadcast_list(List& values, int from = 0) const {
    std::size_t size = values.size();
    broadcast(std::span(&size, 1), from);
    values.resize(size);
    broadcast(std::span(values), from);
  }

  // Every rank's value, in their order.
  template <class T>
  std::vector<T> all_gather(const T& value) const {
    std::vector<T> all(count(), value);
    all_gather_bytes(std::as_bytes(std::span(&value, 1)), std::as_writable_bytes(std::span(all)));
    return all;
  }
  // combine(combine(the first rank's, the second's), ...), and so the same on all.
  template <class T, class Combine>
  T reduce(T value, const Combine& combine) const {
    if (is_alone()) return value;
    const std::vector<T> all = all_gather(value);
    value = all.front();
    for (const T& next : std::span(all).subspan(1)) value = combine(value, next);
    return value;
  }

  // Each rank has its own part of `all`, with `each` values to an item, and gets the rest.
  template <class T>
  void share(std::span<T> all, const Partition& parts, std::size_t each = 1) const {
    static_assert(std::is_trivially_copyable_v<T>);
    share_bytes(std::as_writable_bytes(all), parts, each * sizeof(T));
  }

  // On every rank, all the lists end to end.
  template <class T>
  void join(std::vector<T>& values) const {
    if (is_alone()) return;
    Partition parts;
    for (const std::size_t size : all_gather(values.size()))
      parts.push_back({parts.empty() ? 0 : parts.back().end(), size});
    values.insert(values.begin(), parts[own()].first, T{});
    values.resize(parts.back().end());
    share(std::span(values), parts);
  }

  // Gives each of the peers its list, and returns theirs. It is between just those ranks, which must name
  // this one in turn.
  template <class T>
  std::vector<std::vector<T>> trade(std::span<const int> peers,
                                    const std::vector<std::vector<T>>& lists) const {
    static_assert(std::is_trivially_copyable_v<T>);
    const auto swap = [&](const auto& sent, auto& received) {
      std::vector<Outgoing> outgoing;
      std::vector<Incoming> incoming;
      for (std::size_t n = 0; n < peers.size(); ++n) {
        if (!sent[n].empty()) outgoing.push_back({peers[n], std::as_bytes(std::span(sent[n]))});
        if (!received[n].empty())
          incoming.push_back({peers[n], std::as_writable_bytes(std::span(received[n]))});
      }
      exchange(outgoing, incoming);
    };
    std::vector<std::array<std::size_t, 1>> sizes(peers.size());
    std::vector their_sizes = sizes;
    for (std::size_t n = 0; n < peers.size(); ++n) sizes[n] = {lists[n].size()};
    swap(sizes, their_sizes);
    std::vector<std::vector<T>> theirs(peers.size());
    for (std::size_t n = 0; n < peers.size(); ++n) theirs[n].resize(their_sizes[n].front());
    swap(lists, theirs);
    return theirs;
  }

  // The first rank calls take(Portion, its values) for each part that has items, and holds only one other's
  // at a time. An item has `each` values.
  template <class T, class Take>
  void collect(const std::vector<T>& own_values, const Partition& parts, std::size_t each,
               const Take& take) const {
    static_assert(std::is_trivially_copyable_v<T>);
    if (!is_first()) return send(0, std::as_bytes(std::span(own_values)));
    std::vector<T> arrivals;
    for (int rank = 0; rank < count(); ++rank) {
      arrivals.resize(rank > 0 ? parts[rank].count * each : 0);
      receive(rank, std::as_writable_bytes(std::span(arrivals)));
      if (parts[rank].count > 0) take(parts[rank], rank > 0 ? std::as_const(arrivals) : own_values);
    }
  }

  // The other way: the first calls make(Portion) for each part, and every rank returns its own.
  template <class T, class Make>
  std::vector<T> scatter(const Partition& parts, std::size_t each, const Make& make) const {
    static_assert(std::is_trivially_copyable_v<T>);
    if (is_first()) {
      for (int rank = 1; rank < count(); ++rank) {
        const std::vector<T> values = make(parts[rank]);
        send(rank, std::as_bytes(std::span(values)));
      }
      return make(parts.front());
    }
    std::vector<T> values(parts[own()].count * each);
    receive(0, std::as_writable_bytes(std::span(values)));
    return values;
  }

  // On the first rank, all the lists end to end. The others keep their own.
  template <class List>
  void gather(List& values) const {
    if (is_alone()) return;
    const std::vector<std::size_t> sizes = all_gather(values.size());
    if (!is_first()) return send(0, std::as_bytes(std::span(values)));
    for (int rank = 1; rank < count(); ++rank) {
      values.resize(values.size() + sizes[rank]);
      receive(rank, std::as_writable_bytes(std::span(values).last(sizes[rank])));
    }
  }

  // The lowest rank that has something to say, and what. Empty if none has.
  std::pair<int, std::string> first_said(std::string own_text) const;

  // If check() throws a Divergence on any rank, all throw it.
  template <class Check>
  void agree(const Check& check) const {
    if (is_alone()) return check();
    std::string cause;
    try {
      check();
    } catch (const Divergence& divergence) {
      cause = divergence.what();
    }
    if (const std::string first = first_said(cause).second; !first.empty()) throw Divergence(first);
  }

 private:
  Network::Place place() const { return network_ != nullptr ? network_->place : Network::Place{}; }
  void broadcast_bytes(std::span<std::byte> bytes, int from) const;
  void all_gather_bytes(std::span<const std::byte> own_bytes, std::span<std::byte> all) const;
  void share_bytes(std::span<std::byte> all, const Partition& parts, std::size_t item_bytes) const;

  Network* network_ = nullptr;
};

int owner_of(const Partition& parts, std::size_t item);

}  // namespace bough
