"""How large a file may be. docs/formats.md states each limit."""

from hopcite.core.errors import UnreadableError

MEGABYTE = 1_000_000
MAX_FILE_BYTES = 1000 * MEGABYTE  # containers, whose bulk is mostly pictures
MAX_TEXT_BYTES = 200 * MEGABYTE  # a text file, or one line of JSONL
MAX_EXPANDED_BYTES = 500 * MEGABYTE  # the parts read from one archive, unpacked
MAX_PAGES = 10_000
MAX_CELLS = 10_000_000  # rows times columns, over the sheets or tables of a file
MAX_NESTING = 100  # JSON, Markdown and Office XML
MAX_HTML_NESTING = 5000  # higher, since real pages leave tags unclosed
MAX_MAIL_NESTING = 10
MAX_ATTACHMENTS = 500


def check_size(size: int, limit: int) -> None:
    if size > limit:
        raise UnreadableError(f"it is larger than the limit of {limit // MEGABYTE:,} MB")


def check_nesting(depth: int, limit: int = MAX_NESTING) -> None:
    if depth > limit:
        raise UnreadableError(f"it is nested deeper than the limit of {limit:,} levels")


class CellBudget:
    """Counts a file's cells before they are laid out in memory."""

    def __init__(self) -> None:
        self._spent = 0

    def spend(self, cells: int) -> None:
        self._spent += cells
        if self._spent > MAX_CELLS:
            raise UnreadableError(
                f"its rows and columns span more than the limit of {MAX_CELLS:,} cells"
            )
