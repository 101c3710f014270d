#pragma once

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <stdexcept>
#include <thread>

#include "core/ranks.h"

namespace bough::test {

// Ranks that are threads. A message waits until it is taken, as MPI's may, so code that would deadlock does.
class ThreadNetwork final : public Network {
 public:
  struct Post {
    std::mutex mutex;
    std::condition_variable changed;
    std::map<std::pair<int, int>, std::deque<std::span<const std::byte>>> waiting;  // by sender and receiver
  };

  ThreadNetwork(Post& post, int rank, int ranks) : Network({rank, ranks, ranks}), post_(post) {}

  void exchange(std::span<const Outgoing> outgoing, std::span<const Incoming> incoming) override {
    std::unique_lock lock(post_.mutex);
    for (const auto& [to, bytes] : outgoing) post_.waiting[{place.rank, to}].push_back(bytes);
    post_.changed.notify_all();
    for (const auto& [from, bytes] : incoming) {
      auto& queue = post_.waiting[{from, place.rank}];
      post_.changed.wait(lock, [&] { return !queue.empty(); });
      if (queue.front().size() != bytes.size()) abort("a message has the wrong size");
      std::ranges::copy(queue.front(), bytes.begin());
      queue.pop_front();
      post_.changed.notify_all();
    }
    for (const Outgoing& message : outgoing)
      post_.changed.wait(lock, [&] { return post_.waiting[{place.rank, message.rank}].empty(); });
  }

  void all_gather(std::span<const std::byte> own, std::span<std::byte> all) override {
    std::vector<Outgoing> outgoing;
    std::vector<Incoming> incoming;
    for (int rank = 0; rank < place.ranks; ++rank) {
      outgoing.push_back({rank, own});
      incoming.push_back({rank, all.subspan(rank * own.size(), own.size())});
    }
    exchange(outgoing, incoming);
  }

  [[noreturn]] void abort(const std::string& cause) override { throw std::logic_error(cause); }

 private:
  Post& post_;
};

inline void on_ranks(int count, const std::function<void(const Ranks&)>& work) {
  ThreadNetwork::Post post;
  std::vector<std::jthread> threads;
  threads.reserve(count);
  for (int rank = 0; rank < count; ++rank) {
    threads.emplace_back([&, rank] {
      ThreadNetwork network(post, rank, count);
      work(Ranks(&network));
    });
  }
}

}  // namespace bough::test
