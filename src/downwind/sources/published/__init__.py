"""The facts that other repositories have published."""
