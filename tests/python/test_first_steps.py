"""What a newcomer meets: help, the starter experiment, completion and the C++ interface."""

import re
import shutil
import subprocess
import tomllib

import numpy as np
import pytest
from conftest import PROGRAM, ROOT

from bough import Recording, __version__

FORK = ROOT / "tests" / "fixtures" / "fork.csv"


def commands_in(bough):
    listing = bough("--help").stdout.split("Subcommands:")[1].split("\n\n")[0]
    return re.findall(r"^  ([a-z]+) ", listing, re.MULTILINE)


def test_every_command_has_examples_that_parse_and_a_line_in_the_manual(bough):
    commands = commands_in(bough)
    assert {"init", "run", "bake"} < set(commands)
    for command in commands:
        assert f"`bough {command}" in (ROOT / "docs" / "commands.md").read_text()
        examples = re.findall(
            r"^  bough (.*)", bough(command, "--help").stdout.split("Example")[1], re.MULTILINE
        )
        assert examples
        for example in examples if command != "validate" else []:
            assert example.startswith(command)
            (bough.folder / "experiment.toml").unlink(missing_ok=True)
            assert "--help" not in bough(*example.split(), status=None).stderr


def test_the_version_is_the_packages(bough):
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert bough("--version").stdout == f"bough {version}\n" == f"bough {__version__}\n"


def test_the_starter_runs_as_it_is_and_with_every_line_switched_on(bough):
    bough("init")
    assert "exists already" in bough("init", status=2).stderr
    assert bough.json("inspect", "experiment.toml")["warnings"] == []
    text = (bough.folder / "experiment.toml").read_text()
    shutil.copy(FORK, bough.folder / "scan.csv")
    (bough.folder / "all.toml").write_text(
        re.sub(r'^# (?!fit |file = "mast)(\S+ = |\[)', r"\1", text, flags=re.M)
    )
    assert len(bough("sweep", "all.toml", "--dry-run").stdout.split()) == 9


def test_the_starter_finds_its_tree_from_another_folder(bough):
    name = 'my "best" scan.csv'
    shutil.copy(FORK, bough.folder / name)
    bough("init", name, "-o", "work/site.toml")
    (tree,) = bough.json("inspect", "work/site.toml")["trees"]
    assert (tree["cylinders"], tree["leaf_area"]) == (3, 0)
    assert "this is an input" in bough("init", name, "-o", name, "--force", status=2).stderr
    assert "use -o" in bough("init", "small.toml", status=2).stderr


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("bough re", ["render", "report", "recover"]),
        ("bough run a.toml --re", ["--resume"]),
        ("bough run --set run.dur", ["run.duration="]),
        ("bough sweep --set sweep.run.dur", ["sweep.run.duration="]),
        ("bough run --set fluid.coupling=o", ["one_way", "off"]),
        ("bough run --backend c", ["cpu", "cuda"]),
        ("bough bake mo", ["morph", "modal"]),
        ("bough run ", []),
        ("bough run --set wind.file=", []),
    ],
)
def test_bash_completes(line, offered):
    script = (
        'eval "$("$0" completion bash)"; COMP_LINE=$1; COMP_POINT=${#1}; _bough "$0"; echo "${COMPREPLY[@]}"'
    )
    result = subprocess.run(["bash", "-c", script, PROGRAM, line], capture_output=True, text=True, check=True)
    assert result.stdout.split() == offered


def test_zsh_completes_in_a_terminal(bough):
    script = """
        zmodload zsh/zpty
        zpty shell zsh -f
        zpty -w shell "path+=$1; autoload compinit; compinit -D -u"
        zpty -w shell 'eval "$(bough completion zsh)"'
        zpty -w shell $'bough ru\\t sma\\t --set run.dur\\t5\\C-aecho \\C-e > typed; exit'
        zpty -r shell > /dev/null
    """
    subprocess.run(["zsh", "-fc", script, "zsh", PROGRAM.parent], cwd=bough.folder, check=False, timeout=120)
    assert (bough.folder / "typed").read_text() == "bough run small.toml --set run.duration=5\n"


def test_the_library_moves_a_tree_as_the_program_does(bough):
    example = [PROGRAM.parent / "tests" / "sway", bough.folder / "small.toml"]
    printed = subprocess.run(
        [*example, "fluid.coupling=off"], capture_output=True, text=True, check=True
    ).stdout
    time, drag, top, wind = np.loadtxt(printed.splitlines(), delimiter=",", skiprows=1).T
    with Recording(bough.record(fluid__coupling="off")) as recording:
        frames, tree = slice(3, 61, 3), recording.trees["ash"]
        np.testing.assert_allclose(time, recording.time[frames], rtol=1e-5)
        np.testing.assert_allclose(drag, tree.drag[frames, 0], rtol=1e-5)
        np.testing.assert_allclose(top, tree.treetop()[frames, 0], rtol=1e-4)
        np.testing.assert_allclose(wind, recording.probe_velocity[frames, 0, 0], rtol=1e-5)

    refused = subprocess.run([*example, "wind.sped=3"], capture_output=True, text=True, check=False)
    assert (refused.returncode, 'Did you mean "speed"' in refused.stderr) == (1, True)
