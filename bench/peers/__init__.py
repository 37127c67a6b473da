"""The engines that Notelith is timed against, each in its best form."""
