"""Reading what a sync did."""


def done(report):
    """A report's steps, as sorted paths by kind."""
    kinds = {}
    for step in sorted(report.steps):
        kinds.setdefault(step.kind.value, []).append(step.path)
    return kinds


def ids(api, **fields):
    replies = api.ExportNotes(omit_data=True, **fields)
    return {file.path: file.id for reply in replies for file in reply.files}


def numbered(count, folder=""):
    return {f"{folder}n{n:03}.md": f"Note {folder}{n}\n" for n in range(count)}
