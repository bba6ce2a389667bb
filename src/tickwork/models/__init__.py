"""Caches, branch predictors and the five-stage pipeline, as instruments that every tier executes.

A model keeps all of its state in IR variables and arrays. So its counts are equal on every tier, and a
snapshot of the run includes them. It changes that state only in the last actions of a step, which cannot
fail.

| Module | Responsibility |
|---|---|
| `settings` | Parses and validates each model's `key=value` pairs |
| `instrument` | Combines the selected models, and rewrites each step |
| `cache`, `predictor`, `pipeline` | One model each |
| `tag_store`, `replacement` | The lines of a cache, and its replacement policies |
| `block_table`, `sorting` | A hash table and a sort for kernels |
| `reference_cache`, `block_set` | The data structures that classify misses |
| `storage` | Allocates the variables, arrays and counters of the models |
| `variation` | Expands the setting that a sweep varies |
| `cache_content` | A copy of a cache's lines, and the fields of an address |
| `observer` | Records what single steps add to the counters |
| `timeline`, `diagram` | Lay such records out as the stage diagram of the pipeline |
| `summary` | Formats the results |
"""
