"""Uploading the school's roster: a preview first, then the import."""

import asyncio
import secrets
from itertools import islice

from aiohttp import web
from cachetools import TTLCache

from owl_core.clock import MINUTE
from owl_ops.console.rendering import say
from owl_ops.console.request import PageRequest, redirect
from owl_ops.roster import reading, saving
from owl_ops.roster.problems import BadRoster
from owl_safety.admin import roster_size

PREVIEW_ROWS = 5
MAX_UNUSABLE_SHOWN = 500


class RosterPages:
    def __init__(self) -> None:
        # One at a time, in reading and in waiting: a full roster is a good part of the console's memory.
        self._reading = asyncio.Lock()
        self._previewed: TTLCache[str, reading.Sheet] = TTLCache(1, 30 * MINUTE)

    async def show(self, request: PageRequest, problem: str = "", token: str = "") -> web.Response:
        sheet = self._previewed.get(token)
        return request.page(
            "roster",
            problem=problem,
            size=await roster_size(request.store),
            token=token,
            sheet=sheet,
            first=list(islice(sheet.students.items(), PREVIEW_ROWS)) if sheet else [],
            most=MAX_UNUSABLE_SHOWN,
        )

    async def preview(self, request: PageRequest) -> web.Response:
        if not request.upload:
            return await self.show(request, say("no_file"))
        async with self._reading:
            self._previewed.clear()
            try:
                self._previewed[token := secrets.token_hex(16)] = await asyncio.to_thread(
                    reading.read, request.upload
                )
            except BadRoster as bad:
                return await self.show(request, say("not_imported", why=bad.problem.text("zh")))
        return await self.show(request, token=token)

    async def save(self, request: PageRequest) -> web.Response:
        if (sheet := self._previewed.get(request.typed("token"))) is None:
            return await self.show(request, say("preview_gone"))
        try:
            await saving.save(request.store, request.by, sheet, replace=request.typed("mode") == "replace")
        except BadRoster as bad:
            return await self.show(request, say("not_imported", why=bad.problem.text("zh")))
        self._previewed.clear()
        return redirect("/roster", "roster")

    async def clear(self, request: PageRequest) -> web.Response:
        if not request.typed("sure"):
            return await self.show(request, say("not_sure"))
        scrubbed = await saving.clear(request.store, request.by, request.settings.data_dir)
        return (
            redirect("/roster", "roster_cleared")
            if scrubbed
            else await self.show(request, say("erase_unfinished"))
        )
