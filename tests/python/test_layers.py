"""The folders depend on each other in one direction, and one thin layer knows of CUDA."""

import re
from collections import defaultdict
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
# Each may include only itself and those before it.
LAYERS = ["runtime", "core", "fluid", "sim", "api", "bake", "render", "app"]
GPU_LAYER = {"core/cuda.cu", "core/cuda_launch.cuh"}

COMMENT = re.compile(r"//.*")
STRING = re.compile(r'"(?:\\.|[^"\\\n])*"')
OWN_INCLUDE = re.compile(r'^\s*#\s*include\s*"([^"]+)"', re.MULTILINE)
CUDA_RUNTIME = re.compile(r"\bcu(?:da|fft)[A-Z]\w*|<cu(?:da|fft)\w*\.h>|<<<|\b__global__\b")


def sources() -> dict[str, str]:
    """The text of each of the program's source files, by its path from the root."""
    return {
        path.relative_to(ROOT).as_posix(): path.read_text(encoding="utf-8")
        for layer in LAYERS
        for path in sorted((ROOT / layer).rglob("*"))
        if path.suffix in {".h", ".cpp", ".cu", ".cuh"}
    }


def forbidden_includes(name: str, text: str) -> list[str]:
    allowed = LAYERS[: LAYERS.index(name.split("/")[0]) + 1]
    # The build generates the .inc files, which lie in no folder, and the runtime includes itself.
    includes = [own for own in OWN_INCLUDE.findall(text) if not re.fullmatch(r"\w+\.inc|bough_runtime.h", own)]
    return [include for include in includes if include.split("/")[0] not in allowed or ".." in include]


def cuda_runtime_uses(text: str) -> list[str]:
    return CUDA_RUNTIME.findall(COMMENT.sub("", STRING.sub("", text)))


def shared_names(text: str) -> list[str]:
    """The types and inline values that a file defines outside any unnamed namespace, in full."""
    text = re.sub(r"^namespace \{$.*?^\}  // namespace$", "", text, flags=re.MULTILINE | re.DOTALL)
    spaces, names = [], []
    for line in text.splitlines():
        if opened := re.fullmatch(r"namespace ([\w:]+) \{", line):
            spaces.append(opened[1])
        elif line.startswith("}  // namespace"):
            spaces.pop()
        elif found := re.match(
            r"(?:struct|class|enum class|enum) (\w+) [:{]|inline constexpr \S+ (\w+) ?[={]", line
        ):
            names.append("::".join([*spaces, found[1] or found[2]]))
    return names


def test_no_name_has_two_definitions() -> None:
    """The linker would take one for the other, in every template that it did not inline."""
    homes = defaultdict(set)
    for file, text in sources().items():
        for name in shared_names(text):
            homes[name].add(file)
    assert homes["bough::Cylinder"] == {"sim/tree/skeleton.h"}
    assert {name: files for name, files in homes.items() if len(files) > 1} == {}


def test_folders_include_only_those_before_them() -> None:
    faults = {name: found for name, text in sources().items() if (found := forbidden_includes(name, text))}
    assert faults == {}


def documented_folders() -> list[str]:
    rows = re.findall(r"^\| (`\S+/`[^|]*)", (ROOT / "docs/architecture.md").read_text(), re.MULTILINE)
    return [folder for row in rows for folder in re.findall(r"`(\S+)/`", row)]


def includes_against_the_order(name: str, text: str) -> list[str]:
    order = documented_folders()
    folders = (include.rpartition("/")[0] for include in OWN_INCLUDE.findall(text))
    return [folder for folder in folders if folder in order[order.index(name.rpartition("/")[0]) + 1 :]]


def test_sub_folders_keep_the_order_of_the_architecture_page() -> None:
    assert includes_against_the_order("sim/tree/tree.h", '#include "sim/scene/scene.h"') == ["sim/scene"]
    faults = {
        name: found for name, text in sources().items() if (found := includes_against_the_order(name, text))
    }
    assert faults == {}


def test_the_architecture_page_names_every_folder_in_that_order() -> None:
    named = documented_folders()
    files = (path for top in LAYERS for path in (ROOT / top).rglob("*.*"))
    assert set(named) == {path.parent.relative_to(ROOT).as_posix() for path in files}
    assert list(dict.fromkeys(folder.split("/")[0] for folder in named)) == LAYERS


def test_only_the_gpu_layer_touches_the_cuda_runtime() -> None:
    assert {name for name, text in sources().items() if cuda_runtime_uses(text)} == GPU_LAYER


@pytest.mark.parametrize(
    "include", ["sim/tree/skeleton.h", "core/../app/main.h", "tests/support/files.h", "grid.h"]
)
def test_a_wrong_include_is_caught(include: str) -> None:
    assert forbidden_includes("fluid/flow.cpp", f'#include "core/vec3.h"\n#include "{include}"\n') == [
        include
    ]


def test_a_cuda_call_is_caught_but_a_mention_is_not() -> None:
    assert cuda_runtime_uses('cudaFree(data);  // not cudaFreeHost\nfail("cudaMalloc");') == ["cudaFree"]
