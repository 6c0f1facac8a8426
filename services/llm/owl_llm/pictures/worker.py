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

from PIL import ExifTags, Image, ImageOps

from owl_llm.pictures.problems import Problem

FORMATS = ("JPEG", "PNG", "GIF", "WEBP")
MAX_PIXELS = 25_000_000
MAX_WEBP_PIXELS = 6_000_000
"""Lower than for other formats, because the WebP decoder holds several copies of the picture."""
BAND_PIXELS = 1_000_000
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
    box = (OCR_WIDTH, MAX_STRIPS * STRIP_HEIGHT) if task == "ocr" else (LONGEST_SIDE[task],) * 2
    for raw in pictures:
        picture = _decode(raw, box)
        if isinstance(picture, Problem):
            print(json.dumps({"problem": picture}))
        else:
            text = _read(picture) if task == "ocr" else _as_jpeg(picture)
            print(json.dumps({"text": text}))


def _give_way() -> None:
    """Replies get the CPU first, and if memory runs out this is the process to go."""
    with contextlib.suppress(OSError, AttributeError):
        os.nice(NICENESS)
        Path("/proc/self/oom_score_adj").write_text("1000")


def _decode(raw: bytes, box: tuple[int, int]) -> Image.Image | Problem:
    """Returns the picture upright, on a white background and no larger than `box`."""
    try:
        picture = Image.open(io.BytesIO(raw), formats=FORMATS)
        if picture.width * picture.height > (MAX_WEBP_PIXELS if picture.format == "WEBP" else MAX_PIXELS):
            return Problem.TOO_LARGE
        picture.draft("RGB", (box[0], box[0]))  # A large JPEG is then never in memory at full size.
        orientation = picture.getexif().get(ExifTags.Base.Orientation, 1)
        small = _fitted(picture, box[::-1] if orientation in (5, 6, 7, 8) else box)
        picture.close()
        small.getexif()[ExifTags.Base.Orientation] = orientation
        ImageOps.exif_transpose(small, in_place=True)
    except Image.DecompressionBombError:
        return Problem.TOO_LARGE
    except Exception:  # A damaged file can make a decoder raise nearly anything.
        return Problem.UNREADABLE
    return small


def _fitted(picture: Image.Image, box: tuple[int, int]) -> Image.Image:
    """Shrinks the picture a band at a time, so that memory never holds two copies at full size."""
    scale = min(1, box[0] / picture.width, box[1] / picture.height)
    width, height = (max(1, round(side * scale)) for side in picture.size)
    paper, step = Image.new("RGB", (width, height), "white"), max(1, int(BAND_PIXELS / picture.width * scale))
    for top in range(0, height, step):
        bottom = min(height, top + step)
        upper, lower = (row * picture.height // height for row in (top, bottom))
        band = picture.crop((0, upper, picture.width, lower)).convert("RGBA").resize((width, bottom - top))
        paper.paste(band, (0, top), band)
    return paper


def _as_jpeg(picture: Image.Image) -> str:
    """In base64. Metadata, such as where a photo was taken, is left behind."""
    picture.info.clear()
    file = io.BytesIO()
    picture.save(file, "JPEG", quality=JPEG_QUALITY)
    return base64.b64encode(file.getvalue()).decode()


def _read(picture: Image.Image) -> str:
    """Reads the text a strip at a time, since a long screenshot shrunk to fit would be illegible."""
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
