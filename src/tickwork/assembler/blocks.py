"""Conditional assembly and repetition: `.if`, `.rept` and `.irp`.

Blocks are expanded during the first pass, after macros, so a condition sees the symbols defined above it.
"""

from collections.abc import Iterable, Iterator
from itertools import count, repeat
from typing import NamedTuple

from tickwork import limits
from tickwork.assembler.context import Context
from tickwork.assembler.directives import get_name_operand, parse_size, require_end
from tickwork.assembler.lexer import PARAMETER
from tickwork.assembler.lines import Line, LocalName, report_error
from tickwork.assembler.macros import get_parameter_spelling, split_arguments
from tickwork.assembler.rules import BLOCK_DIRECTIVES, CONDITIONAL_STARTS, REPETITION_STARTS
from tickwork.syntax.cursor import ParseError
from tickwork.syntax.diagnostics import TooManyErrors
from tickwork.syntax.lexer import NAME, Token

# What a repeated line costs in addition to its tokens, so that the limit also bounds empty repetitions.
_LINE_COST = 4


class _Clause(NamedTuple):
    """The lower-case `directive` on `line`, and the `body` up to the next clause or the end of the block."""

    directive: str
    line: Line
    body: list[Line | _Block]


class _Block(NamedTuple):
    """A repetition, which has one of `clauses`, or a conditional with its `.elseif` and `.else`."""

    clauses: list[_Clause]

    @property
    def end_directive(self) -> str:
        """The directive that closes the block."""
        return ".endr" if self.clauses[0].directive in REPETITION_STARTS else ".endif"


