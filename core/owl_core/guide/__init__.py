"""The privacy guide for students and parents, as one page that can be saved or printed."""

import base64
import functools
import hashlib
from pathlib import Path

from aiohttp import web

HERE = Path(__file__).parent


def privacy_guide() -> web.Response:
    text, policy = _page()
    return web.Response(text=text, content_type="text/html", headers={"Content-Security-Policy": policy})


@functools.cache
def _page() -> tuple[str, str]:
    from markdown_it import MarkdownIt

    markdown, style = ((HERE / name).read_text("utf-8") for name in ("privacy.md", "guide.css"))
    picture = "data:image/png;base64," + base64.b64encode((HERE / "privacy.png").read_bytes()).decode()
    body = MarkdownIt("js-default").render(markdown.replace("privacy.png", picture))
    title = markdown.splitlines()[0].lstrip("# ")
    digest = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
    return (
        '<!doctype html><html lang="zh-CN"><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{title}</title><style>{style}</style><main>{body}</main></html>",
        f"default-src 'none'; style-src 'sha256-{digest}'; img-src data:",
    )
