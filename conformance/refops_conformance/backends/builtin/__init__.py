"""One module per built-in backend, named after it, with an `ABOUT` and a `load`.

`load` takes the options as keywords, imports the runtime, and returns a `Prepare` for each mode.
It raises ValueError for a bad option. Apart from `ABOUT` and annotations, a module uses nothing of
ours but the plain modules beside this package, since its source goes into each `repro.py`.
"""
