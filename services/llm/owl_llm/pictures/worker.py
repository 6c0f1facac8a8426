"""The short-lived process that decodes pictures, so that neither a bad file nor OCR's memory reaches OWL.

Arguments: a task, then each picture's length. Input: their bytes. Output: a JSON line for each.
"""

import base64
import contextlib
import io
import json
import os
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from PIL import Image, ImageOps

from owl_llm.pictures.problems import Problem

FORMATS = ("JPEG", "PNG", "GIF", "WEBP")
MAX_PIXELS = 25_000_000
LONGEST_SIDE = {"low": 768, "high": 2048}
JPEG_QUALITY = 85
OCR_WIDTH = 1080
STRIP_HEIGHT = 1400
STRIP_OVERLAP = 100
MAX_STRIPS = 8
OVERLAP_LINES = 4
DETECTION_SIDE = 960
NICENESS = 10


def main(task: str, *lengths: str) -> None:
    _give_way()
    pictures = [sys.stdin.buffer.read(int(length)) for length in lengths]
    for raw in pictures:
        picture = _decode(raw)
        if isinstance(picture, Problem):
            print(json.dumps({"problem": picture}))
        else:
            text = _read(picture) if task == "ocr" else _shrink(picture, LONGEST_SIDE[task])
            print(json.dumps({"text": text}))


def _give_way() -> None:
    """Replies get the CPU first, and if memory runs out this is the process to go."""
    with contextlib.suppress(OSError, AttributeError):
        os.nice(NICENESS)
        Path("/proc/self/oom_score_adj").write_text("1000")


def _decode(raw: bytes) -> Image.Image | Problem:
    try:
        picture = Image.open(io.BytesIO(raw), formats=FORMATS)
        if picture.width * picture.height > MAX_PIXELS:
            return Problem.TOO_LARGE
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
    lines: list[str] = []
    for strip in _strips(picture):
        already = lines[-OVERLAP_LINES:]
        lines += [line for line in _engine()(strip).txts or () if line not in already]
    return "\n".join(lines)


def _strips(picture: Image.Image) -> Iterator[Image.Image]:
    """A long screenshot, shrunk to fit the engine in one piece, would be illegible."""
    step = STRIP_HEIGHT - STRIP_OVERLAP
    picture.thumbnail((OCR_WIDTH, MAX_STRIPS * step))
    for top in range(0, max(1, picture.height - STRIP_OVERLAP), step):
        strip = picture.crop((0, top, picture.width, min(top + STRIP_HEIGHT, picture.height)))
        # The engine scales a sliver up until it fills memory, so it gets a margin.
        paper = Image.new(
            "RGB", [max(side, max(strip.size) // 4, STRIP_OVERLAP) for side in strip.size], "white"
        )
        paper.paste(strip)
        yield paper


@cache
def _engine() -> Any:
    from rapidocr import RapidOCR

    return RapidOCR(
        params={
            "Global.log_level": "critical",
            "Det.limit_type": "max",
            "Det.limit_side_len": DETECTION_SIDE,
            "EngineConfig.onnxruntime.intra_op_num_threads": 1,
            "EngineConfig.onnxruntime.inter_op_num_threads": 1,
        }
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
