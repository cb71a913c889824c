"""The front end for Java. Its files are read together with Kotlin's, by the `FRONT_END` in that folder."""
