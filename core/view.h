#pragma once

#include <cassert>
#include <cstddef>

#include "core/buffer.h"
#include "core/portable.h"
#include "core/vec3.h"

namespace bough {

// A kernel's window on a buffer, contiguous in i. Indices may be negative, to reach ghost cells.
// Debug builds check that every access stays inside the buffer.
template <class T>
struct View {
  T* origin = nullptr;       // element (0, 0, 0)
  std::ptrdiff_t row = 0;    // elements from one j to the next
  std::ptrdiff_t plane = 0;  // elements from one k to the next
#ifndef NDEBUG
  std::ptrdiff_t first = 0, last = 0;
#endif

  View() = default;
  View(const Buffer<T>& buffer, std::ptrdiff_t offset, std::ptrdiff_t row_stride, std::ptrdiff_t plane_stride)
      : origin(buffer.data() + offset), row(row_stride), plane(plane_stride) {
#ifndef NDEBUG
    first = -offset;
    last = static_cast<std::ptrdiff_t>(buffer.size()) - 1 - offset;
#endif
  }
  // The buffer as a dense array.
  View(const Buffer<T>& buffer, Extent extent)
      : View(buffer, 0, extent.nx, std::ptrdiff_t{extent.nx} * extent.ny) {}

  // A view in which every k is plane `k` of this one.
  View single_plane(int k) const {
    View result = *this;
    result.origin += k * plane;
    result.plane = 0;
#ifndef NDEBUG
    result.first -= k * plane;
    result.last -= k * plane;
#endif
    return result;
  }

  // A view whose element (0, 0, 0) is this one's `corner`.
  View from(const Index3& corner) const {
    const std::ptrdiff_t offset = corner.x + corner.y * row + corner.z * plane;
    View result = *this;
    result.origin += offset;
#ifndef NDEBUG
    result.first -= offset;
    result.last -= offset;
#endif
    return result;
  }

  // For a view whose strides equal the other's. A stencil over several fields then needs only one set of
  // offsets, which fits in the registers.
  BOUGH_KERNEL View with_strides_of(const View& other) const {
    assert(row == other.row && plane == other.plane);
    View result = *this;
    result.row = other.row;
    result.plane = other.plane;
    return result;
  }

  BOUGH_KERNEL T& operator()(int i, int j, int k) const {
    const std::ptrdiff_t index = i + (j * row + k * plane);
    assert(index >= first && index <= last);
    return origin[index];
  }
  BOUGH_KERNEL T& operator()(const Index3& p) const { return (*this)(p.x, p.y, p.z); }
};

}  // namespace bough
