"""The syntax and the description of each directive, for editors."""

_VALUES = "value, ..."

# The names of each group of directives, their operands, and what they do.
DIRECTIVE_MANUAL = (
    (".text", "[address]", "Put the instructions that follow in the text section."),
    (".data", "[address]", "Put the data that follows in the data section."),
    (".ktext", "[address]", "Put the instructions that follow in the kernel's text section."),
    (".kdata", "[address]", "Put the data that follows in the kernel's data section."),
    (".rdata .sdata .rodata .bss", "", "Put the data that follows in the data section."),
    (".section", "name", "Continue in the text section if the name starts with `.text`, and else in data."),
    (".pushsection", "name", "Continue in that section, until `.popsection`."),
    (".popsection", "", "Return to the section before the last `.pushsection`."),
    (".byte", _VALUES, "Store 8-bit integers. `value:count` repeats a value."),
    (".half .short", _VALUES, "Store aligned 16-bit integers. `value:count` repeats a value."),
    (".word .long .int", _VALUES, "Store aligned 32-bit integers or addresses. `value:count` repeats one."),
    (".dword .quad", _VALUES, "Store 64-bit integers, aligned to 4 bytes."),
    (".2byte .4byte .8byte", _VALUES, "Store integers of that size, without alignment."),
    (".float", _VALUES, "Store single-precision numbers, aligned to 4 bytes."),
    (".double", _VALUES, "Store double-precision numbers, aligned to 8 bytes."),
    (".ascii", '"text"', "Store a string without a terminator."),
    (".asciiz .asciz .string", '"text"', "Store a string, and a zero byte that ends it."),
    (".space .zero .skip", "size", "Reserve that many bytes, which start at zero. A word needs 4."),
    (".align", "n", "Align the next item to 2 to the power of n bytes. 0 turns automatic alignment off."),
    (".p2align", "n", "Align the next item to 2 to the power of n bytes."),
    (".balign", "size", "Align the next item to that many bytes."),
    (".globl .global", "label, ...", "Make labels visible to the other files of the program."),
    (".extern", "name size", "Reserve a variable of that many bytes, which all files share."),
    (".comm", "name, size", "Reserve a variable of that many bytes in data, which all files share."),
    (".lcomm", "name, size", "Reserve a variable of that many bytes in data, for this file."),
    (".eqv", "name text", "Replace the name with the text in the lines that follow."),
    (".equ .equiv .set", "name, value", "Define a constant."),
    (".include", '"file"', "Assemble the file at this point. Its path is relative to this file."),
    (".import", "file", "Add the file to the program. Only its global labels are visible."),
    (".macro", "name(%parameter, ...)", "Define a macro, whose labels are local to each call."),
    (".end_macro .endm", "", "End the definition of a macro."),
)
IGNORED_DIRECTIVE_MANUAL = "Information for a linker or a debugger, which does not affect the program."
