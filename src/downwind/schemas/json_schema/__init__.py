"""JSON Schema compatibility, as a search for a value that the writer allows and the reader refuses."""
