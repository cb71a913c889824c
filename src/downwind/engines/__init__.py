"""The engines that hold data, and run our queries where it is."""
