"""What stands before a word that a file defines, to say in which way it does."""

#: A class has a base of this name; a class's name is this in the plural; a model has an association of this name.
HEIR, NOUN, LINK = "<", "#", "~"
