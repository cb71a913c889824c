"""The libraries that only Kotlin uses. Those that Java has too are in its folder."""
