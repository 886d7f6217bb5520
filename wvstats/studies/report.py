"""A study's output folder: its figures as PNG files and one self-contained HTML page."""

from base64 import b64encode
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

if TYPE_CHECKING:
    from plotnine import ggplot

STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; max-width: 60rem; margin: 2rem auto; padding: 0 1rem }
img { max-width: 100% }
pre { background: #f6f6f6; padding: 1rem; overflow-x: auto }
table { border-collapse: collapse }
th, td { padding: .2rem .8rem; border-bottom: 1px solid #ddd; text-align: left }
"""


class Report:
    """Collects a page in reading order. Everything given to it is shown as text."""

    def __init__(self, title: str, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self._parts = [
            '<!doctype html><html lang="en"><meta charset="utf-8">',
            f"<title>{escape(title)}</title><style>{STYLE}</style><h1>{escape(title)}</h1>",
        ]

    def heading(self, text: str) -> None:
        self._parts.append(f"<h2>{escape(text)}</h2>")

    def paragraph(self, text: str) -> None:
        self._parts.append(f"<p>{escape(text)}</p>")

    def preformatted(self, text: str) -> None:
        self._parts.append(f"<pre>{escape(text)}</pre>")

    def table(self, frame: pd.DataFrame) -> None:
        self._parts.append(frame.to_html(index=False, border=0, float_format="{:.7g}".format))

    def figure(self, name: str, plot: "ggplot", description: str) -> None:
        """Save ``plot`` as ``name``.png and embed it above its description."""
        path = self.folder / f"{name}.png"
        plot.save(path, verbose=False)
        image = b64encode(path.read_bytes()).decode()
        self._parts.append(f'<img alt="{escape(name)}" src="data:image/png;base64,{image}">')
        self.paragraph(description)

    def save(self) -> Path:
        path = self.folder / "report.html"
        path.write_text("\n".join([*self._parts, "</html>"]), encoding="utf-8")
        return path
