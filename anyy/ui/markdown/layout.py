"""Lays out one piece of Markdown."""

import textwrap
from collections.abc import Iterator
from typing import TYPE_CHECKING

from anyy.ui.lines import MARGIN, Line, cells, clip, indent, styled, wrap
from anyy.ui.markdown.code import highlight
from anyy.ui.markdown.inline import DEEPEST, inline_spans, parser
from anyy.ui.markdown.pieces import Piece
from anyy.ui.markdown.tables import mended_row, table_lines
from anyy.ui.text import harmless

if TYPE_CHECKING:
    from markdown_it.token import Token
    from markdown_it.tree import SyntaxTreeNode as Node

TASK_BOXES = {"[ ] ": "☐ ", "[x] ": "☑ ", "[X] ": "☑ "}


def lay_out(piece: Piece, width: int) -> list[Line]:
    from markdown_it.tree import SyntaxTreeNode

    source = textwrap.dedent(harmless(piece.fence + piece.table + piece.text))
    tokens = parser(inline=False).parse(source)
    if (mended := _with_mended_rows(source, tokens)) != source:
        tokens = parser(inline=False).parse(mended)
    if any(token.level >= DEEPEST - 2 for token in tokens):
        lines = wrap([("", source.rstrip())], width)
    else:
        nodes = SyntaxTreeNode(tokens).children
        if nodes:
            nodes[0].meta.update(is_continued=bool(piece.fence), stretch=piece.stretch)
        lines = _blocks(nodes, width)
    return [[], *lines] if piece.is_spaced else lines


def _with_mended_rows(source: str, tokens: "list[Token]") -> str:
    lines, columns = source.split("\n"), 0
    for token in tokens:
        if token.type == "table_open":
            columns = 0
        elif token.type == "th_open":
            columns += 1
        elif token.type == "tr_open" and token.map and columns:
            lines[token.map[0]] = mended_row(lines[token.map[0]], columns)
    return "\n".join(lines)


def _blocks(nodes: "list[Node]", width: int, *, is_tight: bool = False) -> list[Line]:
    lines: list[Line] = []
    for node in nodes:
        if lines and not is_tight:
            lines.append([])
        lines += _block(node, width)
    return lines


def _block(node: "Node", width: int) -> list[Line]:
    match node.type:
        case "heading":
            style = "heading" if node.tag in ("h1", "h2") else "strong"
            return wrap(styled(_content(node), style), width)
        case "fence" | "code_block":
            return _code(node, width)
        case "blockquote":
            bar = (f"rule {MARGIN}", "▎ ")
            quoted = _blocks(node.children, width - 2) or [[]]
            return indent((styled(line, "emphasis") for line in quoted), bar, bar)
        case "bullet_list" | "ordered_list":
            return list(_items(node, width))
        case "table":
            rows = [row.children for part in node.children for row in part.children]
            alignments = [str(cell.attrs.get("style")).partition(":")[2] for cell in rows[0]]
            contents = [list(map(_content, row)) for row in rows]
            return table_lines(contents, alignments, width, node.meta.get("stretch"))
        case "hr":
            return [[("rule", "─" * width)]]
        case _:
            return wrap(_content(node), width)


def _code(node: "Node", width: int) -> list[Line]:
    language = next(iter(node.info.split()), "")
    lines = wrap(highlight(node.content.removesuffix("\n"), language), width - 2)
    if language and not node.meta.get("is_continued"):
        lines.insert(0, clip([(f"faint {MARGIN}", language)], width - 2))
    bar = (f"rule {MARGIN}", "│ ")
    return indent(lines, bar, bar)


def _items(node: "Node", width: int) -> Iterator[Line]:
    paragraphs = [block for item in node.children for block in item.children if block.tag == "p"]
    is_tight = all(paragraph.hidden for paragraph in paragraphs)
    for index, item in enumerate(node.children):
        if index and not is_tight:
            yield []
        marker = f"{item.info}. " if item.info else "◦ " if node.level else "• "
        lines = _blocks(item.children, width - cells(marker), is_tight=is_tight)
        yield from indent(lines or [[]], ("accent", marker), ("", " " * cells(marker)))


def _content(node: "Node") -> Line:
    source = node.children[0].content
    if node.parent and node.parent.type == "list_item" and source[:4] in TASK_BOXES:
        source = TASK_BOXES[source[:4]] + source[4:]
    return inline_spans(source)
