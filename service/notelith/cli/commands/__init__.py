"""The commands, in a folder for each group of the help. `cli/command_table.py` lists them."""
