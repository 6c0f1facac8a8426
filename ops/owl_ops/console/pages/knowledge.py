"""What she knows of the school: uploading documents, approving topic pages, and trying a question."""

import asyncio
import contextlib
import secrets
from collections import Counter
from collections.abc import Callable
from datetime import date
from typing import Any, cast, get_args
from urllib.parse import quote

from aiohttp import web
from cachetools import TTLCache
from redis.exceptions import RedisError

from owl_core.clock import MINUTE
from owl_core.errors import FileFault
from owl_llm.admin import Answer, Source, read_own_files
from owl_llm.knowledge.library import Library
from owl_ops.console.rendering import say
from owl_ops.console.request import Console, PageRequest, redirect
from owl_ops.knowledge import review
from owl_ops.knowledge.compiling import compile_uploads
from owl_ops.knowledge.keeping import Keeper, Upload
from owl_ops.language import Refusal

PATH = "/knowledge"
EXCERPT_CHARS = 300


class KnowledgePages:
    def __init__(self) -> None:
        # One at a time: a conversion or an index is a good part of the console's memory.
        self._heavy = asyncio.Lock()
        self._held: TTLCache[str, Upload] = TTLCache(1, 30 * MINUTE)
        self._drafting = False
        self._reading = ""
        self._refusals: list[str] = []

    async def show(self, request: PageRequest, problem: str = "", **facts: Any) -> web.Response:
        facts = {"held": None, "added": None, "found": None} | facts
        keeper = _keeper(request)
        wiki = await asyncio.to_thread(keeper.uploads.read)
        changed, questions = review.difference(wiki)
        faults, notices = review.upkeep(keeper.uploads, wiki)
        sources = sorted(wiki.sources.values(), key=lambda source: -source.added)
        resting = Counter(each.source for each in wiki.statements().values())
        return request.page(
            "knowledge",
            problem=problem,
            wiki=wiki,
            documents=[(each, review.state_of(wiki, each), resting[each.id]) for each in sources],
            waiting=len(wiki.uncompiled()),
            changed=changed,
            questions=questions,
            topics=review.approved_pages(wiki),
            troubles=[each.chinese for each in (*faults, *notices)],
            drafting=self._drafting,
            reading=self._reading,
            refusals=self._refusals,
            written=await asyncio.to_thread(_written_by_hand, keeper),
            **facts,
        )

    async def upload(self, request: PageRequest) -> web.Response:
        confirmed = self._held.pop(request.typed("held"), None)
        if not (confirmed or request.upload_name):
            return await self.show(request, say("preview_gone" if request.typed("held") else "no_file"))
        try:
            issued, until = (
                date.fromisoformat(day) if day else None for day in map(request.typed, ("issued", "until"))
            )
        except ValueError:
            return await self.show(request, say("bad_day"))
        try:
            async with self._heavy:
                upload = confirmed or await asyncio.to_thread(
                    Upload.read, request.upload_name, request.upload
                )
                if confirmed or not upload.lists_people:
                    added = await asyncio.to_thread(_keeper(request).add, upload, issued, until)
                else:
                    self._held[token := secrets.token_hex(16)] = upload
                    held = {
                        "token": token,
                        "name": upload.name,
                        "excerpt": upload.converted.markdown[:EXCERPT_CHARS],
                    }
                    return await self.show(request, held=held)
        except Refusal as refusal:
            return await self.show(request, say("not_added", why=refusal.remark.chinese))
        return await self.show(request, added=added)

    async def compile(self, request: PageRequest) -> web.Response:
        """It can take minutes, so the page shows how far it is."""
        if not self._drafting:
            self._drafting, self._reading, self._refusals = True, "", []
            request.console.runtime.background("drafting", lambda: self._draft(request.console))
        return redirect(PATH, anchor="draft")

    async def approve(self, request: PageRequest) -> web.Response:
        draft = (await asyncio.to_thread(_keeper(request).uploads.read)).draft
        questions, statements = (draft.questions, draft.statements) if draft else ([], [])
        given = {pair: request.typed(f"answer-{pair.new}-{pair.old}") for pair in questions}
        answers = {pair: cast(Answer, answer) for pair, answer in given.items() if answer in get_args(Answer)}
        left_out = [each.id for each in statements if request.typed(f"leave-{each.id}")]
        return await self._change(
            request, "approve", lambda keeper, seen: keeper.approve(seen, answers, left_out)
        )

    async def discard(self, request: PageRequest) -> web.Response:
        return await self._change(request, "discard", Keeper.discard)

    async def undo(self, request: PageRequest) -> web.Response:
        return await self._change(request, "undo", Keeper.undo)

    async def remove(self, request: PageRequest) -> web.Response:
        return await self._change(request, "remove", Keeper.remove)

    async def ask(self, request: PageRequest) -> web.Response:
        settings = request.settings.knowledge
        by_words = settings.model_copy(update={"embeddings_base_url": None, "rerank_base_url": None})
        async with self._heavy:
            library = await asyncio.to_thread(Library, by_words, request.settings.data_dir)
            found = await library.search(request.typed("question"))
        return await self.show(request, found=found)

    async def original(self, request: PageRequest) -> web.StreamResponse:
        uploads = _keeper(request).uploads
        sources = (await asyncio.to_thread(uploads.read)).sources.values()
        source = next((each for each in sources if each.id == request.http.query.get("id")), None)
        if source is None or uploads.missing(source):
            return request.error(404, "not_found")
        headers = {
            "Content-Type": "application/octet-stream",
            "Content-Disposition": f"attachment; filename*=UTF-8''{quote(source.name)}",
        }
        return web.FileResponse(uploads.folder / source.original, headers=headers)

    async def _change(
        self, request: PageRequest, name: str, change: Callable[[Keeper, str], object]
    ) -> web.Response:
        try:
            await asyncio.to_thread(change, _keeper(request), request.typed("seen"))
        except Refusal as refusal:
            return await self.show(request, say("not_changed", why=refusal.remark.chinese))
        self._refusals = []
        return redirect(PATH, f"kb_{name}")

    async def _draft(self, console: Console) -> None:
        """The runtime restarts a task that fails. Drafting is paid for, so a restart returns at once."""

        def starting(source: Source, _: int) -> None:
            self._reading = source.title

        if not self._drafting:
            return
        try:
            drafts = compile_uploads(console.settings, console.runtime.store, starting)
            async with contextlib.aclosing(drafts):
                async for source, refusal in drafts:
                    self._refusals += [f"《{source.title}》{refusal.remark.chinese}"] if refusal else []
        except Refusal as refusal:
            self._refusals.append(refusal.remark.chinese)
        except RedisError:
            self._refusals.append(say("redis_down"))
        except (FileFault, OSError) as fault:
            self._refusals.append(say("file_fault", fault=fault))
        finally:
            self._drafting = False


def _keeper(request: PageRequest) -> Keeper:
    return Keeper(request.settings.knowledge, request.by)


def _written_by_hand(keeper: Keeper) -> Counter[str]:
    chunks = read_own_files(keeper.settings.folder, keeper.uploads.folder)[0]
    return Counter(chunk.file for chunk in chunks)
