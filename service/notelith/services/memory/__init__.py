"""Events, and the facts and relations that are derived from them. All are stored as notes.

An event is stored as an episode note (`episodes`). `extractors` propose candidates, `sanitiser`
validates them, `statements` renders those that pass, and `companions` links them to their
`entities` in the event's companion note. The kernel works out `facts` from those lines on demand.
"""
