"""Native code for the floating-point operations, with results that are bit-identical to `ir.softfloat`.

`terms` encodes arithmetic, and `variables` keeps floating-point variables in float locals. `expressions`
lowers the operations that always stay in native code. `rounding` emits those that round, with the
error-free transformations of `residuals`.
"""
