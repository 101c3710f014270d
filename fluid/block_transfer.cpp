#include "fluid/block_transfer.h"

#include "core/launch.h"

namespace bough {

template <class T>
BlockTransfer<T>::BlockTransfer(Backend backend, const Ranks& ranks, const Region& held, const Region& wanted,
                                int channels)
    : backend_(backend), ranks_(ranks), own_(overlap(held, wanted)) {
  const std::vector<std::array<Region, 2>> all = ranks.all_gather(std::array{held, wanted});
  const auto add = [&](std::vector<Message>& messages, int rank, const Region& region) {
    const std::size_t count = channels * region.cells.count();
    if (count > 0 && rank != ranks.own())
      messages.push_back(
          {rank, region, {backend, count}, std::vector<T>(backend == Backend::cpu ? 0 : count)});
  };
  for (int rank = 0; rank < ranks.count(); ++rank) {
    add(sent_, rank, overlap(held, all[rank][1]));
    add(received_, rank, overlap(all[rank][0], wanted));
  }
  for (Message& message : sent_) outgoing_.push_back({message.rank, std::as_bytes(message.room())});
  for (Message& message : received_)
    incoming_.push_back({message.rank, std::as_writable_bytes(message.room())});
}

template <class T>
View<T> BlockTransfer<T>::Message::channel(std::size_t index) const {
  return View<T>(packed, region.cells).from({0, 0, static_cast<int>(index) * region.cells.nz});
}

template <class T>
void BlockTransfer<T>::take(const View<T>& from, const View<T>& to, Extent cells) const {
  parallel_for(backend_, cells, std::conditional_t<std::is_integral_v<T>, AddBlock, CopyBlock<T>>{from, to});
}

template <class T>
void BlockTransfer<T>::run(const Block& from, const Block& to) {
  exchange(from, to);
  for (std::size_t c = 0; c < from.channels.size() && own_.cells.count() > 0; ++c)
    take(from.channels[c].from(own_.first - from.first), to.channels[c].from(own_.first - to.first),
         own_.cells);
}

template <class T>
void BlockTransfer<T>::run_within(const Block& block) {
  exchange(block, block);
}

template <class T>
void BlockTransfer<T>::exchange(const Block& from, const Block& to) {
  for (Message& message : sent_) {
    for (std::size_t c = 0; c < from.channels.size(); ++c) {
      parallel_for(
          backend_, message.region.cells,
          CopyBlock<T>{from.channels[c].from(message.region.first - from.first), message.channel(c)});
    }
    message.packed.download(message.on_host);
  }
  ranks_.exchange(outgoing_, incoming_);
  for (Message& message : received_) {
    message.packed.upload(message.on_host);
    for (std::size_t c = 0; c < to.channels.size(); ++c)
      take(message.channel(c), to.channels[c].from(message.region.first - to.first), message.region.cells);
  }
}

template class BlockTransfer<float>;
template class BlockTransfer<std::int64_t>;

}  // namespace bough
