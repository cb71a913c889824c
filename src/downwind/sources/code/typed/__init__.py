"""What TypeScript, Go and Java share: declared types, records with wire names, and the methods of collections."""