class BlockExpander:
    """Expands the blocks of the program that `context` assembles."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._remaining_tokens = limits.MAX_EXPANDED_TOKENS
        # The preprocessor numbers macro calls upward from 1.
        self._call_numbers = count(-1, -1)

    def expand_lines(self, lines: Iterable[Line]) -> Iterator[Line]:
        """Yield the statements that `lines` expand to. Each must be assembled before the next is taken."""
        return self._expand_items(self._parse_blocks(lines))

    def _parse_blocks(self, lines: Iterable[Line]) -> list[Line | _Block]:
        """Return `lines` with each outermost block as one item."""
        items: list[Line | _Block] = []
        open_blocks: list[_Block] = []
        for line in lines:
            body = open_blocks[-1].clauses[-1].body if open_blocks else items
            directive = line.tokens[0].text.lower() if line.tokens else ""
            if directive not in BLOCK_DIRECTIVES or not self._context.rules.has_directive(directive):
                body.append(line)
                continue
            if line.labels:
                body.append(line._replace(tokens=[]))
            try:
                _add_clause(_Clause(directive, line, []), body, open_blocks)
            except ParseError as error:
                report_error(self._context.report, error, line)
        for block in open_blocks:
            directive, line, _ = block.clauses[0]
            hint = f"end its body with `{block.end_directive}`"
            message = f"this `{directive}` is not closed"
            report_error(self._context.report, ParseError(message, line.tokens[0], hint), line)
        return items

    def _expand_items(self, items: list[Line | _Block]) -> Iterator[Line]:
        for item in items:
            if isinstance(item, Line):
                yield item
                continue
            try:
                if item.clauses[0].directive in REPETITION_STARTS:
                    yield from self._expand_repetition(item.clauses[0])
                elif clause := next(filter(self._test_condition, item.clauses), None):
                    yield from self._expand_items(clause.body)
            except ParseError as error:
                report_error(self._context.report, error, self._context.line)

    def _test_condition(self, clause: _Clause) -> bool:
        """Return whether the body of `clause` is assembled, unless that of an earlier clause is."""
        context = self._context
        context.line = clause.line
        tokens = clause.line.tokens
        if clause.directive == ".else":
            require_end(tokens, 1)
            return True
        if clause.directive in (".ifdef", ".ifndef"):
            name = get_name_operand(tokens, "SIZE")
            require_end(tokens, 2)
            is_defined = context.unit.symbols.get_entry(name).token is not None
            return is_defined == (clause.directive == ".ifdef")
        value, _, end = context.parse_constant(tokens, 1)
        require_end(tokens, end)
        return value != 0

    def _expand_repetition(self, clause: _Clause) -> Iterator[Line]:
        """Yield the statements of each iteration of the `.rept` or `.irp` in `clause`."""
        context = self._context
        context.line = clause.line
        tokens = clause.line.tokens
        parameter = None
        arguments: Iterable[list[Token]]
        if clause.directive == ".rept":
            iteration_count, _, end = parse_size(context, tokens, 1)
            require_end(tokens, end)
            arguments = repeat([], min(iteration_count, limits.MAX_EXPANDED_TOKENS))
        else:
            parameter = get_parameter_spelling(get_name_operand(tokens, "value, 1, 2"))
            arguments = split_arguments(tokens[1:]) or [[]]
        lines = list(_walk_lines(clause.body))
        call_numbers = {
            label.call_number for line in lines for label in line.labels if isinstance(label, LocalName)
        }
        texts = [token.text for line in lines for token in (*line.labels, *line.tokens)]
        use_count = texts.count(parameter or "")
        for argument in arguments:
            self._charge_tokens(
                len(texts) + use_count * len(argument) + _LINE_COST * (len(lines) + 1), clause
            )
            new_numbers = {number: next(self._call_numbers) for number in call_numbers}
            substitution = _Substitution(parameter, argument, new_numbers)
            is_unchanged = not (use_count or call_numbers)
            yield from self._expand_items(
                clause.body if is_unchanged else substitution.copy_items(clause.body)
            )

    def _charge_tokens(self, token_count: int, clause: _Clause) -> None:
        """Count `token_count` tokens that `clause` generates, and abort the assembly at the limit."""
        self._remaining_tokens -= token_count
        if self._remaining_tokens < 0:
            message = f"here the program expands to more than {limits.MAX_EXPANDED_TOKENS:,} tokens"
            self._context.report.error(message, clause.line.span, "repeat data with `.fill` or `.space`")
            raise TooManyErrors


class _Substitution(NamedTuple):
    """One iteration: `parameter` stands for `argument`, and macro calls get the new `call_numbers`."""

    parameter: str | None
    argument: list[Token]
    call_numbers: dict[int, int]

    def copy_items(self, items: list[Line | _Block]) -> list[Line | _Block]:
        """Return `items` after the substitution."""
        return [
            self._copy_line(item)
            if isinstance(item, Line)
            else _Block([*map(self._copy_clause, item.clauses)])
            for item in items
        ]

    def _copy_clause(self, clause: _Clause) -> _Clause:
        return _Clause(clause.directive, self._copy_line(clause.line), self.copy_items(clause.body))

    def _copy_line(self, line: Line) -> Line:
        return line._replace(labels=self._copy_tokens(line.labels), tokens=self._copy_tokens(line.tokens))

    def _copy_tokens(self, tokens: Iterable[Token]) -> list[Token]:
        result: list[Token] = []
        for token in tokens:
            if token.kind == PARAMETER and token.text == self.parameter:
                if result and self.argument and _is_name_prefix(result[-1], token):
                    result[-1] = result[-1]._replace(text=result[-1].text + self.argument[0].text)
                    result += self.argument[1:]
                else:
                    result += self.argument
            elif isinstance(token, LocalName) and token.call_number in self.call_numbers:
                local_name = LocalName(*token)
                local_name.call_number = self.call_numbers[token.call_number]
                result.append(local_name)
            else:
                result.append(token)
        return result


def _is_name_prefix(token: Token, parameter: Token) -> bool:
    r"""Return whether `token` is a name that `parameter` continues, as in `t\index`."""
    return token.kind == NAME and token.source is parameter.source and token.span.end == parameter.start


def _add_clause(clause: _Clause, body: list[Line | _Block], open_blocks: list[_Block]) -> None:
    """Let `clause` open a block in `body`, or continue or close the last of `open_blocks`."""
    directive = clause.directive
    head = clause.line.tokens[0]
    if directive in CONDITIONAL_STARTS or directive in REPETITION_STARTS:
        if len(open_blocks) >= limits.MAX_MACRO_DEPTH:
            raise ParseError(f"blocks nest more than {limits.MAX_MACRO_DEPTH} deep", head)
        open_blocks.append(_Block([clause]))
        body.append(open_blocks[-1])
        return
    end_directive = ".endr" if directive == ".endr" else ".endif"
    if not open_blocks or open_blocks[-1].end_directive != end_directive:
        raise ParseError(f"`{directive}` has no open `{'.rept' if directive == '.endr' else '.if'}`", head)
    if directive == end_directive:
        open_blocks.pop()
    elif open_blocks[-1].clauses[-1].directive == ".else":
        raise ParseError(f"`{directive}` cannot follow `.else`", head)
    else:
        open_blocks[-1].clauses.append(clause)


def _walk_lines(items: list[Line | _Block]) -> Iterator[Line]:
    """Yield the lines of `items`, also those of nested blocks."""
    for item in items:
        if isinstance(item, Line):
            yield item
        else:
            for clause in item.clauses:
                yield clause.line
                yield from _walk_lines(clause.body)
