#pragma once

// How values and errors cross between Bough and its interface.

#include <algorithm>
#include <span>

#include "api/bough.h"
#include "core/backend.h"
#include "core/cuda.h"
#include "core/error.h"
#include "core/vec3.h"

namespace bough {

inline Vector public_vector(const Vec3& vector) { return {vector.x, vector.y, vector.z}; }
inline Vec3 own_vector(const Vector& vector) { return {vector.x, vector.y, vector.z}; }

template <class Vectors>
std::vector<Vector> public_vectors(const Vectors& vectors) {
  std::vector<Vector> result(vectors.size());
  std::ranges::transform(vectors, result.begin(),
                         [](const auto& own) { return Vector{own.x, own.y, own.z}; });
  return result;
}

inline std::vector<Vec3> own_vectors(std::span<const Vector> vectors) {
  std::vector<Vec3> result(vectors.size());
  std::ranges::transform(vectors, result.begin(), own_vector);
  return result;
}

// Our own exceptions are not exported, so a caller could not tell them apart. A caller's own pass through.
template <class Work>
auto with_public_errors(const Work& work) {
  try {
    return work();
  } catch (const InputError& error) {
    throw BadInput(error.what());
  } catch (const RunError& error) {
    throw Error(error.what());
  } catch (const std::system_error& error) {
    throw Error(error.what());
  }
}

inline Backend best_backend() { return cuda::why_unavailable() ? Backend::cpu : Backend::cuda; }

}  // namespace bough
