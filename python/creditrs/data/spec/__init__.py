"""How files become rows: the `Spec`, and the steps that infer and apply it.

`record` holds the spec, `sections` two of its sections, and `toml` its written form. `steps`
takes a job's files to one table, and `inspection` has `infer_spec` and `read_table`.
"""
