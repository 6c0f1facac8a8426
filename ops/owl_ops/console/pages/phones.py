"""The phones that ring when a case cannot wait. An address is never shown again, not even after an error."""

from aiohttp import web

from owl_core.store import Transaction
from owl_ops.console import teachers
from owl_ops.console.rendering import say
from owl_ops.console.request import PageRequest, redirect
from owl_safety.admin import SHARED_PHONES, BadRingAddress, add_phone, remove_phone, test_phone


async def show(request: PageRequest, problem: str = "") -> web.Response:
    safety = request.settings.safety
    everyone = await request.teachers()
    return request.page(
        "phones",
        problem=problem,
        teachers=sorted(everyone, key=lambda each: request.by not in each.signatures),
        telephone=bool(safety.aliyun_key_id),
    )


async def add(request: PageRequest) -> web.Response:
    safety, owner = request.settings.safety, request.typed("owner")
    if request.console.runtime.banner:  # Only the demo has one, and it promises to ring nobody.
        return await show(request, say("bad_phone_demo"))
    everyone = await teachers.everyone(request.store, safety)  # Afresh, so a removed login gets no phone.
    if owner == SHARED_PHONES or all(owner not in each.signatures for each in everyone):
        return await show(request, say("not_staff"))
    try:
        address, label = request.typed("address"), request.typed("label")
        await request.transact(lambda tx: add_phone(tx, safety, request.by, owner, address, label))
    except BadRingAddress as bad:
        return await show(request, say(f"bad_phone_{bad.why}"))
    return redirect("/phones", "phone_added")


async def act(request: PageRequest) -> web.Response:
    action, wanted = request.http.match_info["deed"], (request.typed("owner"), request.typed("phone"))
    everyone = await request.teachers()
    phones = (state.phone for each in everyone for state in each.phones)
    if (phone := next((each for each in phones if (each.owner, each.id) == wanted), None)) is None:
        return await show(request, say("no_such_phone"))

    async def work(tx: Transaction) -> None:
        if action == "test":
            await test_phone(tx, request.by, phone)
        else:
            await remove_phone(tx, request.by, phone.owner, phone.id)

    await request.transact(work)
    return redirect("/phones", f"phone_{action}")
