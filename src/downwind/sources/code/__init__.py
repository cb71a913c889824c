"""Application code: one evaluator, with a front end and framework modules for each language."""
