"""`python -m creditrs`."""

from creditrs.cli import main

if __name__ == "__main__":
    main(prog_name="creditrs")
