"""Questions about metrics: what each computes, who else computes it, and what its number is."""
