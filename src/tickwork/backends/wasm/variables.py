"""Caches the guest's variables in locals. Their home is the VM context.

By default the cache is write-through: a write sets the local and the VM context, and a read uses the local
only if that is valid on every path. An exit or a call then has nothing to store, and no value occupies a
host register after its last use. There are two exceptions:

- The store of a write is postponed if the same basic block overwrites the variable.
- In a loop, `promotion` chooses variables that stay valid throughout, and are stored when the loop is left.
"""

from collections.abc import Callable, Collection, Iterable, Set
from typing import NamedTuple

from tickwork.backends.wasm.context import ContextAccessor
from tickwork.backends.wasm.encoding import FunctionBody, Local, Op
from tickwork.backends.wasm.layout import ContextField
from tickwork.ir.nodes import Var
from tickwork.ir.operations import INT


class Promotion(NamedTuple):
    """The variables whose locals are valid throughout a loop."""

    variables: frozenset[Var] = frozenset()
    # Those among them whose values in the VM context may be out of date.
    dirty_variables: frozenset[Var] = frozenset()


NO_PROMOTION = Promotion()


def encode_variable_load(accessor: ContextAccessor, variable: Var) -> bytes:
    """Return the code that loads `variable` from the VM context, which `accessor` locates."""
    opcode = Op.I64_LOAD if variable.type is INT else Op.I32_LOAD
    return accessor.load_field(ContextField.VARIABLES + variable.slot, opcode)


class VariableCache:
    """Tracks which locals are valid at the current point of `body`. `get_local` gives a variable's local."""

    def __init__(
        self, body: FunctionBody, accessor: ContextAccessor, get_local: Callable[[Var], Local]
    ) -> None:
        self._body = body
        self._accessor = accessor
        self._get_local = get_local
        self.promotion = NO_PROMOTION
        # The variables whose locals are valid. The emitter of control flow saves, merges and restores it.
        self.valid_variables = frozenset[Var]()
        # The variables whose next writes are not stored, and those that have had such a write.
        self.postponed_variables: Collection[Var] = ()
        self._unstored_variables: set[Var] = set()
        # All variables that the function accesses, and those that it writes.
        self.used_variables: set[Var] = set()
        self.written_variables: set[Var] = set()

    def encode_read(self, variable: Var) -> bytes:
        """Return the code of the current value of `variable`."""
        if variable in self.valid_variables:
            return self._get_local(variable).get
        return self.encode_load(variable)

    def encode_load(self, variable: Var) -> bytes:
        """Return the code of the value that `variable` has in the VM context."""
        self.used_variables.add(variable)
        return encode_variable_load(self._accessor, variable)

    def emit_loads(self, variables: Set[Var]) -> None:
        """Make the locals of `variables` valid."""
        if missing := variables - self.valid_variables:
            for variable in sorted(missing):
                self._body.emit_code(self.encode_load(variable), self._get_local(variable).set)
            self.valid_variables = self.valid_variables.union(missing)

    def emit_stores(self, variables: Iterable[Var]) -> None:
        """Copy `variables` from their locals to the VM context."""
        for variable in sorted(variables):
            opcode = Op.I64_STORE if variable.type is INT else Op.I32_STORE
            field = ContextField.VARIABLES + variable.slot
            self._body.emit_code(self._accessor.store_field(field, self._get_local(variable).get, opcode))

    def emit_write_through(self, variables: Collection[Var]) -> None:
        """Record that the locals of `variables` have been set, and store those that must be stored now."""
        for variable in variables:
            if variable not in self.valid_variables:
                self.valid_variables |= {variable}
            if variable in self.promotion.dirty_variables:
                continue
            if variable in self.postponed_variables:
                self._unstored_variables.add(variable)
            else:
                self._unstored_variables.discard(variable)
                self.emit_stores([variable])
        self.written_variables.update(variables)

    def emit_postponed_stores(self) -> None:
        """Store the postponed writes on a path that exits. They stay postponed on the path that continues."""
        self.emit_stores(self._unstored_variables)

    def end_postponement(self) -> None:
        """Store the postponed writes, and postpone no others."""
        self.emit_postponed_stores()
        self._unstored_variables.clear()
        self.postponed_variables = ()

    def emit_transition(self, promotion: Promotion) -> None:
        """Emit the stores and loads for an edge to code that has `promotion`."""
        if promotion is not self.promotion:
            self.emit_stores(self.promotion.dirty_variables - promotion.dirty_variables)
            self.emit_loads(promotion.variables)
