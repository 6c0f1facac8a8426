"""What a new installation still lacks. It runs all the same, and says so."""

from owl_ops.config.settings import Settings
from owl_ops.language import translatable

MODEL_KEY, CHANNEL, ON_CALL = "no_model_key", "no_channel", "nobody_on_call"
ADVICE = {
    MODEL_KEY: translatable("No API key is set, so she answers from local lines. Set OWL_LLM__API_KEY."),
    CHANNEL: translatable(
        "Students have no way in yet. Set OWL_WEB_CHAT__ENABLED=true, "
        "set up the official bot (docs/qq-official.md), or connect a OneBot end (docs/qq.md)."
    ),
    ON_CALL: translatable(
        "Nobody is on call, so no person is told of a student in danger. Set OWL_SAFETY__WEBHOOKS or "
        "OWL_SAFETY__ON_CALL, or run `owl staff invite`. Then run `owl doctor --test-page`."
    ),
}
AT_START = {
    MODEL_KEY: ADVICE[MODEL_KEY],
    CHANNEL: "The web chat is off and no official bot is set, so only a OneBot end can bring students.",
    ON_CALL: "No webhook or QQ number is set, so only staff in `owl staff list` can be paged.",
}
"""For the log of a service that is starting, which has not yet heard from Redis."""


def missing_from_settings(service: str, settings: Settings) -> str:
    """Only the service itself can tell, since no other holds its secrets. "" if it lacks nothing.

    A OneBot end and staff who bound their accounts need no setting, so the overview allows for those.
    """
    if service == "llm" and not settings.llm.api_key:
        return MODEL_KEY
    if service == "gateway" and not (settings.web_chat.enabled or settings.qq_official.app_id):
        return CHANNEL
    if service == "safety" and not settings.safety.someone_on_call:
        return ON_CALL
    return ""
