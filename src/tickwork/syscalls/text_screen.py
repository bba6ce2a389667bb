"""The characters on the text display, for a front end that has no terminal to interpret ANSI sequences."""

from typing import NamedTuple

_COLUMN_COUNT = 128
_ROW_COUNT = 64
_TAB_COLUMNS = 8


class TextScreen(NamedTuple):
    """An immutable screen with a cursor. `rows` omits the blank space below and to the right."""

    rows: tuple[str, ...] = ()
    row: int = 0
    column: int = 0

    def move_cursor(self, row: int, column: int) -> TextScreen:
        """Return the screen with its cursor at `row` and `column`, or at the nearest edge."""
        return TextScreen(self.rows, min(row, _ROW_COUNT - 1), min(column, _COLUMN_COUNT - 1))

    def write_character(self, character: str) -> TextScreen:
        """Return the screen after `character` is written at the cursor. A full screen scrolls."""
        if character == "\n":
            return self._start_next_row()
        if character == "\t":
            return self.move_cursor(self.row, self.column + _TAB_COLUMNS - self.column % _TAB_COLUMNS)
        if character == "\r":
            return self.move_cursor(self.row, 0)
        if not character.isprintable():
            return self
        rows, row, column = self._start_next_row() if self.column == _COLUMN_COUNT else self
        rows += ("",) * (row + 1 - len(rows))
        text = rows[row][:column].ljust(column) + character + rows[row][column + 1 :]
        return TextScreen((*rows[:row], text, *rows[row + 1 :]), row, column + 1)

    def _start_next_row(self) -> TextScreen:
        if self.row == _ROW_COUNT - 1:
            return TextScreen(self.rows[1:], self.row)
        return TextScreen(self.rows, self.row + 1)
