"""Dials the gateway as start.sh told it to, and keeps a login where QQ keeps one."""

import asyncio
import json
import uuid
from pathlib import Path

from tests.support.napcat import NapCat

LOGIN = Path(".config/QQ/login")


async def main():
    if not LOGIN.exists():
        LOGIN.write_text(str(uuid.uuid4()))
    (client,) = json.loads(Path("napcat/config/onebot11.json").read_text())["network"]["websocketClients"]
    page = await asyncio.start_server(lambda _, writer: writer.close(), port=6099)
    async with NapCat(client["url"], client["token"], wait=False):
        await page.serve_forever()


if __name__ == "__main__":
    asyncio.run(main())
