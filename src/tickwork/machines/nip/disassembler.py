"""The output formats of NIP."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property

from tickwork.isa.declarations import Instruction
from tickwork.isa.disassembler import Disassembler
from tickwork.isa.uses import Use
from tickwork.isa.views import Encoding
from tickwork.machines.nip.image import ImageWriter
from tickwork.machines.nip.indices import InstructionIndices
from tickwork.machines.nip.listing import FunctionListing, disassemble_functions
from tickwork.machines.nip.module import OPCODE_BYTES, Module
from tickwork.machines.nip.uses import find_module_uses
from tickwork.syntax.source import Source


class NipDisassembler(Disassembler):
    """Formats `module` as source, as a table with its bytes, or as an image.

    `labels` maps an instruction index to the labels of that instruction.
    """

    def __init__(
        self,
        source: Source,
        instructions: Sequence[Instruction],
        module: Module,
        indices: InstructionIndices,
        labels: Mapping[int, Sequence[str]],
    ) -> None:
        super().__init__(source, instructions)
        self._module = module
        self._indices = indices
        self._labels = labels

    @cached_property
    def function_listings(self) -> list[FunctionListing]:
        """The listing of each function, by function index."""
        return disassemble_functions(self._module)

    @cached_property
    def _writer(self) -> ImageWriter:
        writer = ImageWriter(self._module)
        # Writing the image assigns each constant its pool index, which `encode_instruction` then reuses.
        writer.encode_image()
        return writer

    def disassemble(self) -> str:
        return "\n".join(
            "".join(f"{text}\n" for text, _ in listing.generate_lines()) for listing in self.function_listings
        )

    def format_instruction(self, index: int) -> str:
        span = self._instructions[index].span
        # `ret` assembles to two instructions with the same span.
        is_second_of_return = index > 0 and self._instructions[index - 1].span == span
        return "(returns)" if is_second_of_return else span.text

    def format_as_written(self, index: int) -> str:
        return self.format_instruction(index)

    def get_encoding(self, index: int) -> Encoding:
        function_index, position = self._indices.positions[index]
        code = self._writer.encode_instruction(self._module.bodies[function_index].instructions[position])
        offset = self.function_listings[function_index].offsets[position]
        return Encoding(str(offset), [code[:OPCODE_BYTES].hex(" "), code[OPCODE_BYTES:].hex(" ")])

    def get_labels(self, index: int) -> Sequence[str]:
        return self._labels.get(index, ())

    def iterate_symbols(self) -> Iterator[tuple[str, int]]:
        return ((name.removeprefix("function "), index) for name, index in super().iterate_symbols())

    def find_uses(self) -> Iterator[Use]:
        spans = [instruction.span for instruction in self._instructions]
        return find_module_uses(self._module, spans, self._source)

    @property
    def text_formats(self) -> Mapping[str, Callable[[], str]]:
        return {"listing": lambda: "".join(self._format_table_rows())}

    @property
    def binary_formats(self) -> Mapping[str, Callable[[], bytes]]:
        return {"image": self.create_image}

    def create_image(self) -> bytes:
        """Return the content of the program's `.nipx` file."""
        return ImageWriter(self._module).encode_image()

    def _format_table_rows(self) -> Iterator[str]:
        yield f"offset  {'bytes':<42}  source\n"
        for body, listing in zip(self._module.bodies, self.function_listings, strict=True):
            for text, position in listing.generate_lines():
                offset = "" if position is None else listing.offsets[position]
                code = (
                    ""
                    if position is None
                    else self._writer.encode_instruction(body.instructions[position]).hex(" ")
                )
                yield f"{offset:>6}  {code:<42}  {text}\n"
