"""A program with one choice of instruments, and a cache of the code variants that were compiled for it."""

__lazy_modules__ = [
    "tickwork.instruments.counters",
    "tickwork.instruments.instrumentation",
    "tickwork.instruments.sanitizer",
    "tickwork.models.instrument",
    "tickwork.models.settings",
]

from collections.abc import Container, Hashable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from tickwork.engine.code_cache import CodeCache
from tickwork.engine.tuning import Tuning
from tickwork.errors import UsageError
from tickwork.instruments.counters import Profiler
from tickwork.instruments.instrumentation import InstrumentationPass, InstrumentedCode
from tickwork.instruments.sanitizer import Sanitizer
from tickwork.ir.nodes import Code
from tickwork.isa.assembly import Assembly
from tickwork.isa.frames import VariableTable
from tickwork.models.instrument import Models
from tickwork.models.names import select_model_options
from tickwork.models.settings import ModelSettings, parse_model_settings

if TYPE_CHECKING:
    from tickwork.risc.checks.calls import CallChecker

_MAX_CACHED_VARIANTS = 8


def parse_models(settings: Mapping[str, object]) -> ModelSettings | None:
    """Return the models that the run `settings` switch on, if any. Raise `UsageError` for an invalid one."""
    options = select_model_options(settings)
    return parse_model_settings(options) if options else None


class InstrumentedProgram:
    """An assembly with its instruments.

    Its code variants have the same variables and addresses, and differ only in where they pause. So a run can
    switch between them at any step. Callers may add `variables` and `passes` before the first run.
    """

    def __init__(
        self,
        assembly: Assembly,
        tuning: Tuning,
        sanitize: bool,
        profile: bool,
        models: ModelSettings | None = None,
        check_calls: bool = False,
    ) -> None:
        """Instrument `assembly` with the sanitizer if `sanitize` is true, and the profiler if `profile` is.

        A machine with nothing uninitialized never gets a sanitizer. `tuning` configures the JIT,
        and `models` selects the caches, the predictor and the pipeline. `check_calls` adds the call checker,
        and raises `UsageError` on a machine without a calling convention.
        """
        self.assembly = assembly
        self._tuning = tuning
        self.variables = VariableTable(assembly.variables)
        self.sanitizer: Sanitizer | None = None
        self.profiler: Profiler | None = None
        self.passes: list[InstrumentationPass] = []
        # An LRU cache, in which the least recently used variant comes first.
        self._variants: dict[Hashable, CodeCache] = {}
        # The code that the variants of the most recent key share, before their extra passes.
        self._shared_code: tuple[Hashable, Code] | None = None
        self.call_checker: CallChecker | None = None
        # If this is false, a sanitizer only follows the values that the call checker marks.
        self.checks_uninitialized_values = sanitize
        if (sanitize or check_calls) and (assembly.loader.uninitialized_registers or assembly.address_space):
            self.sanitizer = Sanitizer(assembly, self.variables)
        self._shadow_variables = self.variables[len(assembly.variables) :]
        if check_calls and not self.add_call_checker():
            raise UsageError("this machine has no calling convention to check")
        if profile:
            self.profiler = Profiler(assembly, self.variables)
        self.models = Models(assembly, self.variables, models, profile) if models else None

    def add_call_checker(self) -> bool:
        """Add the call checker before the first run, and return whether the machine supports it."""
        if self.assembly.address_space is None:
            return False
        # Pyodide has no lazy imports, and most machines do not need these modules.
        from tickwork.risc.assembly import RiscAssembly
        from tickwork.risc.checks.calls import CallChecker

        if isinstance(self.assembly, RiscAssembly):
            self.call_checker = CallChecker(self.assembly, self.variables, self.sanitizer)
            # Every return marks these, so the JIT must not speculate that they are clean.
            clobbered_shadows = self.call_checker.list_clobbered_shadows()
            self._shadow_variables = [
                shadow for shadow in self._shadow_variables if shadow not in clobbered_shadows
            ]
        return self.call_checker is not None

    def initialize_instruments(
        self, values: list[Any], initialized_registers: Container[str], seed: int
    ) -> None:
        """Append the instruments' variables to `values`. The run has `seed` and `initialized_registers`."""
        values += [0] * (len(self.variables) - len(values))
        if self.profiler:
            self.profiler.initialize_counts(values)
        if self.models:
            self.models.initialize_values(values, seed)
        if self.call_checker:
            self.call_checker.initialize_values(values)
        if self.sanitizer and self.checks_uninitialized_values:
            self.sanitizer.initialize_shadows(values, initialized_registers)

    def get_code_variant(
        self,
        unchecked_addresses: frozenset[int] = frozenset(),
        warned_addresses: frozenset[int] = frozenset(),
        extra_passes: Sequence[InstrumentationPass] = (),
    ) -> CodeCache:
        """Return the code variant with `extra_passes`, such as breakpoints. Equal arguments share their code.

        No check reports a fault at `unchecked_addresses`, or a warning at `warned_addresses`.
        """
        key = (unchecked_addresses, warned_addresses, *extra_passes)
        variant = self._variants.get(key)
        if variant is None:
            code = self._instrument_code(unchecked_addresses, warned_addresses, extra_passes)
            variant = CodeCache(code, self._tuning, self._shadow_variables)
        # The dictionary is replaced and never mutated, because runs in other threads may be reading it.
        other_items = [item for item in self._variants.items() if item[0] != key]
        self._variants = dict([*other_items[1 - _MAX_CACHED_VARIANTS :], (key, variant)])
        return variant

    def _instrument_code(
        self,
        unchecked_addresses: frozenset[int],
        warned_addresses: frozenset[int],
        extra_passes: Sequence[InstrumentationPass],
    ) -> Code:
        """Return the IR for `get_code_variant`, which describes the parameters."""
        key = unchecked_addresses, warned_addresses, *self.passes
        shared_code = self._shared_code
        if shared_code is None or shared_code[0] != key:
            shared_code = self._shared_code = key, self._apply_checks(unchecked_addresses, warned_addresses)
        # These come last, because no action that can fail may follow their updates of arrays.
        counters = [instrument.instrument_step for instrument in (self.models, self.profiler) if instrument]
        return self._apply_passes(shared_code[1], [*extra_passes, *counters])

    def _apply_checks(self, unchecked_addresses: frozenset[int], warned_addresses: frozenset[int]) -> Code:
        """Return the assembly with the sanitizer, the call checker and `passes`."""
        passes: list[InstrumentationPass] = []
        if sanitizer := self.sanitizer:
            passes.append(
                lambda step: sanitizer.instrument_step(
                    step, step.address not in unchecked_addresses, step.address not in warned_addresses
                )
            )
        if checker := self.call_checker:
            passes.append(lambda step: checker.instrument_step(step, step.address not in unchecked_addresses))
        return self._apply_passes(self.assembly, [*passes, *self.passes])

    def _apply_passes(self, code: Code, passes: Sequence[InstrumentationPass]) -> Code:
        """Return `code` with `passes`, or `code` itself if there are none."""
        return InstrumentedCode(code, self.variables, passes, self.sanitizer is not None) if passes else code
