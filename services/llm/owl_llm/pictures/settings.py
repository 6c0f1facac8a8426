"""The OWL_PICTURES__* settings. Every process imports this, so it imports nothing heavy."""

from typing import Annotated, Literal

from pydantic import Field, StringConstraints

from owl_core.settings import Section

Host = Annotated[str, StringConstraints(to_lower=True, pattern=r"^[A-Za-z0-9.-]+(:[0-9]{1,5})?$")]


class PictureSettings(Section):
    mode: Literal["off", "ocr", "vision"] = Field(
        "off", description="off: she says she can't see them; ocr: reads text locally; vision: a model looks"
    )
    hosts: list[Host] = Field(
        ["multimedia.nt.qq.com.cn", "gchat.qpic.cn", "c2cpicdw.qpic.cn"],
        description="The only hosts that pictures are fetched from, each as host or host:port",
    )
    vision_model: str = Field("", description="The chat provider's model that looks; unset = the chat model")
    timeout_seconds: float = Field(
        30, gt=0, le=120, description="How long a turn waits for its pictures to be fetched and read"
    )
