"""Links between pages: `[text](page.md#heading)` and `[[page#heading]]`."""

import posixpath
import re
from urllib.parse import unquote

from owl_core.text import squeeze

_LINK = re.compile(r"\[\[([^\[\]\n]{1,200})\]\]|(?<!!)\[([^\[\]\n]{1,200})\]\(([^()\[\n:]{1,300})\)")


def find_links(text: str, file: str) -> tuple[tuple[str, str], ...]:
    """Each target as (file relative to the folder, squeezed heading). Web addresses are not targets."""
    links = []
    for wiki, _, target in _LINK.findall(text):
        page, _, heading = (wiki.partition("|")[0] or unquote(target)).strip().partition("#")
        if wiki and page and not page.lower().endswith(".md"):
            page += ".md"
        if not page:
            links.append((file, squeeze(heading)))
        elif page.lower().endswith(".md"):
            path = posixpath.join(posixpath.dirname(file), page.replace("\\", "/"))
            links.append((posixpath.normpath(path), squeeze(heading)))
    return tuple(dict.fromkeys(links))


def without_links(text: str) -> str:
    """A student can't open a file on the server, so only the link's words are kept."""
    return _LINK.sub(lambda link: link[2] or link[1].rpartition("|")[2], text)
