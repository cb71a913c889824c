from datasets import fixed_clock, no_logins  # noqa: F401
