#pragma once

#include "app/common/common.h"
#include "core/ranks.h"

namespace bough::app {

Option alone_option();

// The ranks that a launcher has started with the same output, or else this process alone.
class Launch {
 public:
  explicit Launch(const Arguments& arguments);
  // The first rank tells the others to quit.
  ~Launch();
  Launch(const Launch&) = delete;
  Launch& operator=(const Launch&) = delete;

  Ranks ranks() const { return Ranks(network_.get()); }

  // For all but the first rank, which says all that there is to say. read(Arguments) reads the inputs and
  // returns their identity. If the first rank has read the same, follow() does its work.
  Exit follow(const std::function<std::string(const Arguments&)>& read,
              const std::function<void()>& work) const;

 private:
  const Arguments& arguments_;
  std::unique_ptr<Network> network_;
};

}  // namespace bough::app
