"""Finding what a request names: its note, pack, types, revision and valid time.

Every service uses these, and none of them answers an RPC.
"""
