"""Share prices, and the signals that they add to each row of figures.

`files` opens them and `headers` knows vendors' columns. `section` infers their part of the spec,
by which `quotes` gathers each firm's quotes for the core. `listing` adds the signals to the rows.
"""
