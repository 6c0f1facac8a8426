"""Made-up notices of a made-up school, saved as Word and PDF files, and a model's drafts of them."""

import io
import re

import docx
from reportlab.lib.styles import ParagraphStyle
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from reportlab.platypus import Paragraph, SimpleDocTemplate, Table

from tests.support.model import newest

FONT = "STSong-Light"
EXAM_TITLE, MOVED_TITLE = "关于期中考试安排的通知", "关于调整期中考试时间的通知"
EXAM = [
    "示例中学教务处",
    EXAM_TITLE,
    "各班同学：",
    "一、考试时间",
    "期中考试于11月10日至12日举行。考场设在明德楼。",
    [["科目", "开考时间"], ["语文", "8:00"], ["数学", "14:30"]],
    "二、请假",
    "因病缺考的同学，须在三天内向班主任提交医院证明。",
    "教务处",
    "二〇二六年十月八日",
]
MOVED = [
    MOVED_TITLE,
    "各班同学：因为全市高中学生运动会与原定的考试时间冲突，经学校行政会议研究并征求各年级组的意见，"
    "期中考试改为11月17日至19日举行，其余安排不变。",
    "教务处 2026年10月20日",
]
FACTS = {
    "11月10日至12日举行": ("考试安排", "期中考试是什么时候？", "期中考试于11月10日至12日举行。"),
    "明德楼": ("考试安排", "期中考试是什么时候？", "期中考试的考场设在明德楼。"),
    "医院证明": ("请假", "怎么请假？", "因病缺考，须在3天内向班主任提交医院证明。"),
    "11月17日": ("考试安排", "考试改期了吗？", "期中考试改为11月17日至19日举行。"),
}
"""By the words of the sentence that each rests on."""


def word_document(parts):
    document = docx.Document()
    for part in parts:
        if isinstance(part, str):
            document.add_paragraph(part)
            continue
        table = document.add_table(len(part), len(part[0]))
        for row, texts in zip(table.rows, part, strict=True):
            for cell, text in zip(row.cells, texts, strict=True):
                cell.text = text
    return document


def saved(document):
    document.save(file := io.BytesIO())
    return file.getvalue()


def word(parts):
    return saved(word_document(parts))


def pdf(parts, on_page=lambda canvas, page: None, **options):
    pdfmetrics.registerFont(UnicodeCIDFont(FONT))
    style = ParagraphStyle("body", fontName=FONT, fontSize=14, leading=24, firstLineIndent=28, wordWrap="CJK")
    ruled = [("FONT", (0, 0), (-1, -1), FONT), ("GRID", (0, 0), (-1, -1), 1, "black")]
    story = [
        Paragraph(part, style)
        if isinstance(part, str)
        else Table(part, style=ruled, repeatRows=1)
        if isinstance(part, list)
        else part
        for part in parts
    ]
    SimpleDocTemplate(file := io.BytesIO(), **options).build(story, onFirstPage=on_page, onLaterPages=on_page)
    return file.getvalue()


def drafting(facts=FACTS, **changes):
    """Writes each fact whose sentence it is shown, and sees that the two exam dates differ."""

    def answer(request):
        shown = newest(request)
        dates = re.findall(r"^(S\d+) .*期中考试.*\d+月", shown, re.MULTILINE)
        return {
            "statements": [
                {
                    "page": page,
                    "question": question,
                    "text": text,
                    "lines": [int(line[1])],
                    "replaces": dates if "月" in text else [],
                    "see": ["请假", "考试安排"],
                }
                | changes
                for words, (page, question, text) in facts.items()
                if (line := re.search(rf"^(\d+)\. .*{words}", shown, re.MULTILINE))
            ]
        }

    return answer
