"""How files become rows: the `Spec`, and the steps that infer and apply it.

`record` holds the spec, `sections` two of its sections, and `toml` its written form. `sources`
opens a job's files, `steps` takes them to one table, and `inspection` is `infer_spec`.
"""
