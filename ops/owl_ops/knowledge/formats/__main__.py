"""Reads a document from stdin and writes its blocks as JSON, under a memory cap: a small file can be huge."""

import importlib
import json
import resource
import sys

from owl_ops.knowledge.formats.blocks import MAX_CHARS, Unreadable

MAX_PROCESS_BYTES = 80 * 2**20
LIBXML_NO_MEMORY = 2


def _converted(kind: str) -> dict[str, object]:
    try:
        document = importlib.import_module(f"{__package__}.{kind}").read(sys.stdin.buffer.read())
    except Unreadable as error:
        return {"problem": error.args[0]}
    except MemoryError:
        return {"problem": "heavy"}
    except Exception as error:
        return {"problem": "heavy" if getattr(error, "code", None) == LIBXML_NO_MEMORY else "damaged"}
    size = sum(
        len(block.text) + sum(len(cell) for row in block.rows for cell in row) for block in document.blocks
    )
    return {"problem": "long"} if size > MAX_CHARS else document._asdict()


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_DATA, (MAX_PROCESS_BYTES, MAX_PROCESS_BYTES))
    print(json.dumps(_converted(sys.argv[1])))
