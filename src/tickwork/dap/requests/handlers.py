"""The types that all request handlers share."""

from collections.abc import Callable
from typing import Annotated

import msgspec

from tickwork.dap.session import Session
from tickwork.dap.transport import JsonObject

# Takes a request's unchecked arguments, and returns the body of its response.
type Handler = Callable[[Session, object], JsonObject | None]
type Count = Annotated[int, msgspec.Meta(ge=0, le=2**53)]


class Arguments(msgspec.Struct, rename="camel"):
    """The base class of a request's arguments. Fields that a subclass does not declare are ignored."""


class ValueFormat(Arguments):
    """How the client wants numbers to be shown."""

    hex: bool = False


class FormatArguments(Arguments, kw_only=True):
    """The base class of the requests whose responses contain values."""

    format: ValueFormat | None = None

    @property
    def base(self) -> str:
        """The base for `Debugger.format_value`."""
        return "hex" if self.format and self.format.hex else "decimal"


class SourceArgument(Arguments):
    """A file's `path`, or the `source_reference` of a listing."""

    path: str | None = None
    source_reference: int | None = None


def create_handler[T](argument_type: type[T], function: Callable[[Session, T], JsonObject | None]) -> Handler:
    """Return a handler that converts the arguments to `argument_type`, and passes them to `function`."""
    return lambda session, arguments: function(session, msgspec.convert(arguments, argument_type))
