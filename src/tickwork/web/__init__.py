"""The Python side of the browser workbench.

`site`, `server` and `directory` run on the user's computer, and serve the page. `page` runs inside the page,
under Pyodide. `catalogue` and `typescript` run during the build. The user interface is written in TypeScript,
in the repository's directory `web`.
"""
