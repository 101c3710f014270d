#pragma once

#include <stdexcept>

namespace bough {

// The user can mend this: the message names the file, the place, the cause and the mend.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The input was sound, but the work failed.
class RunError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// A solver left the range in which its answer means anything.
class Divergence : public RunError {
 public:
  using RunError::RunError;
};

}  // namespace bough
