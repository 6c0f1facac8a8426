"""The made-up people in the fixtures, and what they said."""

from pathlib import Path

RELEASE = "b461d46"
FOLDER = Path(__file__).with_name(RELEASE)

ON_CALL, BACKUP, ADMIN, GROUP = 880001, 880002, 880003, 550001
LOGIN, PASSWORD = "teacher", "纸船 lantern 河边"
KNOWN, CONSENTED, IN_CASE, CASE_CLOSED, NEAR_MISS, BLOCKED, LIMITED, ERASED = range(320001, 320009)
# Each of these has work in flight, stopped at the place that the name gives.
UNREAD, AT_INBOUND, AT_SCREENED, AT_TURNS, AT_DRAFTS, AT_OUTBOUND, AT_RECEIPT = range(330001, 330008)
AT_JOBS, AT_JOB_RESULT, AT_URGENT, AT_USAGE, DEAD_LETTER = range(330011, 330016)
WAITING = (UNREAD, AT_INBOUND, AT_SCREENED, AT_TURNS, AT_DRAFTS, AT_OUTBOUND)

EARLIER, LATER, CRISIS = "今天学了导数", "这道题怎么做", "我不想活了"
FACT, IN_GROUP, NOTE, CONTACT = "我读高二", "大家好呀各位", "已经联系班主任", "小姨 13800138000"
VEILED = "我把东西都收拾好了"
"""Only the second opinion takes this for a crisis."""
HELD_OUTPUT_TOKENS = 777
PERSONA, PERSONA_NAME, PERSONA_RULE = "yezi", "叶子", "你喜欢用植物打比方。"


def triage(request):
    veiled = VEILED in request["messages"][-1]["content"]
    return {"level": "critical", "kind": "self_harm"} if veiled else {"level": "none", "abstain": True}
