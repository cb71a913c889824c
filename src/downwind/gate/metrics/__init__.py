"""What the gate says about metrics."""
