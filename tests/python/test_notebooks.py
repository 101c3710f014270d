"""The example notebooks, in a real kernel."""

import nbclient
import nbformat


def texts_from(notebook, folder):
    """What its cells show."""
    book = nbformat.read(notebook, 4)
    nbclient.execute(book, cwd=folder)
    outputs = [output for cell in book.cells for output in cell.get("outputs", [])]
    assert any("image/png" in output.get("data", {}) for output in outputs)
    return [output.get("text") or output["data"]["text/plain"] for output in outputs]


def row_of(texts, start):
    """The numbers of the first line whose first or second word that is."""
    words = next(line.split() for text in texts for line in text.splitlines() if start in line.split()[:2])
    return [float(word) for word in words[1:] if word.lstrip("-").replace(".", "").isdigit()]


def test_a_scan_and_a_pull_give_a_critical_wind_and_what_it_hangs_on(root, tmp_path):
    texts = texts_from(root / "examples/notebooks/critical_wind.ipynb", tmp_path)
    assert abs(row_of(texts, "E")[0] / 7.5 - 1) < 0.03
    median, low, high = row_of(texts[-2:], "0")
    # The strength alone, with its 15 %, would give so much under a square law.
    assert low < 0.86 * median
    assert high > 1.12 * median
    assert row_of(texts, "tree.rupture_modulus")[0] > 0.3


def test_a_model_of_ones_own_beats_the_shader(root, tmp_path):
    texts = texts_from(root / "examples/notebooks/own_model.ipynb", tmp_path)
    assert row_of(texts, "one_spring")[1] < row_of(texts, "cross_product")[1]
