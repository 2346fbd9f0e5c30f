"""Reports as single offline pages. Every text is escaped here, so a file's name stays text."""

from collections.abc import Iterable, Sequence
from html import escape
from typing import Any

from plotly.offline import get_plotlyjs

# Okabe and Ito's colours, which colour-blind readers can tell apart.
PALETTE = "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#777777"
BLUE, GREY = PALETTE[0], PALETTE[-1]
STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; max-width: 1150px; margin: 2em auto; padding: 0 1em;
  color: #1c1f23; background: white; overflow-wrap: anywhere }
h1 { font-size: 1.6em }
h2 { font-size: 1.25em; margin: 1.6em 0 0 }
h2 + p { margin: 0.2em 0; color: #555 }
table { border-collapse: collapse; margin: 0.8em 0; font-variant-numeric: tabular-nums }
td, th { padding: 0.2em 2em 0.2em 0; text-align: left; border-bottom: 1px solid #e6e6e6 }
summary { cursor: pointer; color: #0072b2 }
.verdict { font-size: 1.2em; padding: 0.6em 1em; border-left: 6px solid #777; background: #f3f4f5 }
.good { border-color: #009e73; background: #e8f6f1 }
.bad { border-color: #d55e00; background: #fcefe6 }
"""
# The browser itself keeps the page off the network.
POLICY = (
    "default-src 'none'; script-src 'unsafe-inline' 'unsafe-eval'; style-src 'unsafe-inline'; "
    "img-src data: blob:"
)


def page(title: str, verdict: str, good: bool | None, *parts: str) -> str:
    judged = {True: " good", False: " bad", None: ""}[good]
    return (
        '<!doctype html>\n<html lang="en"><meta charset="utf-8">'
        f'<meta http-equiv="Content-Security-Policy" content="{POLICY}">'
        f'<meta name="viewport" content="width=device-width"><title>{escape(title)}</title>'
        f"<style>{STYLE}</style><script>{get_plotlyjs()}</script><h1>{escape(title)}</h1>"
        f'<p class="verdict{judged}">{escape(verdict)}</p>'
        f"{''.join(parts)}</html>"
    )


def section(title: str, text: str, *parts: Any) -> str:
    """Each part is a plotly figure, or what another function here made."""
    drawn = (part if isinstance(part, str) else _drawn(part) for part in parts)
    return f"<h2>{escape(title)}</h2><p>{escape(text)}</p>{''.join(drawn)}"


def folded(title: str, part: str) -> str:
    return f"<details><summary>{escape(title)}</summary>{part}</details>"


def listing(lines: Iterable[str]) -> str:
    return f"<ul>{_tagged('li', lines)}</ul>"


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    body = "".join(f"<tr>{_tagged('td', row)}</tr>" for row in rows)
    return f"<table><tr>{_tagged('th', header)}</tr>{body}</table>"


def _tagged(tag: str, texts: Iterable[str]) -> str:
    return "".join(f"<{tag}>{escape(text)}</{tag}>" for text in texts)


def _drawn(figure: Any) -> str:
    legend = {"orientation": "h", "y": 1.1, "yanchor": "bottom"}
    figure.update_layout(template="plotly_white", margin={"l": 50, "r": 10, "t": 60}, legend=legend)
    height = f"{figure.layout.height or 450}px"
    options = {"include_plotlyjs": False, "full_html": False, "config": {"displaylogo": False}}
    return str(figure.to_html(default_height=height, **options))
