#pragma once

namespace bough {

const char* version();

}  // namespace bough
