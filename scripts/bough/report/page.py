"""The report as one HTML page that needs no other file."""

import base64
from collections.abc import Sequence
from html import escape

from bough.report.contents import Absence, Plate
from bough.report.results import Results
from bough.report.tables import Table, shown
from bough.sweeps import DRAW

MOST_ROWS = 500

STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #1c2228; background: #fff; max-width: 62rem;
       margin: 2rem auto; padding: 0 1rem; overflow-wrap: break-word }
h1 { margin-bottom: 0.3rem } h2 { margin: 2.6rem 0 0.3rem; font-size: 1.25rem }
a { color: #005a8e } nav a { margin-right: 1rem; display: inline-block }
img { display: block; max-width: 100%; height: auto; margin: 1rem auto }
figure { margin: 0 } figcaption, .note { color: #4b5661 } code { font-size: 0.88em }
dl { display: grid; grid-template-columns: max-content minmax(0, 1fr); gap: 0.1rem 1rem } dd { margin: 0 }
.faults { border-left: 4px solid #d55e00; background: #fdf3ec; padding: 0.3rem 1rem; margin: 1rem 0;
          max-height: 20rem; overflow: auto; white-space: pre-line }
.scroll { overflow: auto; max-height: 30rem }
table { border-collapse: collapse; font-size: 0.88rem; font-variant-numeric: tabular-nums; width: 100% }
th, td { padding: 0.2rem 0.6rem; text-align: left } td { white-space: nowrap } .number { text-align: right }
th { position: sticky; top: 0; background: #e9eef1; vertical-align: bottom }
tbody tr:nth-child(even) { background: #f6f8f9 }
pre { background: #f6f8f9; padding: 1rem; overflow: auto }
@media print { .scroll { max-height: none } figure { break-inside: avoid } nav { display: none } }
"""


def _list(pairs: Sequence[tuple[str, str]]) -> str:
    items = (f"<li><b>{escape(name)}.</b> {escape(text)}</li>" for name, text in pairs[:MOST_ROWS])
    return f"<ul>{''.join(items)}</ul>"


def fault_list(pairs: Sequence[tuple[str, str]]) -> str:
    return f'<div class="faults">{_list(pairs)}</div>' if pairs else ""


def _troubles(results: Results) -> str:
    cases: dict[str, list[str]] = {}
    for case, cause in results.faults.items():
        cases.setdefault(cause, []).append(case)
    pairs = [
        (f"Not done: {', '.join(names[:10])}{f' and {len(names) - 10} more' * (len(names) > 10)}", cause)
        for cause, names in cases.items()
    ]
    pairs += [("Warning", warning) for warning in results.warnings]
    return fault_list(pairs)


def _opening(results: Results) -> str:
    cases = results.summary["case"].nunique()
    text = f"A sweep, with {cases} of its {cases + len(results.faults)} cases done." if results.axes else ""
    keys = {
        key: ", ".join(map(shown, values[:50])) + ", …" * (len(values) > 50)
        for key, values in results.axes.items()
    }
    if results.drawing:
        del keys[DRAW]
        keys |= {key: drawn.text for key, drawn in results.drawing.drawn.items()}
        keys["draws"] = str(len(results.axes[DRAW]))
    axes = "".join(
        f"<dt><code>{escape(key)}</code></dt><dd>{escape(text)}</dd>" for key, text in keys.items()
    )
    return (
        f'<h1>{escape(results.title)}</h1><p class="note">Made by Bough, a wind tunnel for trees. {text}</p>'
        f"<dl>{axes}</dl>{_troubles(results)}"
    )


def _figure(plate: Plate, png: bytes) -> str:
    source = f"data:image/png;base64,{base64.b64encode(png).decode()}"
    return (
        f'<h2 id="{plate.name}">{escape(plate.title)}</h2><figure><img alt="{escape(plate.title)}" '
        f'width="{round(135 * plate.figure.get_figwidth())}" src="{source}">'
        f"<figcaption>{escape(plate.caption)} <code>figures/{plate.name}.pdf</code></figcaption></figure>"
    )


def _title(table: Table) -> str:
    return f"Table of {table.name}"


def _table(table: Table) -> str:
    cut = f" These are the first {MOST_ROWS} rows." * (len(table.cells) > MOST_ROWS)
    return (
        f'<h2 id="table_{table.name}">{_title(table)}</h2><p class="note">{escape(table.caption)}{cut} '
        f'<code>tables/{table.name}.csv</code></p><div class="scroll">{table.html(MOST_ROWS)}</div>'
    )


def document(
    title: str,
    opening: str,
    plates: Sequence[tuple[Plate, bytes]],
    tables: Sequence[Table],
    ending: Sequence[str],
) -> str:
    """The opening and the ending are HTML."""
    links = [(plate.name, plate.title) for plate, _ in plates]
    links += [(f"table_{table.name}", _title(table)) for table in tables]
    parts = [
        '<!doctype html><html lang="en"><head><meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        '<meta http-equiv="Content-Security-Policy" '
        "content=\"default-src 'none'; img-src data:; style-src 'unsafe-inline'\">",
        f"<title>{escape(title)}: Bough</title><style>{STYLE}</style></head><body>",
        opening,
        "<nav>" + " ".join(f'<a href="#{name}">{escape(text)}</a>' for name, text in links) + "</nav>",
        *(_figure(plate, png) for plate, png in plates),
        *map(_table, tables),
        *ending,
        "</body></html>\n",
    ]
    return "\n".join(parts)


def page(
    results: Results,
    plates: Sequence[tuple[Plate, bytes]],
    tables: Sequence[Table],
    absences: Sequence[Absence],
) -> str:
    with results.recording(first := results.summary["case"].iloc[0]) as recording:
        config, version = recording.file.attrs["config"], recording.file.attrs["bough_version"]
    ending = [
        "<h2>Not drawn</h2>" + _list([(one.title, one.mend) for one in absences]) if absences else "",
        f"<h2>The experiment</h2><details><summary>Every key{escape(f' of {first}') if first else ''}, as "
        f"Bough {escape(version)} ran it</summary><pre>{escape(config)}</pre></details>",
    ]
    return document(results.title, _opening(results), plates, tables, ending)
