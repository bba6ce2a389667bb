"""The contents of the Predictor pane."""

from typing import TypedDict

from tickwork.debugger import Debugger
from tickwork.isa.dependences import Dependences
from tickwork.models.observer import create_label
from tickwork.models.predictor import Predictor

_MAX_BRANCH_COUNT = 200
_MAX_OUTCOME_COUNT = 16
_COUNTER_NAMES = "strongly not taken", "weakly not taken", "weakly taken", "strongly taken"


class BranchView(TypedDict):
    """A branch that has run. `outcomes` are the recent ones, oldest first, and true means taken.

    `state` says what the branch would be predicted now. `isNext` is whether it is the next instruction.
    """

    text: str
    line: int | None
    state: str
    outcomes: list[bool]
    executions: str
    mispredictions: str
    accuracy: float
    isNext: bool


class PredictorView(TypedDict):
    """The `branches` in program order. Of very many, `omittedCount` rarely mispredicted ones are left out."""

    branches: list[BranchView]
    omittedCount: int


def create_predictor_view(debugger: Debugger, predictor: Predictor) -> PredictorView:
    """Return the state of `predictor` for each branch in the profiled run of `debugger`."""
    inspector = debugger.model_inspector
    values = inspector.values
    branches = inspector.list_branches()
    mispredictions = predictor.read_instruction_counts(values)["mispredictions"]
    shown_branches = sorted(branches, key=lambda branch: -mispredictions[branch.instruction_index])[
        :_MAX_BRANCH_COUNT
    ]
    next_indices = [frame.instruction for frame in debugger.frames(1)]
    views: list[BranchView] = []
    for index, address, dependences, execution_count in sorted(shown_branches):
        outcomes = predictor.read_outcomes(values, index)
        bit_positions = reversed(range(min(execution_count, _MAX_OUTCOME_COUNT)))
        text, line = create_label(debugger.program.assembly, address)
        state = predictor.read_state(values, dependences.word_address)
        views.append(
            {
                "text": text,
                "line": line,
                "state": _describe_state(predictor, dependences, state),
                "outcomes": [bool(outcomes >> position & 1) for position in bit_positions],
                "executions": f"{execution_count:,}",
                "mispredictions": f"{mispredictions[index]:,}",
                "accuracy": 1 - mispredictions[index] / execution_count,
                "isNext": index in next_indices,
            }
        )
    return {"branches": views, "omittedCount": len(branches) - len(views)}


def _describe_state(predictor: Predictor, branch: Dependences, state: int | None) -> str:
    """Return the prediction of `predictor` for `branch`, whose entry has `state` unless it is static."""
    if state is None:
        return "always taken" if predictor.is_statically_taken(branch) else "never taken"
    if predictor.settings.kind == "1bit":
        return "1: taken" if state else "0: not taken"
    return f"{state}: {_COUNTER_NAMES[state]}"
