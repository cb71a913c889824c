"""Everything about SQL: from text to statements, and from statements to fields and edges. It opens no file."""
