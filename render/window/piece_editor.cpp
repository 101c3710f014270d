#include "render/window/panel.h"

#include <fmt/core.h>

namespace bough::render {
namespace {

std::string name_or_none(std::string_view name) { return name.empty() ? "none" : std::string(name); }

void row_label(const char* text) {
  ImGui::TextDisabled("%s", text);
  ImGui::SameLine(5 * ImGui::GetFontSize());
}

void widget_label(const char* text) {
  ImGui::AlignTextToFramePadding();
  row_label(text);
}

void fact_row(const char* name, const std::string& value, std::string_view reason = "",
              const Vec3f* colour = nullptr) {
  row_label(name);
  ImGui::BeginGroup();
  if (colour != nullptr) ImGui::PushStyleColor(ImGuiCol_Text, {colour->x, colour->y, colour->z, 1});
  paragraph(value);
  if (colour != nullptr) ImGui::PopStyleColor();
  if (!reason.empty()) remark(fmt::format("since {}", reason));
  ImGui::EndGroup();
}

std::string parent_text(const TreeMesh& mesh, int parent) {
  if (parent < 0) return "the ground";
  const std::string_view object = object_name(mesh, parent);
  return fmt::format("{} {}{}{}", name_of(mesh.elements[parent].kind), parent, object.empty() ? "" : ", of ",
                     object);
}

void show_facts(const Frame& frame, const MeshPoint& point) {
  const TreeMesh& mesh = mesh_in(frame, point.mesh);
  const int index = element_of(mesh, point.triangle);
  const MeshElement& element = mesh.elements[index];
  const auto [stand, is_still] = point.mesh;
  const std::string& plant = (*frame.stands)[stand].tree.name;
  fact_row("Element", is_still ? fmt::format("none; it is beside {}", plant)
                               : fmt::format("{}, on level {} of {}", index, element.level, plant));
  if (mesh.origin.objects) fact_row("Object", name_or_none(object_name(mesh, index)));
  fact_row("Material", name_or_none(material_name(mesh, point.triangle)));
  fact_row("Role", std::string(name_of(element.kind)), words_for(element.kind_from), &Highlight::own_colour);
  fact_row("Parent", is_still ? "none; it stays still" : parent_text(mesh, element.parent),
           words_for(element.parent_from), &Highlight::parent_colour);
}

bool can_name(const Frame& frame, const Selection& selection) {
  const auto& [id, triangle, place] = selection.point;
  const TreeMesh& mesh = mesh_in(frame, id);
  if (selection.scope == Scope::piece) return true;
  return !(selection.scope == Scope::object ? object_name(mesh, element_of(mesh, triangle))
                                            : material_name(mesh, triangle))
              .empty();
}

}  // namespace

void PieceEditor::select(const Frame& frame, const std::optional<Selection>& selection) {
  selection_ = selection;
  stands_ = frame.stands;
  is_picking_parent_ = false;
  highlight_ = selection ? std::make_shared<const Highlight>(frame, *selection) : nullptr;
  if (selection) file_ = section_of(frame, selection->point.mesh).file;
}

void PieceEditor::follow(const Frame& frame) {
  if (!selection_ || frame.stands == stands_) return;
  const std::optional<MeshPoint> point = nearest_point(frame, file_, selection_->point.place);
  select(frame, point ? std::optional(Selection{*point, selection_->scope}) : std::nullopt);
}

std::optional<RuleChange> PieceEditor::click(Controls& controls, const std::optional<MeshPoint>& point) {
  const Frame& frame = controls.frame();
  if (!is_picking_parent_ || !selection_) {
    select(frame, point ? std::optional(Selection{*point}) : std::nullopt);
    return std::nullopt;
  }
  if (!point || section_of(frame, point->mesh).file != file_ ||
      covers(frame, *selection_, point->mesh, point->triangle)) {
    controls.tell("A parent is another piece of the same file. Click one, or press Esc");
    return std::nullopt;
  }
  is_picking_parent_ = false;
  return RuleChange{file_, with_parent(frame, *selection_, selector_of(frame, {*point}))};
}

void PieceEditor::escape() {
  if (std::exchange(is_picking_parent_, false)) return;
  selection_.reset();
  highlight_.reset();
}

void PieceEditor::show_scopes(const Frame& frame, const Selection& selection) {
  widget_label("Change");
  for (const auto& [label, scope] : {std::pair("piece", Scope::piece), std::pair("object", Scope::object),
                                     std::pair("material", Scope::material)}) {
    if (scope != Scope::piece) ImGui::SameLine();
    ImGui::BeginDisabled(!can_name(frame, {selection.point, scope}));
    if (ImGui::RadioButton(label, selection.scope == scope)) select(frame, Selection{selection.point, scope});
    ImGui::EndDisabled();
    hint(scope == Scope::piece ? "This piece alone, known by its place"
                               : fmt::format("All that have this {}, known by its name", label));
  }
}

std::optional<MeshRules> PieceEditor::show_changes(const Frame& frame, const Selection& selection) {
  std::optional<MeshRules> rules;
  widget_label("Role");
  for (const ElementKind kind :
       {ElementKind::wood, ElementKind::frond, ElementKind::leaf, ElementKind::rigid}) {
    if (ImGui::Button(std::string(name_of(kind)).c_str())) rules = with_kind(frame, selection, kind);
    ImGui::SameLine();
  }
  if (ImGui::Button("auto##role")) rules = with_kind(frame, selection, std::nullopt);
  widget_label("Parent");
  if (ImGui::Button("pick")) is_picking_parent_ = !is_picking_parent_;
  ImGui::SameLine();
  if (ImGui::Button("the ground")) rules = with_parent(frame, selection, "ground");
  ImGui::SameLine();
  if (ImGui::Button("auto##parent")) rules = with_parent(frame, selection, std::nullopt);

  const MeshRules& present = section_of(frame, selection.point.mesh).reading.rules;
  widget_label("Plants");
  for (const auto& [label, plants] :
       {std::pair("one", Plants::one), std::pair("many", Plants::many), std::pair("auto", Plants::found)}) {
    if (plants != Plants::one) ImGui::SameLine();
    if (ImGui::RadioButton(label, present.plants == plants)) rules.emplace(present).plants = plants;
    hint("Whether the file's stems are one plant, or a plant each");
  }
  return rules == present ? std::nullopt : rules;
}

std::optional<RuleChange> PieceEditor::show(const Controls& controls, const ImVec2& place) {
  if (!selection_) return std::nullopt;
  const Frame& frame = controls.frame();
  const Selection selection = *selection_;
  std::optional<MeshRules> rules;
  bool is_open = true;
  if (begin_note("Piece", &is_open, {place.x + shift_.x, place.y + shift_.y}, {0, 1},
                 21 * ImGui::GetFontSize())) {
    const ImVec2 moved = ImGui::GetIO().MouseDelta;
    if (ImGui::IsItemActive()) shift_ = {shift_.x + moved.x, shift_.y + moved.y};
    show_facts(frame, selection.point);
    if (is_picking_parent_) complaint("Click the piece that it hangs from, or press Esc");
    ImGui::Separator();
    if (controls.is_editable()) {
      show_scopes(frame, selection);
      rules = show_changes(frame, selection);
    } else {
      remark("To change it, open its mesh or its experiment");
    }
  }
  ImGui::End();
  if (!is_open) select(frame, std::nullopt);
  return rules ? std::optional(RuleChange{file_, *rules}) : std::nullopt;
}

}  // namespace bough::render
