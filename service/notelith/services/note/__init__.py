"""`NoteService`: reading, writing, editing, moving, importing and exporting notes."""
