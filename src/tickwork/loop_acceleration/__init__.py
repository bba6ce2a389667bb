"""Loop acceleration: computes the effect of many iterations at once. It reads only the IR.

The input is one iteration of a loop, as a path that a run has taken, with the values at its start.

- `iteration` executes the path concolically, with polynomials as symbolic values. The result is the
  iteration's effect, and the guards under which it takes this path. A solved loop can be part of the path,
  so loops nest.
- `closed_form` solves an iteration whose variables are polynomials in the trip count. `lowering` translates
  that solution to IR, which every back end compiles.
- `recurrence` solves any other linear iteration, and `matrix_power` evaluates it by repeated squaring.
- `solver` chooses between the two.

To skip iterations is to apply a solution in place of executing them. Nothing of their effect is lost.
A solution includes its own preconditions, so it is correct for any values.
"""
