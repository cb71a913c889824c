"""ODCS contracts and waivers: text to values, values to findings, and back to text. No I/O."""

#: A file whose name ends so is a contract, whatever it holds. Any other YAML file is one if it says so.
ENDINGS = (".odcs.yaml", ".odcs.yml")
YAML = (".yaml", ".yml")
WAIVERS = "downwind-waivers.yaml"
