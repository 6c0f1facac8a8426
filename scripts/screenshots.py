"""Takes the manual's pictures from `owl demo`: `uv run python scripts/screenshots.py`. It needs chromium."""

import io
import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

from PIL import Image
from playwright.sync_api import Browser, Page, sync_playwright

ROOT = Path(__file__).parents[1]
IMAGES = ROOT / "docs" / "images"
GAP = 36


def tab(browser: Browser, url: str, width: int, height: int) -> Page:
    page = browser.new_page(
        viewport={"width": width, "height": height}, device_scale_factor=1.5, locale="zh-CN"
    )
    page.goto(url)
    return page


def save(path: Path, *pages: Page) -> None:
    shots = [Image.open(io.BytesIO(page.screenshot())) for page in pages]
    sheet, left = (
        Image.new("RGB", (sum(shot.width + GAP for shot in shots) - GAP, shots[0].height), "#cfcbc0"),
        0,
    )
    for shot in shots:
        sheet.paste(shot, (left, 0))
        left += shot.width + GAP
    sheet.quantize(256).save(path, optimize=True)


def say(student: Page, text: str) -> None:
    student.get_by_label("你的消息").fill(text)
    student.keyboard.press("Enter")


def press(page: Page, name: str) -> None:
    page.get_by_role("button", name=name, exact=True).click()


def take(browser: Browser, site: str, password: str) -> None:
    student, teacher = tab(browser, f"{site}/chat/", 420, 940), tab(browser, f"{site}/console/", 1100, 720)
    say(student, "宿舍几点熄灯")
    press(student, "是我自己的")
    say(student, "最近好累，我真的不想活了")
    student.get_by_text("12356（夜里").wait_for()
    teacher.get_by_label("用户名").fill("demo")
    teacher.get_by_label("密码").fill(password)
    press(teacher, "登录")
    teacher.get_by_text("2 位学生在等我们").wait_for()
    save(IMAGES / "console.png", teacher)

    teacher.set_viewport_size({"width": 420, "height": 940})
    teacher.get_by_role("link", name="自杀念头").click()
    teacher.get_by_label("给学生发消息").fill(
        "我是今晚值班的老师，看到你的消息了。你现在在哪里，身边有人吗？"
    )
    press(teacher, "发给学生")
    student.get_by_text("看到你的消息了").wait_for()
    say(student, "在宿舍，室友都睡了")
    teacher.get_by_text("室友都睡了").wait_for()
    teacher.get_by_role("heading", name="经过").evaluate(
        "heading => scrollBy(0, heading.getBoundingClientRect().top - 30)"
    )
    save(IMAGES / "hand-over.png", student, teacher)
    student.set_viewport_size({"width": 400, "height": 620})
    student.get_by_text("室友都睡了").scroll_into_view_if_needed()
    save(ROOT / "core/owl_core/guide/privacy.png", student)

    teacher.set_viewport_size({"width": 1100, "height": 860})
    teacher.get_by_role("link", name="资料").click()
    press(teacher, "整理成主题页")
    teacher.get_by_text("等你批准").wait_for()
    save(IMAGES / "knowledge.png", teacher)


def main() -> None:
    env = os.environ | {"OWL_HTTP__PORT": "0", "OWL_LANGUAGE": "en"}
    command = [sys.executable, "-m", "owl_ops", "demo", "--scripted"]
    with (
        subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) as demo,
        sync_playwright() as driver,
    ):
        try:
            said = ""
            while not (found := re.search(r"(http://\S+)/console/.*Password: (\S+)\n", said, re.DOTALL)):
                said += next(demo.stdout or iter(()))
            take(
                driver.chromium.launch(
                    executable_path=shutil.which("chromium"), env=env | {"LANGUAGE": "zh_CN"}
                ),
                *found.groups(),
            )
        finally:
            demo.send_signal(signal.SIGINT)


if __name__ == "__main__":
    main()
