"""Explains why no form of an instruction takes the operands of a statement."""

import re
from collections.abc import Sequence

from tickwork.assembler.context import Context
from tickwork.assembler.encoder import create_range_error
from tickwork.assembler.explanations import explain_unknown_register
from tickwork.assembler.forms import Form
from tickwork.assembler.operands import Argument, Category, suggest_register
from tickwork.assembler.symbols import Reference
from tickwork.isa.declarations import Kind, Operand
from tickwork.syntax.cursor import ParseError
from tickwork.syntax.diagnostics import create_fix, quote
from tickwork.syntax.lexer import Token

_MAX_LISTED_FORMS = 6
# Groups of mnemonics that do the same with different kinds of operands.
_RELATED_MNEMONICS = ("li", "mv", "move", "la"), ("j", "jr"), ("jal", "jalr")
_CATEGORY_TERMS = {
    Category.INTEGER: "a number",
    Category.REAL: "a number with a fraction",
    Category.LABEL: "a label",
    Category.ADDRESS: "an address",
    Category.RELOCATION: "a number",
    Category.DEFERRED: "an expression",
}


def explain_mismatch(context: Context, head: Token, arguments: Sequence[Argument]) -> ParseError:
    """Return the error for the instruction `head`, which has no form for `arguments`."""
    mnemonic = head.text.lower()
    forms = context.table.get_forms(mnemonic)
    candidates = {
        form: _list_mismatches(form, arguments) for form in forms if len(form.operands) == len(arguments)
    }
    if matching_forms := [form for form, mismatches in candidates.items() if not mismatches]:
        return _explain_range(matching_forms, arguments)
    count = _count_operands(
        [argument.shape.is_base for argument in arguments],
        [argument.shape.category is Category.REGISTER for argument in arguments],
    )
    counts = sorted({_count_form_operands(form) for form in forms})
    if count not in counts:
        expected = _join_alternatives([str(count) for count in counts])
        noun = "operand" if counts == [1] else "operands"
        message = f"`{mnemonic}` takes {'no' if counts == [0] else expected} {noun}, but here it has {count}"
        return ParseError(message, head, _list_forms(forms))
    if not candidates:
        return ParseError(f"`{mnemonic}` has no form with these operands", head, _list_forms(forms))
    closest_mismatches = min(candidates.values(), key=lambda mismatches: (len(mismatches), -mismatches[0]))
    index = closest_mismatches[0]
    operands = [
        form.operands[index] for form, mismatches in candidates.items() if mismatches == closest_mismatches
    ]
    hint = (
        _suggest_related(context, head, arguments)
        or _suggest_parentheses(operands, arguments[index])
        or _list_forms(forms)
    )
    return _explain_kind(context, mnemonic, operands, arguments[index], hint)


def _list_mismatches(form: Form, arguments: Sequence[Argument]) -> list[int]:
    """Return the indices of the `arguments` whose shapes `form` does not take."""
    pairs = enumerate(zip(form.operands, arguments, strict=True))
    return [
        index for index, (operand, argument) in pairs if not form.accepts_exactly(operand, argument.shape)
    ]


def _count_operands(base_flags: list[bool], register_flags: list[bool]) -> int:
    """Return the number of operands as a reader counts them, for whom `offset(base)` is one."""
    joined = [
        index for index in range(1, len(base_flags)) if base_flags[index] and not register_flags[index - 1]
    ]
    return len(base_flags) - len(joined)


def _count_form_operands(form: Form) -> int:
    operands = form.operands
    return _count_operands(
        [operand.is_base for operand in operands], [operand.kind is Kind.REGISTER for operand in operands]
    )


def _explain_range(forms: list[Form], arguments: Sequence[Argument]) -> ParseError:
    """Return the error for the number among `arguments` that the widest of `forms` cannot hold."""
    form = max(forms, key=lambda form: sum(len(allowed) for _, allowed in form.number_ranges))
    for index, allowed in form.number_ranges:
        value = arguments[index].value
        if isinstance(value, int) and value not in allowed:
            return create_range_error(form.mnemonic, arguments[index], value, allowed)
    return ParseError(f"`{form.mnemonic}` cannot take these values", arguments[-1].token, _list_forms(forms))


def _explain_kind(
    context: Context, mnemonic: str, operands: list[Operand], argument: Argument, hint: str
) -> ParseError:
    """Return the error for `argument` of `mnemonic`, which should be like one of `operands`."""
    token = argument.token
    registers = [
        name
        for operand in operands
        if operand.kind is Kind.REGISTER and operand.names
        for name in operand.names.numbers
    ]
    is_undefined = isinstance(argument.value, Reference) and argument.value.entry.token is None
    if is_undefined and argument.shape.category is Category.LABEL:
        resembles_register = re.fullmatch(r"\$.*|[a-z]{1,2}[0-9]+", token.text)
        if registers and (resembles_register or suggest_register(token.text, registers)):
            return explain_unknown_register(context, token, registers)
        actual = "not one" if len(set(map(_describe_operand, operands))) == 1 else "none of these"
    elif argument.shape.category is Category.REGISTER:
        actual = _add_article(argument.shape.tables[0].term) + (
            " in parentheses" if argument.shape.is_base else ""
        )
    else:
        actual = _CATEGORY_TERMS[argument.shape.category]
    expected = _join_alternatives(list(dict.fromkeys(map(_describe_operand, operands))))
    return ParseError(
        f"`{mnemonic}` expects {expected} here, but {quote(token.text)} is {actual}", token, hint
    )


def _describe_operand(operand: Operand) -> str:
    term = _add_article(operand.names.term if operand.names else operand.kind.value)
    return f"{term} in parentheses" if operand.is_base else term


def _add_article(term: str) -> str:
    return f"an {term}" if term[0] in "aeio" else f"a {term}"


def _join_alternatives(terms: list[str]) -> str:
    return " or ".join(filter(None, [", ".join(terms[:-1]), terms[-1]]))


def _list_forms(forms: list[Form]) -> str:
    """Return a hint that shows the syntax of `forms`. Forms that differ only in a range appear once."""
    syntaxes = list(dict.fromkeys(f"`{form.general_syntax}`" for form in forms))
    return f"write {_join_alternatives(syntaxes[:_MAX_LISTED_FORMS])}"


def _suggest_parentheses(operands: list[Operand], argument: Argument) -> str | None:
    if any(operand.is_base and operand.names in argument.shape.tables for operand in operands):
        text = argument.first.text
        return create_fix(f"write `({text})` for the memory at the address in `{text}`", text, f"({text})")
    return None


def _suggest_related(context: Context, head: Token, arguments: Sequence[Argument]) -> str | None:
    """Return the quick fix that replaces `head` with a related mnemonic that takes `arguments`."""
    mnemonic = head.text.lower()
    stem = mnemonic.removesuffix("u")
    suffix = mnemonic[len(stem) :]
    related = [
        f"{stem}i{suffix}",
        stem.removesuffix("i") + suffix,
        f"{mnemonic}v",
        mnemonic.removesuffix("v"),
    ]
    related += [name for group in _RELATED_MNEMONICS if mnemonic in group for name in group]
    for name in related:
        if name in context.table.mnemonics and (form := context.table.find_exact_form(name, arguments)):
            return create_fix(
                f"did you mean `{name}`? It is written `{form.general_syntax}`", head.text, name, head.span
            )
    return None
