#pragma once

#include <span>
#include <utility>
#include <vector>

#include "core/buffer.h"
#include "core/ranks.h"

namespace bough {

// What one step hands to the next, on its way into a checkpoint or out of one. A class lists its part in
// `void save_and_load(State&)`, and that one list serves both ways.
class State {
 public:
  State() = default;
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  virtual ~State() = default;

  virtual bool is_loading() const = 0;

  // Plain values, classes that have save_and_load(), buffers, and ranges of those. None changes its size.
  template <class... Values>
  void operator()(Values&... values) {
    (visit(values), ...);
  }

  // A container whose length is state too.
  template <class List>
  void list(List& values) {
    std::size_t size = values.size();
    visit(size);
    values.resize(size);
    visit(values);
  }

  // All the ranks list these values together. Each holds them whole, unless they are parts().
  template <class... Values>
  void among(const Ranks& ranks, Values&... values) {
    const Ranks before = std::exchange(ranks_, ranks);
    (visit(values), ...);
    ranks_ = before;
  }

  // Buffers or arrays, of each of which a rank holds the part that follows the last rank's. So what is stored
  // does not depend on their number.
  template <class... Values>
  void parts(Values&&... values) {
    is_part_ = true;
    (visit(values), ...);
    is_part_ = false;
  }
  template <class T>
  void part(Buffer<T>& buffer, const Portion& portion) {
    is_part_ = true;
    visit(buffer, portion);
    is_part_ = false;
  }
  // The same for a member of each of those items, which may be a list of any length.
  template <class Item, class Member>
  void parts_of(std::span<Item> items, Member Item::* member) {
    if constexpr (is_plain<Member>) {
      std::vector<Member> values;
      for (const Item& item : items) values.push_back(item.*member);
      parts(values);
      for (std::size_t n = 0; n < items.size(); ++n) items[n].*member = values[n];
    } else {
      std::vector<std::size_t> sizes;
      for (const Item& item : items) sizes.push_back((item.*member).size());
      parts(sizes);
      Member all;
      for (std::size_t n = 0; n < items.size(); ++n) {
        (items[n].*member).resize(sizes[n]);
        all.insert(all.end(), (items[n].*member).begin(), (items[n].*member).end());
      }
      parts(all);
      for (auto next = all.begin(); Item & item : items) {
        for (auto& value : item.*member) value = *next++;
      }
    }
  }

 protected:
  const Ranks& ranks() const { return ranks_; }
  bool is_part() const { return is_part_; }

 private:
  // Loading throws if the next block has another size.
  virtual void transfer(std::span<std::byte> block) = 0;

  template <class T>
  static constexpr bool lists_its_state = requires(T& value, State& state) { value.save_and_load(state); };
  template <class T>
  static constexpr bool is_plain = std::is_trivially_copyable_v<T> && !lists_its_state<T>;

  template <class T>
  void visit(T& value) {
    if constexpr (lists_its_state<T>) {
      value.save_and_load(*this);
    } else if constexpr (requires { *value; }) {
      if (value) visit(*value);
    } else if constexpr (!requires { value.begin(); }) {
      static_assert(is_plain<T>);
      transfer(std::as_writable_bytes(std::span(&value, 1)));
    } else if constexpr (is_plain<typename T::value_type> && requires { value.data(); }) {
      transfer(std::as_writable_bytes(std::span(value)));
    } else {
      for (auto& element : value) visit(element);
    }
  }

  template <class T>
  void visit(Buffer<T>& buffer) {
    visit(buffer, {0, buffer.size()});
  }

  template <class T>
  void visit(Buffer<T>& buffer, const Portion& portion) {
    if (buffer.backend() == Backend::cpu)
      return transfer(std::as_writable_bytes(portion.of(std::span(buffer.data(), buffer.size()))));
    std::vector<T> values(portion.count);
    buffer.download(values, portion.first);
    visit(values);
    if (is_loading()) buffer.upload(values, portion.first);
  }

  Ranks ranks_;
  bool is_part_ = false;
};

}  // namespace bough
