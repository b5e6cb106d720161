"""The layout of --help. cyclopts' own layouts draw boxes, or wrap a description into the column of the flags."""

import textwrap
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from cyclopts.help import HelpPanel
    from rich.console import Console, ConsoleOptions

_INDENT = " " * 26


class TwoColumns:
    """A help formatter for cyclopts that prints plain text."""

    def render_usage(self, console: "Console", options: "ConsoleOptions", usage: object) -> None:
        print("Usage:", usage)

    def __call__(self, console: "Console", options: "ConsoleOptions", panel: "HelpPanel") -> None:
        """Prints one group of flags or commands."""
        if not panel.entries:
            return
        print(f"{panel.title}:")
        for entry in panel.entries:
            names = f"  {', '.join(entry.display_labels_with_metavar)}  "
            words = "".join(segment.text for segment in console.render(entry.description or "")).split()
            if entry.choices:
                words.append(f"[{', '.join(entry.choices)}]")
            lines = textwrap.fill(
                " ".join(words),
                width=options.max_width,
                initial_indent=names.ljust(len(_INDENT)),
                subsequent_indent=_INDENT,
                break_long_words=False,
                break_on_hyphens=False,
            )
            print(lines)
        print()
