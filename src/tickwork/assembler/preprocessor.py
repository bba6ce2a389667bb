"""Expands includes, `.eqv` names and macros, so that only labels, directives and instructions remain."""

__lazy_modules__ = ["tickwork.assembler.includes", "tickwork.assembler.macros"]

from collections.abc import Container, Iterable, Mapping, Sequence
from functools import cached_property

from tickwork import limits
from tickwork.assembler.includes import IncludeLoader
from tickwork.assembler.lines import Line, LocalName, read_lines, report_error
from tickwork.assembler.macros import MACRO_ENDS, MACRO_START, Macro, parse_macro_header, split_arguments
from tickwork.assembler.rules import CONDITIONAL_STARTS, SyntaxRules
from tickwork.assembler.symbols import create_duplicate_error
from tickwork.support.integers import format_quantity
from tickwork.syntax.cursor import ParseError
from tickwork.syntax.diagnostics import MacroCall, Report, TooManyErrors, quote
from tickwork.syntax.files import Files
from tickwork.syntax.lexer import NAME, Token
from tickwork.syntax.source import Source
from tickwork.syntax.states import COMMA

# What a line costs in addition to its tokens, so that the limit also bounds the time for short lines.
_LINE_COST = 8


class Preprocessor:
    """Expands the files of one program in the syntax of `rules`. Includes are read through `files`.

    A macro may overload one of `mnemonics`. Errors are added to `report`.
    """

    def __init__(self, rules: SyntaxRules, mnemonics: Container[str], files: Files, report: Report) -> None:
        self._rules = rules
        self._mnemonics = mnemonics
        self._files = files
        self._report = report
        self._remaining_tokens = limits.MAX_EXPANDED_TOKENS
        self._call_count = 0
        # The lines of each file that has been read, before any expansion.
        self.lines_by_source: dict[Source, list[Line]] = {}
        # The files that `.import` adds to the program.
        self.imported_sources: list[Source] = []
        # The definitions of the current file: each `.eqv` with its replacement, and the macros by name and
        # by parameter count.
        self.equivalents: dict[str, tuple[Token, list[Token]]] = {}
        self.macros: dict[str, dict[int, Macro]] = {}
        self._has_macros = False
        # The number of conditional blocks around the line that is being read.
        self._conditional_depth = 0

    @cached_property
    def _loader(self) -> IncludeLoader:
        return IncludeLoader(self._files)

    def expand_file(self, source: Source) -> list[Line]:
        """Return the expanded lines of `source`, which starts with no definitions."""
        self.equivalents = {}
        self.macros = {}
        self._has_macros = False
        self._conditional_depth = 0
        lines: list[Line] = []
        self._read_source([source], lines)
        return self._expand_macros(lines) if self._has_macros else lines

    def _charge_tokens(self, token_count: int, line: Line) -> None:
        """Count `token_count` tokens that `line` generates, and abort the assembly at the limit."""
        self._remaining_tokens -= token_count
        if self._remaining_tokens < 0:
            self._report.error(
                f"here the program expands to more than {limits.MAX_EXPANDED_TOKENS:,} tokens",
                line.call.outermost.span if line.call else line.span,
                "a macro, an `.eqv` or an `.include` that repeats another multiplies its size",
            )
            raise TooManyErrors

    # Includes and `.eqv`, which take effect in source order even inside a macro definition.

    def _read_source(self, include_stack: list[Source], output: list[Line]) -> None:
        """Append the lines of the last source of `include_stack` to `output`."""
        source = include_stack[-1]
        if source not in self.lines_by_source:
            self.lines_by_source[source] = list(read_lines(source, self._rules, self._report))
        for line in self.lines_by_source[source]:
            try:
                if (
                    line.tokens
                    and line.tokens[0].text[0] == "."
                    and self._run_directive(line, include_stack, output)
                ):
                    continue
                output.append(self._substitute_equivalents(line) if self.equivalents else line)
            except ParseError as error:
                report_error(self._report, error, line)

    def _run_directive(self, line: Line, include_stack: list[Source], output: list[Line]) -> bool:
        """Run `line` if it is an include or an `.eqv`, and return whether it is."""
        directive = line.tokens[0].text.lower()
        if not self._rules.has_directive(directive):
            return False
        if directive == MACRO_START or directive in MACRO_ENDS:
            self._has_macros = True
        self._check_conditionals(directive, line)
        if directive not in (".eqv", ".include", ".import"):
            return False
        if line.labels:
            output.append(line._replace(tokens=[]))
        if directive == ".eqv":
            self._define_equivalent(line.tokens)
            return True
        source = self._loader.load_source(line.tokens)
        if notes := self._report.notes:
            notes.include_spans.setdefault(source, notes.include_spans.get(line.span.source, line.span))
        if directive == ".import":
            if source not in self.imported_sources:
                self.imported_sources.append(source)
            return True
        if self._loader.get_identity(source) in map(self._loader.get_identity, include_stack):
            cycle = " includes ".join(includer.name for includer in (*include_stack, source))
            raise ParseError(f"{line.tokens[1].text} includes itself", line.tokens[1], cycle)
        # Only a repeated inclusion generates tokens. It also resolves each path of the stack again.
        repeated_lines = self.lines_by_source.get(source, ())
        token_count = sum(len(repeated.tokens) + _LINE_COST for repeated in repeated_lines)
        self._charge_tokens(token_count + 10 * _LINE_COST * len(include_stack), line)
        self._read_source([*include_stack, source], output)
        return True

    def _check_conditionals(self, directive: str, line: Line) -> None:
        """Report `directive` on `line` if a condition around it would be evaluated too late to skip it."""
        if directive in CONDITIONAL_STARTS:
            self._conditional_depth += 1
        elif directive == ".endif":
            self._conditional_depth = max(0, self._conditional_depth - 1)
        elif self._conditional_depth and directive in (".eqv", ".import", MACRO_START):
            hint = "move it out of the block; `.equ` may be conditional, and so may the body of a macro"
            error = ParseError(f"`{directive}` cannot be conditional", line.tokens[0], hint)
            report_error(self._report, error, line)

    def _define_equivalent(self, tokens: list[Token]) -> None:
        replacement = tokens[3:] if len(tokens) > 2 and tokens[2].kind == COMMA else tokens[2:]
        if not replacement or tokens[1].kind != NAME:
            raise ParseError("`.eqv` needs a name and its replacement", tokens[0], "write `.eqv SIZE 10`")
        name = tokens[1]
        texts = [token.text for token in replacement]
        if name.text in texts:
            raise ParseError(f"{quote(name.text)} is defined in terms of itself", name)
        earlier_name, earlier_replacement = self.equivalents.setdefault(name.text, (name, replacement))
        if [token.text for token in earlier_replacement] != texts:
            raise create_duplicate_error(name, earlier_name)

    def _substitute_equivalents(self, line: Line) -> Line:
        equivalents = self.equivalents
        for token in (*line.labels, *line.tokens):
            if token.text in equivalents:
                labels = self._replace_names(line.labels, line, 0)
                return Line(labels, self._replace_names(line.tokens, line, 0), line.span, line.call)
        return line

    def _replace_names(self, tokens: Iterable[Token], line: Line, depth: int) -> list[Token]:
        """Return `tokens` of `line` with each `.eqv` name replaced, inside `depth` other replacements."""
        result: list[Token] = []
        for token in tokens:
            if equivalent := self.equivalents.get(token.text):
                if depth >= limits.MAX_MACRO_DEPTH:
                    message = f"`.eqv` names nest more than {limits.MAX_MACRO_DEPTH} deep"
                    raise ParseError(message, token, f"is {quote(token.text)} defined in terms of itself?")
                self._charge_tokens(len(equivalent[1]), line)
                result += self._replace_names(equivalent[1], line, depth + 1)
            else:
                result.append(token)
        return result

    # Macros.

    def _expand_macros(self, lines: list[Line]) -> list[Line]:
        output: list[Line] = []
        header: Line | None = None
        body: list[Line] = []
        for line in lines:
            directive = line.tokens[0].text.lower() if line.tokens else ""
            try:
                if directive == MACRO_START:
                    unclosed_header = header
                    header = line
                    body = []
                    output.append(line._replace(tokens=[]))
                    if unclosed_header:
                        hint = f"close the macro on line {unclosed_header.span.line} with `.end_macro` first"
                        raise ParseError("a macro cannot be defined inside another", line.tokens[0], hint)
                elif directive in MACRO_ENDS:
                    if header is None:
                        raise ParseError(f"`{directive}` has no `.macro` to close", line.tokens[0])
                    self._define_macro(header, [*body, line._replace(tokens=[])])
                    header = None
                elif header:
                    body.append(line)
                else:
                    self._expand_line(line, output, 0)
            except ParseError as error:
                report_error(self._report, error, line)
        if header:
            self._report.error("this macro is not closed", header.span, "end its body with `.end_macro`")
        return output

    def _define_macro(self, header: Line, body: list[Line]) -> None:
        try:
            macro = parse_macro_header(header.tokens)
        except ParseError as error:
            report_error(self._report, error, header)
            return
        macro.body.extend(line for line in body if line.labels or line.tokens)
        macro.labels.update(label.text for line in body for label in line.labels if label.kind == NAME)
        self.macros.setdefault(macro.name.text, {})[len(macro.parameters)] = macro

    def _expand_line(self, line: Line, output: list[Line], depth: int) -> None:
        """Append `line` to `output`, or its expansion if it is a call inside `depth` other calls."""
        overloads = self.macros.get(line.tokens[0].text) if line.tokens else None
        if overloads is None:
            output.append(line)
            return
        head = line.tokens[0]
        arguments = split_arguments(line.tokens)
        macro = overloads.get(len(arguments))
        if macro is None and head.text.lower() in self._mnemonics:
            output.append(line)
            return
        if line.labels:
            output.append(line._replace(tokens=[]))
        if macro is None:
            report_error(self._report, _create_argument_count_error(head, overloads, len(arguments)), line)
            return
        if depth >= limits.MAX_MACRO_DEPTH:
            hint = f"{quote(head.text)} calls itself; a macro is copied into its caller, so use a function"
            raise ParseError(f"macro calls nest more than {limits.MAX_MACRO_DEPTH} deep", head, hint)
        self._call_count += 1
        call_number = self._call_count
        call = MacroCall(head.text, line.span, line.call, line.call.source if line.call else line.span.source)
        bindings = dict(zip(macro.parameters, arguments, strict=True))
        for body_line in macro.body:
            # The tokens are charged before they are copied, since one line can square its size.
            body_tokens = (*body_line.labels, *body_line.tokens)
            token_count = sum([len(bindings.get(token.text, [token])) for token in body_tokens])
            self._charge_tokens(token_count + _LINE_COST, line)
            labels = _bind_names(body_line.labels, bindings, macro.labels, call_number)
            tokens = _bind_names(body_line.tokens, bindings, macro.labels, call_number)
            expanded = Line(labels, tokens, body_line.span, call)
            if self.equivalents:
                expanded = self._substitute_equivalents(expanded)
            self._expand_line(expanded, output, depth + 1)


def _bind_names(
    tokens: Sequence[Token], bindings: Mapping[str, list[Token]], labels: Container[str], call_number: int
) -> list[Token]:
    """Return `tokens` with the parameters in `bindings` replaced, and `labels` local to `call_number`."""
    result: list[Token] = []
    for token in tokens:
        if token.text in bindings:
            result += bindings[token.text]
        elif token.text in labels:
            local_name = LocalName(*token)
            local_name.call_number = call_number
            result.append(local_name)
        else:
            result.append(token)
    return result


def _create_argument_count_error(head: Token, overloads: Mapping[int, Macro], count: int) -> ParseError:
    *others, last = sorted(overloads)
    expected = " or ".join([*map(str, others), format_quantity(last, "argument")])
    forms = (f"`{head.text}({', '.join(macro.parameters)})`" for macro in overloads.values())
    message = f"the macro {quote(head.text)} takes {expected}, but this call has {count}"
    return ParseError(message, head, f"write {' or '.join(forms)}")
