import sys

import notelith_client

with notelith_client.connect(sys.argv[1]) as client:
    client.write("Ada.md", "- designed [[Engine]]\n")  # NoteService/WriteNote
    client.write("Engine.md", "- part_of [[Mill]]\n")
    walk = client.traverse("Ada")  # GraphService/Traverse
    print([node.path for node in walk.nodes])
