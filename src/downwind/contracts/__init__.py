"""ODCS contracts and waivers: text to values, values to findings, and back to text. No I/O."""
