async def test_a_reply_reaches_its_chat(rig, qq):
    cause = await rig.cause_of(qq, 111)
    await rig.post(cause, 111, "我在")
    await qq.wait_for("我在", user=111)
