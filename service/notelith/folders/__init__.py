"""Folder sync: keeps a source and a folder of files in step, as a client of the RPCs.

One pass surveys the folder, mirrors the source, and compares both with the ledger of what they
last agreed on. The resulting plan is carried out outward (files) and inward (notes).
"""
