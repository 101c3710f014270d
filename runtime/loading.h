// ---- Checking and reading the data ----
// NOLINTBEGIN(modernize-*, misc-*-in-header*)

namespace bough_runtime {
namespace {

// By its bits, which no fast-math flag can assume away.
float finite(float value, float limit) {
  const auto* bytes = reinterpret_cast<const unsigned char*>(&value);
  if ((bytes[3] & 0x7FU) == 0x7FU && (bytes[2] & 0x80U) != 0) return 0;
  return value < -limit ? -limit : value > limit ? limit : value;
}

const Bone* bones_of(const Header& header) { return reinterpret_cast<const Bone*>(&header + 1); }

size_t bodies_before(const Header& header, int detail) {
  size_t count = 0;
  for (int n = 0; n < header.bones; ++n) {
    const int own = bones_of(header)[n].details;
    count += static_cast<size_t>(own < detail ? own : detail);
  }
  return count;
}

const Body* bodies_of(const Header& header, int detail) {
  return reinterpret_cast<const Body*>(bones_of(header) + header.bones) + bodies_before(header, detail);
}

bool are_modest(const void* floats, size_t bytes) {
  const auto* values = static_cast<const float*>(floats);
  for (size_t n = 0; n < bytes / sizeof(float); ++n) {
    const auto* own = reinterpret_cast<const unsigned char*>(values + n);
    if ((own[3] & 0x7FU) >= 0x60U) return false;  // 2^65 or more, infinite or NaN
  }
  return true;
}

bool are_bones_sound(const Header& header) {
  const Bone* bones = bones_of(header);
  int deepest[BOUGH_MOST_DETAILS] = {};  // on the path to the last bone, among those that each detail moves
  if (bones[0].depth != 0 || bones[0].details != header.details) return false;
  for (int n = 0; n < header.bones; ++n) {
    const Bone& bone = bones[n];
    if (!are_modest(bone.pivot, sizeof(Bone) - offsetof(Bone, pivot)) || !(bone.time > 0)) return false;
    if (n == 0) continue;
    if (bone.depth < 1 || bone.details < 1 || bone.details > header.details) return false;
    for (int detail = 0; detail < header.details; ++detail) {
      if (detail < bone.details && deepest[detail] < bone.depth - 1) return false;
      if (detail < bone.details || deepest[detail] >= bone.depth)
        deepest[detail] = bone.depth - (detail < bone.details ? 0 : 1);
    }
  }
  return true;
}

bool is_sound(const Header& header) {
  if (header.bones < 1 || header.bones > BOUGH_MOST_BONES || header.details < 1 ||
      header.details > BOUGH_MOST_DETAILS)
    return false;
  const size_t bones_end = sizeof(Header) + static_cast<size_t>(header.bones) * sizeof(Bone);
  return header.bytes >= bones_end && checksum_of(&header, header.bytes) == header.checksum &&
         are_modest(&header.gravity, sizeof(Header) - offsetof(Header, gravity)) && are_bones_sound(header) &&
         header.bytes == bones_end + bodies_before(header, header.details) * sizeof(Body) &&
         are_modest(bodies_of(header, 0), header.bytes - bones_end);
}

}  // namespace
}  // namespace bough_runtime

BoughStatus bough_load(BoughModel* model, const void* data, size_t bytes) {
  using namespace bough_runtime;
  *model = {};
  if (reinterpret_cast<uintptr_t>(data) % alignof(Header) != 0) return BOUGH_MISALIGNED;
  const auto* header = static_cast<const Header*>(data);
  if (data == nullptr || bytes < sizeof header->magic || *static_cast<const uint32_t*>(data) != magic)
    return BOUGH_NOT_A_TREE;
  if (bytes < sizeof(Header)) return BOUGH_CUT_SHORT;
  if (header->version > BOUGH_FORMAT_VERSION) return BOUGH_NEWER_FORMAT;
  if (bytes < header->bytes) return BOUGH_CUT_SHORT;
  if (header->version < 1 || !is_sound(*header)) return BOUGH_DAMAGED;
  *model = {data, header->bones, header->details};
  return BOUGH_OK;
}

const char* bough_status_text(BoughStatus status) {
  switch (status) {
    case BOUGH_OK:
      return "it is sound";
    case BOUGH_NOT_A_TREE:
      return "it is not the data of an articulated bake";
    case BOUGH_NEWER_FORMAT:
      return "it is of a newer format; use the bough_runtime.h that was baked with it";
    case BOUGH_CUT_SHORT:
      return "it is cut short";
    case BOUGH_MISALIGNED:
      return "its address is not a multiple of 4";
    default:
      return "it is damaged";
  }
}

void bough_wind_point(const BoughModel* model, int bone, float point[3]) {
  using namespace bough_runtime;
  if (model == nullptr || bone < 0 || bone >= model->bones) return;
  const Header& header = *static_cast<const Header*>(model->data);
  const auto* finest = reinterpret_cast<const Body*>(bones_of(header) + header.bones);
  for (int axis = 0; axis < 3; ++axis)
    point[axis] = bones_of(header)[bone].pivot[axis] + finest[bone].drag_centre[axis];
}

// NOLINTEND(modernize-*, misc-*-in-header*)
