"""Small knowledge folders for tests."""

from owl_llm.knowledge.library import Library
from owl_llm.settings import KnowledgeSettings


def book(title, summary="一本关于远方的书。", *, read="读完", extra=""):
    fields = f"- 作者：佚名\n- 一句话：{summary}\n- 适合：所有人\n- 提醒：无\n- 读过：{read}\n"
    return f"### {title}\n{fields}{extra}\n"


def write_folder(tmp_path, files):
    folder = tmp_path / "kb"
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def library_of(tmp_path, files, **settings):
    return Library(KnowledgeSettings(dir=write_folder(tmp_path, files), **settings), tmp_path / "cache")


async def titles_for(library, query, **options):
    return [passage.title for passage in await library.search(query, **options)]
