"""One module per built-in backend, named after it, with a `SPEC` and a `load`.

Where an option changes the spec, `spec_for(options)` gives it.
`load` takes the options as keywords, imports the runtime, and returns a `Prepare` for each mode.
It raises ValueError for a bad option. From then on every call to the runtime goes through `ask`,
since an error anywhere else counts as the adapter's own.
"""
