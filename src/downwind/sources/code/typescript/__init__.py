"""The front end for TypeScript."""
