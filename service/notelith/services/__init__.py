"""One package for each service of the API, with a function for each of its RPCs.

`NoteService.GetNote` is `get_note` in `services/note/`. `notelith/registry.py` lists them all.
"""
