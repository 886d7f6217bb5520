"""Run the gallery's and the README's code, and save ``plot`` to the image after each block."""

import re
from contextlib import chdir
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image

DOCS = Path(__file__).resolve().parent
BLOCK = re.compile(r"```python\n(.*?)```\s*(?:!\[[^\]]*\]\((.*?)\))?", re.DOTALL)


def draw(page: Path) -> None:
    namespace: dict = {}
    with TemporaryDirectory() as scratch, chdir(scratch):
        for code, image in BLOCK.findall(page.read_text(encoding="utf-8")):
            exec(code, namespace)
            if image:
                drawing = BytesIO()
                namespace["plot"].save(drawing, format="png", dpi=90, verbose=False)
                # A palette image is a third of the size.
                small = Image.open(drawing).convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE)
                small.save(page.parent / image, optimize=True)


if __name__ == "__main__":
    draw(DOCS / "gallery.md")
    draw(DOCS.parent / "README.md")
