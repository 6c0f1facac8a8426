"""The short-lived process that decodes pictures, so that neither a bad file nor OCR's memory reaches OWL.

Arguments: a task, then each picture's length. Input: their bytes. Output: a JSON line for each.
"""

import base64
import contextlib
import io
import json
import os
import sys
from functools import cache
from pathlib import Path
from typing import Any

from PIL import Image, ImageOps

from owl_llm.pictures.problems import Problem

FORMATS = ("JPEG", "PNG", "GIF", "WEBP")
MAX_PIXELS = 25_000_000
LONGEST_SIDE = {"low": 768, "high": 2048}
JPEG_QUALITY = 85
# The engine's peak memory follows the size of a strip.
OCR_WIDTH = 800
STRIP_HEIGHT = 544
MAX_STRIPS = 16
STRIP_MARGIN = 48
"""Shared with the neighbouring strip, so that a line on the border is whole in one of them."""
SEAM = 6
"""A line this near the border counts for both strips, which may place it a little differently."""
NICENESS = 10


def main(task: str, *lengths: str) -> None:
    _give_way()
    pictures = [sys.stdin.buffer.read(int(length)) for length in lengths]
    side = OCR_WIDTH if task == "ocr" else LONGEST_SIDE[task]
    for raw in pictures:
        picture = _decode(raw, side)
        if isinstance(picture, Problem):
            print(json.dumps({"problem": picture}))
        else:
            text = _read(picture) if task == "ocr" else _shrink(picture, side)
            print(json.dumps({"text": text}))


def _give_way() -> None:
    """Replies get the CPU first, and if memory runs out this is the process to go."""
    with contextlib.suppress(OSError, AttributeError):
        os.nice(NICENESS)
        Path("/proc/self/oom_score_adj").write_text("1000")


def _decode(raw: bytes, side: int) -> Image.Image | Problem:
    try:
        picture = Image.open(io.BytesIO(raw), formats=FORMATS)
        if picture.width * picture.height > MAX_PIXELS:
            return Problem.TOO_LARGE
        picture.draft("RGB", (side, side))  # A large JPEG is then never in memory at full size.
        ImageOps.exif_transpose(picture, in_place=True)
        if not picture.has_transparency_data:
            return picture if picture.mode == "RGB" else picture.convert("RGB")
        paper, ink = Image.new("RGB", picture.size, "white"), picture.convert("RGBA")
        paper.paste(ink, mask=ink)
    except Image.DecompressionBombError:
        return Problem.TOO_LARGE
    except Exception:  # A damaged file can make a decoder raise nearly anything.
        return Problem.UNREADABLE
    return paper


def _shrink(picture: Image.Image, side: int) -> str:
    """A fresh JPEG in base64. Metadata, such as where a photo was taken, is left behind."""
    picture.thumbnail((side, side))
    picture.info.clear()
    file = io.BytesIO()
    picture.save(file, "JPEG", quality=JPEG_QUALITY)
    return base64.b64encode(file.getvalue()).decode()


def _read(picture: Image.Image) -> str:
    """In strips: a long screenshot, shrunk to fit the engine in one piece, would be illegible."""
    picture.thumbnail((OCR_WIDTH, MAX_STRIPS * STRIP_HEIGHT))
    lines: list[str] = []
    for top in range(0, picture.height, STRIP_HEIGHT):
        # Always one shape, because the engine scales a sliver up until it fills memory.
        strip = Image.new("RGB", (OCR_WIDTH, STRIP_HEIGHT + 2 * STRIP_MARGIN), "white")
        strip.paste(picture, (0, STRIP_MARGIN - top))
        found = _engine()(strip)
        for box, text in zip(found.boxes, found.txts, strict=True) if found.txts else ():
            middle = box[:, 1].mean() - STRIP_MARGIN
            if -SEAM <= middle < STRIP_HEIGHT + SEAM and not (middle < SEAM and text in lines[-1:]):
                lines.append(text)
    return "\n".join(lines)


@cache
def _engine() -> Any:
    from rapidocr import RapidOCR

    return RapidOCR(
        params={
            "Global.log_level": "critical",
            "Det.limit_type": "max",
            "Det.limit_side_len": OCR_WIDTH,
            "Rec.rec_batch_num": 1,
            "EngineConfig.onnxruntime.intra_op_num_threads": 1,
            "EngineConfig.onnxruntime.inter_op_num_threads": 1,
        }
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
