"""The one evaluator, which follows constants, shapes and origins through any language."""
