"""What Kotlin adds to Java's front end, whose `FRONT_END` reads the files of both."""
