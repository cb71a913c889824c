"""The commands beside `check`: `lint`, `diff`, `waive`, `deprecate`, `infer` and `metrics check`."""
