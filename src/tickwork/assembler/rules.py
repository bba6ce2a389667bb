"""The points on which the syntaxes of assemblers differ, and the settings for each dialect."""

from typing import Literal, NamedTuple

CONDITIONAL_STARTS = ".if", ".ifdef", ".ifndef"
REPETITION_STARTS = ".rept", ".irp"
BLOCK_DIRECTIVES = frozenset([*CONDITIONAL_STARTS, ".elseif", ".else", ".endif", *REPETITION_STARTS, ".endr"])


class SyntaxRules(NamedTuple):
    """The syntax of one dialect. The defaults accept as much as possible."""

    # The name of the assembler that a strict dialect imitates, for messages.
    title: str = ""
    # The directives that the dialect has, separated by spaces, or None for all.
    directives: str | None = None
    # Whether expressions go beyond a signed number and `label+number`.
    has_expressions: bool = True
    # Whether `NAME = value` defines a constant.
    has_assignments: bool = True
    # Whether `1:`, `1b` and `1f` are labels.
    has_numeric_labels: bool = True
    # Whether `;` separates statements.
    has_semicolons: bool = True
    # Whether `//` and `/* */` are comments.
    has_c_comments: bool = True
    # Whether a label may be spelled like a mnemonic.
    allows_mnemonic_labels: bool = True
    # The registers that a program may use only after `.set noat`.
    reserved_registers: tuple[str, ...] = ()
    # Whether data directives are allowed in a text section.
    allows_data_in_text: bool = False
    # Whether `.word` may follow an instruction, as in SPIM. Before any instruction, `.data` was forgotten.
    allows_words_after_code: bool = False
    # What `.align` does in a text section.
    text_alignment: Literal["pad", "ignore", "error"] = "pad"
    # Whether a leading 0 makes a number octal.
    has_octal_numbers: bool = True
    # Whether strings are Latin-1 if that can encode them all. Otherwise they are UTF-8.
    prefers_latin1: bool = False
    # The numeric escapes of strings: only `\0`, also `\u20ac`, or also `\101` and `\x41`.
    string_escapes: Literal["simple", "unicode", "all"] = "all"
    # Whether a string may continue on the next lines, and then contains the line ends.
    has_multiline_strings: bool = False
    # Whether a decimal operand that exceeds 32 bits is truncated with a warning, and is not an error.
    truncates_decimal_numbers: bool = False
    # Whether alignment at an address from 2**31 on skips one more boundary, as it does in MARS.
    pads_kernel_data: bool = False
    # What a number means as the target of a branch or a jump, or None if it is an error.
    numeric_targets: Literal["offset", "address"] | None = None

    def has_directive(self, name: str) -> bool:
        """Return whether the dialect allows the directive `name`, which is in lower case."""
        return self.directives is None or name in self.directives.split()


_COMMON_DIRECTIVES = ".text .data .word .half .byte .float .double .ascii .space .align .globl .extern"
_MACRO_DIRECTIVES = ".eqv .include .macro .end_macro"

MARS_AND_SPIM = SyntaxRules(
    allows_words_after_code=True,
    has_multiline_strings=True,
    prefers_latin1=True,
    string_escapes="simple",
    truncates_decimal_numbers=True,
    pads_kernel_data=True,
    numeric_targets="address",
)
MARS = MARS_AND_SPIM._replace(
    title="MARS",
    allows_words_after_code=False,
    has_multiline_strings=False,
    text_alignment="error",
    directives=f"{_COMMON_DIRECTIVES} {_MACRO_DIRECTIVES} .ktext .kdata .asciiz .set",
    has_expressions=False,
    has_assignments=False,
    has_numeric_labels=False,
    has_semicolons=False,
    has_c_comments=False,
    numeric_targets=None,
)
SPIM = SyntaxRules(
    title="SPIM",
    directives=f"{_COMMON_DIRECTIVES} .ktext .kdata .asciiz .set .ent .end .rdata .sdata .frame .mask .fmask "
    ".comm .lcomm .file .loc .option",
    has_numeric_labels=False,
    has_octal_numbers=False,
    has_multiline_strings=True,
    has_c_comments=False,
    allows_mnemonic_labels=False,
    reserved_registers=("$at", "$1"),
    numeric_targets="address",
    allows_data_in_text=True,
)
MIPS_GNU = SyntaxRules(allows_data_in_text=True, numeric_targets="address")

RARS_AND_GNU = SyntaxRules(allows_data_in_text=True, numeric_targets="offset")
RARS = MARS._replace(
    title="RARS",
    text_alignment="ignore",
    directives=f"{_COMMON_DIRECTIVES} {_MACRO_DIRECTIVES} .asciz .string .dword .global .section",
    prefers_latin1=False,
    string_escapes="unicode",
    truncates_decimal_numbers=False,
    pads_kernel_data=False,
)
VENUS = RARS_AND_GNU._replace(
    title="Venus",
    directives=f"{_COMMON_DIRECTIVES} .asciiz .asciz .string .global .equ .equiv .set .import .zero",
)
