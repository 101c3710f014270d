#pragma once

#include <gmock/gmock.h>

#include <string>

#include "core/error.h"

namespace bough::test {

// The message with which an action refuses its input; a failure of the test if it does not.
template <class Action>
std::string refusal_of(const Action& action) {
  try {
    action();
  } catch (const InputError& error) {
    return error.what();
  }
  ADD_FAILURE() << "the input was accepted";
  return {};
}

}  // namespace bough::test
