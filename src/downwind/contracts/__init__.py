"""ODCS contracts and waivers: text to values, values to findings, and back to text. No I/O."""

#: How the name of a contract's file ends.
ENDINGS = (".odcs.yaml", ".odcs.yml")
WAIVERS = "downwind-waivers.yaml"
